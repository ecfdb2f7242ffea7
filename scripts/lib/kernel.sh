# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' kernels. Each is a cache directory that holds:
#   image         what QEMU boots
#   release       its "uname -r"
#   lib/modules/  its modules
#   headers/      the KDIR to build against

# Modules under these paths reach the guests, along with what they depend on.
KERNEL_MODULES='crypto/|lib/(lib)?crc|arch/x86/crypto/crc|fs/(9p|ext4|lockd|nfs|overlayfs|xfs|configfs)'
KERNEL_MODULES+='|net/(8021q|9p|netfilter/nf|sched/sch_|sunrpc)|drivers/(virtio|block/(virtio|loop))'
KERNEL_MODULES+='|drivers/(char/.*virtio|net/(virtio|dummy|veth|macvlan)|infiniband/(core|sw/rxe))'

# The suffix of the series' meta-packages, linux-image-* and linux-headers-*.
kernel_flavour() {
	case $1-$(host_release) in
	6.1-bookworm | 6.12-trixie) echo amd64 ;;
	6.12-bookworm) echo 6.12-amd64 ;;
	*) die "Debian $(host_release) has no kernel $1" ;;
	esac
}

# kernel_dependencies PACKAGE REGEX
kernel_dependencies() {
	apt_field "$1" Depends | tr ',' '\n' | awk '{ print $1 }' | grep -E "$2"
}

# QEMU boots the bare ELF file, which spares an emulated CPU the decompression.
kernel_extract() {
	local image=$1 sectors offset length unpack

	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$image")
	offset=$(((sectors + 1) * 512 + offset))
	case $(od -An -tx1 -j $offset -N 1 "$image") in
	*fd) unpack=xz ;;
	*) unpack=zstd ;;
	esac
	dd if="$image" bs=1M iflag=skip_bytes,count_bytes skip=$offset count=$((length - 4)) |
		$unpack -d
}

# Likewise, modules are stored uncompressed and without type information.
kernel_pick_modules() {
	local from=$1 to=$2 module

	mkdir -p "$to"
	cp "$from"/modules.{order,builtin,builtin.modinfo} "$to"
	grep -E "^kernel/($KERNEL_MODULES)" "$from/modules.dep" | tr -d : | tr ' ' '\n' | sort -u |
		while read -r module; do
			install -Dm644 "$from/$module" "$to/$module"
			[[ $module != *.xz ]] || xz -d "$to/$module"
			objcopy --remove-section=.BTF "$to/${module%.xz}"
		done
}

kernel_recipe() {
	local dir=$1 flavour=$2 image headers release more

	apt_refresh
	image=$(kernel_dependencies "linux-image-$flavour" ^linux-image)
	release=${image#linux-image-}
	headers=linux-headers-$release
	mapfile -t more < <(kernel_dependencies "$headers" '^linux-(headers|kbuild)')

	cd "$dir" || return
	mkdir -p work/usr/lib
	ln -s usr/lib work/lib
	apt_unpack "$dir/work" "$image"
	echo "$release" >release
	kernel_extract "work/boot/vmlinuz-$release" >image
	depmod -b work "$release"
	kernel_pick_modules "work/lib/modules/$release" "lib/modules/$release"
	depmod -b . "$release"
	rm -rf work

	mkdir -p packages/usr/lib
	ln -s usr/lib packages/lib
	apt_unpack "$dir/packages" "$headers" "${more[@]}"
	ln -s "packages/usr/src/$headers" headers
	sed -i "s| /usr/src/| $dir/packages/usr/src/|" headers/Makefile
	# With this file present, every module build would need pahole.
	rm -f headers/vmlinux
}

# kernel_dir 6.1|6.12|debug
kernel_dir() {
	local flavour key

	if [[ $1 == debug ]]; then
		debug_kernel
		return
	fi
	flavour=$(kernel_flavour "$1")
	key=$({
		apt_version "linux-image-$flavour"
		echo "$KERNEL_MODULES"
		declare -f kernel_extract kernel_pick_modules kernel_recipe
	} | digest)
	cached "kernel-$1-$key" "fetching Debian's kernel $1 (once)" kernel_recipe "$flavour"
}
