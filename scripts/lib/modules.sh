# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds the kernel modules outside the source directories.

MODULE_SOURCES=(VERSION include kernel tests/adapter)

# Kbuild writes beside the sources, so each kernel gets a tree of links to them.
modules_mirror() {
	local tree=$1 file

	mkdir -p "$tree"
	find "$tree" -xtype l -delete
	while read -r file; do
		[[ ! -L $tree/$file ]] || continue
		mkdir -p "$(dirname "$tree/$file")"
		ln -sf "$TOP/$file" "$tree/$file"
	done < <(cd "$TOP" && find "${MODULE_SOURCES[@]}" -type f ! -name '.*' ! -name '*.o' \
		! -name '*.ko' ! -name '*.mod*' ! -name Module.symvers ! -name modules.order 2>/dev/null)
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
		make -C "$kdir" -j"$(nproc)" M="$tree/$directory" "$@" modules
	) 9>"$tree.lock"
}
