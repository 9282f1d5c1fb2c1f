"""C and C++ projects outside the checkout build against an installed prefix."""

import shutil

import pytest

from .builds import CONSUMER, CONSUMER_MODULES, CONSUMER_OUTPUT, pkg_config, run

FLAGS = f"$(pkg-config --cflags --libs {CONSUMER_MODULES} 'libibmad >= 5.5.65.0')"
BUILDS = {
    "pkg-config": f"cc -o consumer consumer.c {FLAGS}",
    "C++": f"c++ -Wall -Wextra -Werror -o consumer -xc++ consumer.c {FLAGS}",
    "CMake": "cmake -S . -B build; cmake --build build; cp build/consumer .",
    "Meson": "meson setup build; meson compile -C build; cp build/consumer .",
}


@pytest.fixture
def output_of(tmp_path):
    """Builds the project with shell commands, and runs the program that they make."""

    def build_and_run(commands, prefix):
        project = shutil.copytree(CONSUMER, tmp_path / "project")
        run("sh", "-ec", commands, cwd=project, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
        return run(project / "consumer", LD_LIBRARY_PATH=f"{prefix}/lib")

    return build_and_run


@pytest.mark.parametrize("tool", BUILDS)
def test_linking(output_of, prefix, tool):
    assert output_of(BUILDS[tool], prefix) == CONSUMER_OUTPUT


def test_dlopen(output_of, prefix):
    build = "cc -o consumer loader.c -ldl $(pkg-config --cflags libibmad)"
    assert output_of(build, prefix) == "LID 0x1234, class Perf, has mad_last_error\n"


def test_a_moved_prefix(output_of, prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    flags = pkg_config(moved, "--define-prefix", "--cflags", "--libs", CONSUMER_MODULES)
    assert f"-L{moved}/lib" in flags
    assert output_of(f"cc -o consumer consumer.c {' '.join(flags)}", moved) == CONSUMER_OUTPUT
