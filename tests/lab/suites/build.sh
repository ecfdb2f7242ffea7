# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The source builds for each supported target, and installs and uninstalls.

lab quick host
scenario vendor-stack-is-found vendor_stack
scenario dkms-names-the-vendor-stack dkms_names_vendor_stack
scenario missing-headers-are-named missing_headers

lab full host
scenario --timeout 3600 programs-with-gcc-11-and-no-metrics programs_without_metrics
scenario --timeout 900 missing-option-is-named missing_option
scenario --timeout 900 unsupported-kernel-is-named unsupported_kernel
scenario --timeout 900 unsupported-kernel-installs-with-dkms-3.0 kernel_hook bookworm autoinstall
scenario --timeout 900 unsupported-kernel-installs-with-dkms-3.2 kernel_hook trixie kernel_postinst
for kernel in 6.1 6.12 7; do
	scenario --timeout 1800 "no-warning-on-$kernel" builds_without_warning $kernel x86-64
done
scenario --timeout 1800 no-warning-on-arm64-16k builds_without_warning arm64 AArch64
scenario --timeout 1800 vendor-stack-is-used builds_against_vendor_stack
scenario --timeout 3600 programs-on-debian-13 programs_on trixie
scenario --timeout 3600 install-from-a-clone install_from_clone

# host_library FUNCTION [ARGUMENT...]
host_library() {
	bash -c '. scripts/lib/lab.sh; "$@"' lab "$@"
}

# make_vendor_tree DIRECTORY
make_vendor_tree() {
	mkdir -p "$1/include/rdma"
	touch "$1/Module.symvers" "$1/include/rdma/ib_verbs.h"
}

vendor_stack() {
	local base=$SCRATCH/usr/src/ofa_kernel

	assert_eq "$(scripts/vendor-stack 6.1.0-1 "$SCRATCH")" ''
	make_vendor_tree "$base/$(uname -m)/6.1.0-1"
	make_vendor_tree "$base/6.1.0-2"
	make_vendor_tree "$base/default"
	echo KVERSION=6.1.0-3 >"$base/default/configure.mk.kernel"
	mkdir "$base/6.1.0-4"
	assert_eq "$(scripts/vendor-stack 6.1.0-1 "$SCRATCH")" "$base/$(uname -m)/6.1.0-1"
	assert_eq "$(scripts/vendor-stack 6.1.0-2 "$SCRATCH")" "$base/6.1.0-2"
	assert_eq "$(scripts/vendor-stack 6.1.0-3 "$SCRATCH")" "$base/default"
	assert_eq "$(scripts/vendor-stack 6.1.0-4 "$SCRATCH")" '' "the stack of a kernel that has none"
}

# DKMS sources the file, in any directory, with kernelver set.
dkms_names_vendor_stack() {
	mkdir "$SCRATCH/scripts"
	cp dkms.conf VERSION "$SCRATCH"
	ln -s /bin/echo "$SCRATCH/scripts/vendor-stack"
	cd / || return
	# shellcheck disable=SC2016 # the inner shell expands it
	assert_match "$(kernelver=6.1.0-1 bash -c '. "$0/dkms.conf"; echo "$MAKE"' "$SCRATCH")" \
		' OFA_DIR=6\.1\.0-1 '
}

missing_headers() {
	assert_match "$(assert_fails make modules KDIR="$SCRATCH" 2>&1)" 'has no kernel headers'
}

missing_option() {
	local kernel output

	kernel=$(host_library kernel_dir 6.12)
	output=$(assert_fails host_library modules_make "$kernel/headers" "$SCRATCH/tree" kernel \
		CONFIG_INFINIBAND_ADDR_TRANS= 2>&1)
	assert_match "$output" '^nfsrdma: .* built without CONFIG_INFINIBAND_ADDR_TRANS$'
	assert_no_match "$output" 'error:'
}

# dkms_exclusion KDIR
# Prints what DKMS would be told when it is about to build.
dkms_exclusion() {
	# shellcheck disable=SC2016 # the inner shell expands it
	action=build kernel_source_dir=$1 bash -c '. ./dkms.conf; echo "$BUILD_EXCLUSIVE_KERNEL"'
}

# The stand-in for an old kernel is one whose svc_xprt.h declares nothing.
unsupported_kernel() {
	local headers output line='^nfsrdma: kernel [^ ]+ is not supported, and keeps its own rpcrdma: '

	headers=$(host_library kernel_dir 6.12)/headers
	assert_eq "$(dkms_exclusion "$headers" 2>&1)" '' "what excludes a supported kernel"

	export KCPPFLAGS=-DSUNRPC_SVC_XPRT_H
	output=$(assert_fails host_library modules_make "$headers" "$SCRATCH/tree" kernel 2>&1)
	assert_match "$output" "$line"
	assert_no_match "$output" 'error:'
	assert_eq "$(dkms_exclusion "$headers" 2>"$SCRATCH/err")" '^$' "the kernels that DKMS may build for"
	assert_match "$(<"$SCRATCH/err")" "$line"
	assert_eq "$(wc -l <"$SCRATCH/err")" 1 "the number of lines"
}

