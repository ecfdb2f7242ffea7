# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# scripts/setup on RHEL and its rebuilds. The RPM's spec names what the tools need.

# build_requirements [RPMSPEC-OPTION...]
build_requirements() {
	mkdir -p "$BUILD"
	sed -e 's/@VERSION@/0/' -e '/^%changelog/,$d' "$TOP/rpm/nfsrdma.spec" >"$BUILD/setup.spec"
	rpmspec --query --buildrequires "$@" "$BUILD/setup.spec" | cut -d ' ' -f 1
}

dnf_install() {
	local missing=() capability

	for capability; do
		rpm --query --whatprovides "$capability" >/dev/null || missing+=("$capability")
	done
	((${#missing[@]})) || return 0
	become_root dnf install "${missing[@]@Q}"
	step "installing ${missing[*]}" "$BUILD/setup.log" run_dnf "${missing[@]}"
}

run_dnf() {
	"${AS_ROOT[@]}" dnf install -y "$@" && return
	echo "Some of these come from EPEL and CRB (PowerTools on version 8). To enable both:"
	echo "  dnf install epel-release && crb enable"
	return 1
}

install_groups() {
	local group requirements options=()

	for group; do
		[[ $group == @(build|rpm) ]] ||
			die "the group $group needs Debian 12 or 13; with dnf, the groups are: build rpm"
	done
	dnf_install elfutils-libelf-devel gcc kmod make rpm-build
	# The build goes on without the metrics where no repository has prometheus-cpp.
	[[ -z $(dnf --quiet repoquery --whatprovides 'pkgconfig(prometheus-cpp-core)') ]] ||
		options=(--with metrics)
	requirements=$(build_requirements "${options[@]}")
	# shellcheck disable=SC2086 # one on each line
	dnf_install $requirements
}
