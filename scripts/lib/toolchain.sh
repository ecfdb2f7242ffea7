# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compilers and libraries of a Debian release other than the host's.

toolchain_recipe() {
	root_bootstrap "$1" "$2" --include="$3"
	mkdir "$1/tree"
	tar -xf "$1/root.tar" -C "$1/tree" --no-same-owner --exclude='./dev/*'
	rm "$1/root.tar"
}

# in_release RELEASE COMMAND...
# Runs COMMAND with the /usr and /etc of that release, or of the host if it is
# empty. The checkout and the cache stay where they are.
in_release() {
	local release=$1 packages dir
	shift

	if [[ -z $release || $release == "$(host_release)" ]]; then
		"$@"
		return
	fi
	"$TOP/scripts/setup" toolchain
	packages=$("$TOP/scripts/setup" --list build)
	dir=$(cached "toolchain-$release-$(digest <<<"$packages")" \
		"fetching the compilers of Debian $release (once)" toolchain_recipe "$release" "$packages")
	bwrap --die-with-parent --ro-bind "$dir/tree/usr" /usr --ro-bind "$dir/tree/etc" /etc \
		--symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib \
		--symlink usr/lib64 /lib64 --dev /dev --proc /proc --tmpfs /tmp \
		--bind "$TOP" "$TOP" --bind "$CACHE" "$CACHE" --setenv PATH /usr/sbin:/usr/bin "$@"
}
