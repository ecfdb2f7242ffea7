# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The recipe for the debug kernel, laid out as kernel.sh describes.

DEBUG_SOURCE=linux-source-6.12

debug_options() {
	grep ^CONFIG_ "$TOP/scripts/debug-kernel.config"
}

# Kconfig silently drops an option whose dependencies are not met.
debug_configure() {
	local option missed=0

	make tinyconfig
	debug_options | sed -E 's/(.*)=n$/# \1 is not set/' >fragment
	scripts/kconfig/merge_config.sh -m .config fragment >/dev/null
	make olddefconfig
	while read -r option; do
		case $option in
		*=n) ! grep -q "^${option%n}" .config ;;
		*) grep -qxF "$option" .config ;;
		esac || {
			echo "$option did not take effect"
			missed=1
		}
	done < <(debug_options)
	return $missed
}

debug_recipe() {
	local dir=$1

	unset MAKEFLAGS MAKELEVEL
	apt_unpack "$dir/work" $DEBUG_SOURCE
	cd "$dir/work" || return
	tar -xf usr/src/$DEBUG_SOURCE.tar.xz
	cd $DEBUG_SOURCE || return
	debug_configure
	make -j"$(nproc)" bzImage modules
	make -s kernelrelease >"$dir/release"
	make INSTALL_MOD_PATH="$dir" modules_install
	cp arch/x86/boot/bzImage "$dir/image"
	cp vmlinux "$dir"
	# shellcheck disable=SC2016 # make expands it
	make run-command \
		KBUILD_RUN_COMMAND='$(srctree)/scripts/package/install-extmod-build '"$dir/headers"
	cp .config "$dir/headers"
	rm -f "$dir"/lib/modules/*/build
	rm -rf "$dir/work"
}

debug_kernel() {
	local version

	"$TOP/scripts/setup" debug-kernel
	version=$(apt_version $DEBUG_SOURCE)
	cached "kernel-debug-$({ debug_options && echo "$version"; } | digest)" \
		"building the debug kernel (once; about 15 minutes on 2 cores)" debug_recipe
}
