cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(IB REQUIRED IMPORTED_TARGET libibmad>=5.5 libibnetdisc libibcommon libibmad-rs>=1.1)

add_executable(consumer consumer.c)
target_link_libraries(consumer PkgConfig::IB)