# kernel_hook DEBIAN-RELEASE ACTION
# A kernel's package runs DKMS with ACTION, and is not installed if that fails.
kernel_hook() {
	local headers dkms output

	headers=$(host_library kernel_dir 6.12)/headers
	host_library eval "apt_use $1; apt_unpack ${SCRATCH@Q} dkms"
	mkdir -p "$SCRATCH/modules/unsupported"
	ln -s "$headers" "$SCRATCH/modules/unsupported/build"
	make modules-install DESTDIR="$SCRATCH"
	dkms=(fakeroot "$SCRATCH/usr/sbin/dkms" --dkmstree "$SCRATCH/var/lib/dkms"
		--sourcetree "$SCRATCH/usr/src" --installtree "$SCRATCH/modules" --kernelsourcedir "$headers")
	"${dkms[@]}" add "nfsrdma/$(<VERSION)"

	output=$(KCPPFLAGS=-DSUNRPC_SVC_XPRT_H "${dkms[@]}" "$2" -k unsupported 2>&1) ||
		fail "DKMS failed: $output"
	assert_eq "$(grep -c '^nfsrdma: kernel .* is not supported' <<<"$output")" 1 "the number of lines"
}

# builds_without_warning KERNEL MACHINE
builds_without_warning() {
	local kernel module cross=()

	kernel=$(host_library kernel_dir "$1")
	[[ $1 != arm64 ]] || cross=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
	make modules KDIR="$kernel/headers" W=1 KCFLAGS=-Werror "${cross[@]}" 2>&1 | tee "$SCRATCH/log"
	assert_no_match "$(<"$SCRATCH/log")" 'WARNING|:[0-9]+: warning:'
	for module in build/kernel/nfsrdma_{core,client,server}.ko; do
		assert_match "$(readelf -h "$module")" "Machine:.*(${2^^}|$2)"
		assert_eq "$(/sbin/modinfo -F version "$module")" "$(<VERSION)"
	done
}

# The stand-in stack is the kernel's own, built elsewhere, with a marked header
# and one symbol version changed.
builds_against_vendor_stack() {
	local kernel vendor=$SCRATCH/vendor

	kernel=$(host_library kernel_dir 6.12)
	make_vendor_tree "$vendor"
	printf '%s\n' '#pragma message "the vendor header"' '#include_next <rdma/ib_verbs.h>' \
		>"$vendor/include/rdma/ib_verbs.h"
	grep -P '\tdrivers/infiniband/core/' "$kernel/headers/Module.symvers" |
		sed -E -e 's|\tdrivers/|\t/build/vendor/drivers/|' \
			-e 's/^0x[0-9a-f]+(\trdma_resolve_addr\t)/0x12345678\1/' >"$vendor/Module.symvers"
	make modules KDIR="$kernel/headers" OFA_DIR="$vendor" 2>&1 | tee "$SCRATCH/log"
	assert_match "$(<"$SCRATCH/log")" 'the vendor header'
	assert_match "$(/sbin/modprobe --dump-modversions build/kernel/nfsrdma_client.ko)" \
		'^0x12345678\s+rdma_resolve_addr$'
}

programs_on() {
	host_library in_release "$1" sh -ec "cmake -S . -B build/$1 -G Ninja
		cmake --build build/$1 -j $(nproc) --target programs unit-tests
		build/$1/tests/unit/unit-tests"
}

# The compiler of RHEL 9 and Ubuntu 22.04.
programs_without_metrics() {
	scripts/setup oldest-compiler
	cmake -S . -B "$SCRATCH/build" -G Ninja -DCMAKE_C_COMPILER=gcc-11 -DCMAKE_CXX_COMPILER=g++-11 \
		-DNFSRDMA_METRICS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON
	cmake --build "$SCRATCH/build" -j "$(nproc)" --target programs
	assert_no_match "$(ldd "$SCRATCH/build/bin/nfsrdmad")" 'prometheus|microhttpd'
}

install_from_clone() {
	local kernel root=$SCRATCH/root version file

	kernel=$(host_library kernel_dir 6.12)
	git clone "file://$PWD" "$SCRATCH/clone"
	cd "$SCRATCH/clone" || return
	version=$(<VERSION)

	make install DESTDIR="$root" PREFIX=/opt/n KDIR="$kernel/headers"
	make install DESTDIR="$root" PREFIX=/opt/n
	for file in "lib/modules/$(<"$kernel/release")"/updates/nfsrdma_{core,client,server}.ko \
		"usr/src/nfsrdma-$version"/{dkms.conf,kernel/Kbuild} etc/modprobe.d/nfsrdma.conf \
		opt/n/share/man/man8/nfsrdmactl.8; do
		[[ -s $root/$file ]] || fail "$file was not installed"
	done
	assert_match "$("$root/opt/n/sbin/nfsrdmactl" --version)" "$version"

	make uninstall DESTDIR="$root" PREFIX=/opt/n
	assert_eq "$(find "$root" ! -type d)" "$root/etc/nfsrdma.conf" "the list of files left"
}
