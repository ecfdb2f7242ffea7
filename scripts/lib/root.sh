# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' root filesystem. It is the host's Debian release, so programs
# built on the host run in it. It holds packages only: all that is ours arrives
# on the payload disk.

ROOT_PACKAGES=(acl attr busybox-static curl e2fsprogs ethtool fio ibverbs-providers ibverbs-utils
	iproute2 iputils-ping jq keyutils kmod krb5-admin-server krb5-kdc krb5-user mount nfs-common
	nfs-kernel-server nfs4-acl-tools nftables procps psmisc python3 rdma-core rdmacm-utils socat
	strace systemd tcpdump tmux)

# The names of runtime libraries change with the release; these do not.
ROOT_LIBRARIES_OF=(libfmt-dev libibverbs-dev libicu-dev libkmod-dev libmicrohttpd-dev libmount-dev
	libnl-3-dev libnl-genl-3-dev libnl-route-3-dev librdmacm-dev libsystemd-dev prometheus-cpp-dev)

# root_bootstrap DIRECTORY RELEASE MMDEBSTRAP-OPTION...
# Makes DIRECTORY/root.tar.
root_bootstrap() {
	local dir=$1 release=$2
	shift 2

	apt_sources "$release" >"$dir/sources.list"
	{
		apt-config dump Acquire::http Acquire::https
		echo 'Acquire::Retries "3";'
	} >"$dir/apt.conf"
	mmdebstrap --verbose --variant=apt --aptopt="$dir/apt.conf" --dpkgopt=force-unsafe-io \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' "$@" \
		"$release" "$dir/root.tar" - <"$dir/sources.list"
}

# root_image DIRECTORY
# Turns root.tar, and whatever DIRECTORY/tree holds, into root.img and busybox.
root_image() {
	cd "$1" || return
	mkdir -p tree
	fakeroot sh -ec 'tar -xf root.tar -C tree --exclude="./dev/*"
		mke2fs -q -t ext4 -O ^metadata_csum -E assume_storage_prezeroed=1 -d tree root.img 6G'
	cp "$(find tree/bin/ tree/usr/bin/ -name busybox -print -quit)" busybox
	rm -rf tree root.tar
}

root_recipe() {
	local dir=$1 packages=("${ROOT_PACKAGES[@]}") dev

	apt_refresh
	for dev in "${ROOT_LIBRARIES_OF[@]}"; do
		mapfile -t -O ${#packages[@]} packages < <(apt_field "$dev" Depends |
			grep -oP 'lib[^ ,]+(?<!-dev)(?= \(=)')
	done
	root_bootstrap "$dir" "$(host_release)" --include="${packages[*]}"
	# promtool comes in one package with a server that the guests do not need.
	apt_unpack "$dir/prometheus" prometheus
	install -D -t "$dir/tree/usr/bin" "$dir/prometheus/usr/bin/promtool"
	rm -r "$dir/prometheus"
	root_image "$dir"
}

# Prints a directory that holds root.img and a static busybox.
root_dir() {
	local key

	key=$({
		declare -p ROOT_PACKAGES ROOT_LIBRARIES_OF
		declare -f root_bootstrap root_image root_recipe
	} | digest)
	cached "root-$(host_release)-$key" "making the guests' root filesystem (once)" root_recipe
}
