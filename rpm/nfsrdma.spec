# SPDX-License-Identifier: GPL-2.0
# "make rpm" fills in the version and the changelog.

# The fmt, nlohmann/json and libsystemd of RHEL 8 are too old for the tools.
%if 0%{?rhel} == 8
%bcond_with tools
%else
%bcond_without tools
%endif
# RHEL has no prometheus-cpp.
%bcond_with metrics

%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}
%global modprobe_dir %{_prefix}/lib/modprobe.d
%if %{without tools}
%global debug_package %{nil}
%endif

Name:           nfsrdma
Version:        @VERSION@
Release:        1%{?dist}
Summary:        NFS over RDMA client and server transports
Group:          System Environment/Kernel
License:        GPL-2.0-only
URL:            https://nfsrdma.example
Source0:        %{url}/%{name}-%{version}.tar.gz

%if %{with tools}
BuildRequires:  cli11-devel
BuildRequires:  cmake >= 3.20
BuildRequires:  fmt-devel >= 8
BuildRequires:  gcc-c++ >= 11
BuildRequires:  json-devel >= 3.9
BuildRequires:  ninja-build
BuildRequires:  pkgconfig(icu-uc)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(libnl-route-3.0)
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(mount)
BuildRequires:  scdoc
BuildRequires:  systemd-rpm-macros
%if %{with metrics}
BuildRequires:  pkgconfig(libmicrohttpd)
BuildRequires:  pkgconfig(prometheus-cpp-core)
BuildRequires:  pkgconfig(zlib)
%endif
%endif

%description
nfsrdma carries the kernel's NFS client and server over InfiniBand, RoCE and
iWARP, in place of the kernel's own rpcrdma module.

%package dkms
Summary:        NFS over RDMA client and server transports (DKMS source)
Group:          System Environment/Kernel
BuildArch:      noarch
Requires:       dkms
Requires:       gcc
Requires:       kmod
Requires:       make
Requires(posttrans): dkms
Requires(preun): dkms
%if 0%{?rhel} == 8
Recommends:     elfutils-libelf-devel
Recommends:     kernel-devel
%else
Recommends:     kernel-devel-matched
%endif
Recommends:     %{name}-tools

%description dkms
nfsrdma carries the kernel's NFS client and server over InfiniBand, RoCE and
iWARP, in place of the kernel's own rpcrdma module.

This package has DKMS build the modules for each kernel whose headers are
installed. Other kernels keep using rpcrdma.

%if %{with tools}
%package tools
Summary:        Tools to inspect, tune and diagnose NFS over RDMA
Group:          Applications/System
Requires:       gzip
Requires:       kmod
Requires:       tar
Recommends:     %{name}-dkms
Recommends:     nfs-utils
Recommends:     rdma-core

%description tools
This package has nfsrdmactl, which shows, tunes and diagnoses the connections
of nfsrdma, and nfsrdmad, which applies saved settings and logs events.
%endif

%prep
%setup -q

%build
%if %{with tools}
%{?set_build_flags}
cmake -S . -B build/cmake -G Ninja -DCMAKE_INSTALL_PREFIX=%{_prefix} \
    -DCMAKE_INSTALL_SBINDIR=%{_sbindir} -DBUILD_TESTING=OFF -DNFSRDMA_WERROR=OFF \
    -DNFSRDMA_METRICS=%{?with_metrics:ON}%{!?with_metrics:OFF} \
    -DSYSTEMD_UNIT_DIR=%{_unitdir} -DZSH_COMPLETION_DIR=%{_datadir}/zsh/site-functions
cmake --build build/cmake %{?_smp_mflags}
%endif

%install
DESTDIR=%{buildroot} MODPROBE_DIR=%{modprobe_dir} scripts/modules install-dkms
%if %{with tools}
DESTDIR=%{buildroot} cmake --install build/cmake
# Debian 12's rpm fails to do this, since its brp-compress does not run under dash.
gzip -9n %{buildroot}%{_mandir}/man*/*
%endif

%check
%if %{with tools}
%{buildroot}%{_sbindir}/nfsrdmad --check --config %{buildroot}%{_sysconfdir}/nfsrdma.conf
%endif

%preun dkms
dkms remove -m %{name} -v %{version} --all || :

# After the old package has removed its build, which may be of this same version.
%posttrans dkms
dkms add -m %{name} -v %{version} || :
for headers in /lib/modules/*/build; do
    [ -d "$headers" ] || continue
    kernel=$(basename "$(dirname "$headers")")
    dkms install -m %{name} -v %{version} -k "$kernel" ||
        echo "kernel $kernel keeps its own transport" >&2
done

%if %{with tools} && %{defined systemd_post}
%post tools
%systemd_post nfsrdmad.service

%preun tools
%systemd_preun nfsrdmad.service

%postun tools
%systemd_postun_with_restart nfsrdmad.service
%endif

%files dkms
%license COPYING
%doc README.md
%{_usrsrc}/%{name}-%{version}/
%{modprobe_dir}/nfsrdma.conf

%if %{with tools}
%files tools
%license COPYING
%doc CHANGELOG.md README.md docs/
%config(noreplace) %{_sysconfdir}/nfsrdma.conf
%dir %{_sysconfdir}/nfsrdma.conf.d
%{_sbindir}/nfsrdmactl
%{_sbindir}/nfsrdmad
%{_unitdir}/nfsrdmad.service
%{_datadir}/%{name}/
%{_datadir}/bash-completion/completions/nfsrdmactl
%{_datadir}/zsh/site-functions/_nfsrdmactl
%{_mandir}/man5/nfsrdma.conf.5*
%{_mandir}/man8/nfsrdmactl.8*
%{_mandir}/man8/nfsrdmad.8*
%dir /var/lib/%{name}
%endif

%changelog
* @DATE@ @MAINTAINER@ - @VERSION@-1
- CHANGELOG.md lists the changes.
