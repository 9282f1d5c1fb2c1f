# rdma-core's libibmad and libibnetdisc are in its infiniband-diags package, which cannot be
# replaced. Ours go to a folder of their own, which the loader searches before the system's.
%global private_libdir %{_libdir}/%{name}
%global loader_entry %{_sysconfdir}/ld.so.conf.d/%{name}-%{_arch}.conf
# Undoing the Makefile's path mapping lets rpm find the sources for the debugsource package.
%global variables PREFIX=%{_prefix} BINDIR=%{_bindir} DATADIR=%{_datadir} LIBDIR=%{private_libdir} INCLUDEDIR=%{_includedir}/%{name} MANDIR=%{_mandir} RUSTFLAGS="$RUSTFLAGS --remap-path-prefix=$PWD=$PWD"

Name:           libibmad-rs
Version:        1.2.0
Release:        1%{?dist}
Summary:        InfiniBand's management libraries, in Rust
# The second term is the nix crate's.
License:        (MIT OR Apache-2.0) AND MIT
Source0:        %{name}-%{version}.tar.gz
Source1:        %{name}-%{version}-vendor.tar.gz

BuildRequires:  binutils
BuildRequires:  cargo
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  rust >= 1.85
Recommends:     infiniband-diags

%description
libibumad and libibmad send InfiniBand management datagrams and decode the
replies, and libibnetdisc discovers a subnet. This implementation has the binary
interface of rdma-core's. While it is installed, programs such as OpenSM and
infiniband-diags use it instead. ibmad-compare shows whether those tools print
the same on both.

%package devel
Summary:        Headers and manual pages for %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The C headers, static archives and manual pages of libibumad, libibmad,
libibnetdisc and libibcommon. To build with them, add
%{private_libdir}/pkgconfig to PKG_CONFIG_PATH.

%prep
%setup -q -b 1

%build
%make_build %{variables} CARGO='cargo --offline'
for crate in $(cargo --offline tree --edges normal --prefix none | sed '1d; s/ .*//' | sort -u); do
    install -D -m 644 -t crate-licenses/$crate vendor/$crate/LICENSE*
done

%install
%make_install %{variables}
mkdir -p %{buildroot}%{_sysconfdir}/ld.so.conf.d
echo %{private_libdir} >%{buildroot}%{loader_entry}
sed -i '1s|env python3|python3|' %{buildroot}%{_bindir}/ibmad-compare
# rdma-core has pages of these names. Ours remain under the names of their topics.
rm %{buildroot}%{_mandir}/man3/umad_* %{buildroot}%{_mandir}/man3/ibnd_*

%check
make check CARGO='cargo --offline'

%post -p /sbin/ldconfig

%postun -p /sbin/ldconfig

%files
%license LICENSE-APACHE LICENSE-MIT crate-licenses
%doc CHANGELOG.md
%{loader_entry}
%dir %{private_libdir}
%{private_libdir}/*.so.*
%{_bindir}/ibmad-compare
%{_datadir}/%{name}
%{_mandir}/man1/*
%{_mandir}/man7/*

%files devel
%{_includedir}/%{name}
%{private_libdir}/*.a
%{private_libdir}/*.so
%{private_libdir}/pkgconfig
%{_mandir}/man3/*

%changelog
* Mon Dec 28 2026 The libibmad-rs developers <packages@libibmad-rs.invalid> - 1.2.0-1
- New upstream release, which adds ibmad-compare.

* Fri Dec 25 2026 The libibmad-rs developers <packages@libibmad-rs.invalid> - 1.1.0-1
- New upstream release, which adds libibnetdisc.

* Fri Dec 25 2026 The libibmad-rs developers <packages@libibmad-rs.invalid> - 1.0.0-1
- First release.
