# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A kernel that the user has built, laid out as kernel.sh describes.

# Built in or as modules. A bar separates options of which one is enough.
BUILT_KERNEL_NEEDS=(X86_64 MODULE_UNLOAD BLK_DEV_INITRD DEVTMPFS TMPFS SERIAL_8250_CONSOLE
	MAGIC_SYSRQ DEBUG_FS TRACING VIRTIO_PCI VIRTIO_BLK VIRTIO_CONSOLE VIRTIO_NET EXT4_FS
	'9P_FS|VIRTIO_FS' 'NET_9P_VIRTIO|VIRTIO_FS' IPV6 NFS_V3 NFS_V4_1 NFSD_V4 SUNRPC_XPRT_RDMA
	INFINIBAND_USER_ACCESS INFINIBAND_ADDR_TRANS)
BUILT_KERNEL_FILES=(.config include/config/kernel.release arch/x86/boot/bzImage Module.symvers
	modules.order modules.builtin)

# built_kernel_has DIRECTORY OPTION[|OPTION...]
built_kernel_has() {
	grep -qxE "CONFIG_($2)=[ym]" "$1/.config"
}

# built_kernel_check DIRECTORY PROVIDER
built_kernel_check() {
	local file option lacks=()

	for file in "${BUILT_KERNEL_FILES[@]}"; do
		[[ -f $1/$file ]] ||
			usage_error "$1 is not a built kernel: it has no $file. Run 'make bzImage modules' there"
	done
	for option in "${BUILT_KERNEL_NEEDS[@]}" "RDMA_${2^^}"; do
		built_kernel_has "$1" "$option" || lacks+=("CONFIG_${option//|/ or CONFIG_}")
	done
	((!${#lacks[@]})) ||
		usage_error "the kernel in $1 was built without $(printf '%s, ' "${lacks[@]}" | sed 's/, $//')"
	! grep -qx CONFIG_SUNRPC_XPRT_RDMA=y "$1/.config" ||
		usage_error "the kernel in $1 has rpcrdma built in; nfsrdma needs CONFIG_SUNRPC_XPRT_RDMA=m"
}

# Prints the modules' paths. Kbuild has listed them with and without "kernel/", and as objects.
built_kernel_modules() {
	sed -E 's|^kernel/||; s|\.k?o$|.ko|' "$1/modules.order"
}

built_kernel_recipe() {
	local dir=$1 tree=$2 release all

	cd "$dir" || return
	release=$(<"$tree/include/config/kernel.release")
	echo "$release" >release
	cp "$tree/arch/x86/boot/bzImage" image
	ln -s "$tree" headers
	if ! built_kernel_has "$tree" 9P_FS || ! built_kernel_has "$tree" NET_9P_VIRTIO; then
		touch needs-virtiofs
	fi

	all=work/lib/modules/$release
	mkdir -p "$all/kernel"
	built_kernel_modules "$tree" | sed 's|^|kernel/|' >"$all/modules.order"
	built_kernel_modules "$tree" | tar -chC "$tree" -T - | tar -xC "$all/kernel"
	cp "$tree/modules.builtin" "$all"
	cp "$tree/modules.builtin.modinfo" "$all" || touch "$all/modules.builtin.modinfo"
	depmod -b work "$release"
	KERNEL_MODULES+='|fs/fuse|drivers/infiniband/sw/siw|net/ipv[46]/|net/packet|net/unix'
	kernel_pick_modules "$all" "lib/modules/$release"
	find lib -name '*.ko' -exec strip --strip-debug {} +
	depmod -b . "$release"
	rm -rf work
}

# Building the kernel again makes a new entry in the cache.
built_kernel() {
	local key

	key=$({
		echo "$1 $KERNEL_MODULES"
		declare -f built_kernel_modules built_kernel_recipe kernel_pick_modules
		cd "$1" || exit
		built_kernel_modules . | xargs stat -Lc '%n %s %Y' "${BUILT_KERNEL_FILES[@]}"
	} | digest) || die "the modules in $1 are not all built. Run 'make modules' there"
	cached "kernel-built-$key" "copying the kernel in $1" built_kernel_recipe "$1"
}
