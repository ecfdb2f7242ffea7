# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' kernels. Each is a cache directory that holds:
#   image         what QEMU boots
#   release       its "uname -r"
#   lib/modules/  its modules
#   headers/      the KDIR to build against
#   toolchain     the Debian release whose compiler it needs, unless any will do
#   is-arm64      if it is not for x86-64
#   needs-virtiofs  if it has no 9p

# Modules under these paths reach the guests, along with what they depend on.
KERNEL_MODULES='crypto/|lib/(lib)?crc|arch/x86/crypto/crc|fs/(9p|ext4|lockd|nfs|overlayfs|xfs|configfs)'
KERNEL_MODULES+='|net/(8021q|9p|netfilter/nf|sched/sch_|sunrpc)|drivers/(virtio|block/(virtio|loop))'
KERNEL_MODULES+='|drivers/(char/.*virtio|net/(virtio|bonding|dummy|veth|macvlan)|infiniband/(core|sw/rxe))'

# Prints the Debian suite that has a series, and the suffix of its meta-packages.
kernel_origin() {
	case $1-$(host_release) in
	6.1-*) echo bookworm amd64 ;;
	6.12-bookworm) echo bookworm 6.12-amd64 ;;
	6.12-*) echo trixie amd64 ;;
	7-*) echo trixie-backports amd64 ;;
	arm64-bookworm) echo bookworm 6.12-arm64-16k:arm64 ;;
	arm64-*) echo trixie arm64-16k:arm64 ;;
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

# kernel_unpack DIRECTORY PACKAGE...
kernel_unpack() {
	mkdir -p "$1/usr/lib"
	ln -s usr/lib "$1/lib"
	apt_unpack "$@"
}

# kernel_headers_recipe DIRECTORY SUITE FLAVOUR[:ARCHITECTURE]
kernel_headers_recipe() {
	local dir=$1 suite=$2 flavour=$3 package more

	apt_use "$suite" "$(cut -sd : -f 2 <<<"$flavour")"
	apt_refresh
	package=$(kernel_dependencies "linux-headers-$flavour" '^linux-headers-[0-9]')
	mapfile -t more < <(kernel_dependencies "$package" '^linux-(headers|kbuild|base-)')

	cd "$dir" || return
	echo "${package#linux-headers-}" >release
	echo "${suite%-*}" >toolchain
	kernel_unpack "$dir/packages" "$package" "${more[@]}"
	ln -s "packages/usr/src/$package" headers
	sed -i -E "s|([ =])/usr/src/|\1$dir/packages/usr/src/|" headers/Makefile
	# With this file present, every module build would need pahole.
	rm -f headers/vmlinux
}

kernel_recipe() {
	local dir=$1 release more

	kernel_headers_recipe "$@"
	release=$(<release)
	mapfile -t more < <(kernel_dependencies "linux-image-$release" '^linux-(binary|modules|base)-')
	kernel_unpack "$dir/work" "linux-image-$release" "${more[@]}"
	kernel_extract "$(find work -type f -name 'vmlinuz*' -print -quit)" >image
	depmod -b work "$release"
	kernel_pick_modules "work/lib/modules/$release" "lib/modules/$release"
	depmod -b . "$release"
	rm -rf work
}

# kernel_dir 6.1|6.12|7|debug|arm64-64k|arm64|/DIRECTORY
# arm64 is for cross-building, and has no image and no modules.
kernel_dir() {
	local recipe=kernel_recipe suite flavour key

	if [[ $1 == /* ]]; then
		built_kernel "$1"
		return
	elif [[ $1 == debug || $1 == arm64-64k ]]; then
		"${1%-*}_kernel"
		return
	fi
	[[ $1 != arm64 ]] || recipe=kernel_headers_recipe
	read -r suite flavour < <(kernel_origin "$1")
	key=$({
		echo "$suite $flavour $KERNEL_MODULES"
		declare -f kernel_extract kernel_pick_modules kernel_headers_recipe kernel_recipe
	} | digest)
	cached "kernel-$1-$key" "fetching Debian's kernel $1 (once)" $recipe "$suite" "$flavour"
}
