# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds the kernel modules outside the source directories.

MODULE_SOURCES=(VERSION include kernel tests/adapter tests/gpu)

# modules_sources PATH...
# Lists the files, without what a build in the checkout may have left.
modules_sources() {
	cd "$TOP" || return
	find "$@" -type f ! -name '.*' ! -name '*.o' ! -name '*.ko' ! -name '*.mod' ! -name '*.mod.c' \
		! -name Module.symvers ! -name modules.order
}

# Kbuild writes beside the sources, so each kernel gets a tree of links to them.
modules_mirror() {
	local tree=$1 file

	mkdir -p "$tree"
	find "$tree" -xtype l -delete
	while read -r file; do
		[[ ! -L $tree/$file ]] || continue
		mkdir -p "$(dirname "$tree/$file")"
		ln -sf "$TOP/$file" "$tree/$file"
	done < <(modules_sources "${MODULE_SOURCES[@]}")
}

# modules_make KDIR TREE DIRECTORY [MAKE-ARGUMENT...]
modules_make() {
	local kdir=$1 tree=$2 directory=$3
	shift 3

	mkdir -p "$tree"
	(
		flock 9
		modules_mirror "$tree"
		unset MAKEFLAGS MAKELEVEL
		in_release "$(cat "${kdir%/*}/toolchain" 2>/dev/null)" \
			make -C "$kdir" -j"$(nproc)" M="$tree/$directory" "$@" modules
	) 9>"$tree.lock"
}
