# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a run adds to the cached root filesystem: an initrd, and a disk that the
# guests mount on /lab, with the modules, the programs and the run's settings.

declare -A OPTION KERNEL
INITRD_MODULES=(virtio_pci virtio_blk virtio_console virtio_net ext4)

initrd_recipe() {
	local dir=$1 kernel=$2 root=$3 module shares=(9pnet_virtio 9p)

	[[ ! -e $kernel/needs-virtiofs ]] || shares=(virtiofs)
	mkdir -p "$dir"/tree/{dev,root,modules}
	cd "$dir/tree" || return
	cp "$root/busybox" .
	cp "$TOP/scripts/guest/initrd" init
	modprobe -C /dev/null -d "$kernel" -S "$(<"$kernel/release")" -a --show-depends \
		"${INITRD_MODULES[@]}" "${shares[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" modules
			echo "${module##*/}"
		done >order
	find . | cpio -o -H newc -R 0:0 >../initrd
	rm -r "$dir/tree"
}

# initrd_dir KERNEL ROOT
initrd_dir() {
	local key

	key=$({
		echo "$1" "${INITRD_MODULES[@]}"
		declare -f initrd_recipe
		cat "$TOP/scripts/guest/initrd"
	} | digest)
	cached "initrd-$key" "making an initrd" initrd_recipe "$1" "$2"
}

# payload_build KERNEL DIRECTORY DESTINATION
payload_build() {
	local tree=${LAB_MODULES:-$BUILD/modules}/${1##*/} cross=() objcopy=objcopy module

	! is_arm64 "$1" || cross=("${ARM64_MAKE[@]}") objcopy=aarch64-linux-gnu-objcopy
	if [[ -z ${LAB_MODULES-} ]]; then
		step "building $2 for $(<"$1/release")" "$RUN/build.log" \
			modules_make "$1/headers" "$tree" "$2" "${cross[@]}"
		grep -A 4 -i 'warning:' "$RUN/build.log" >&2 || true
	fi
	mkdir -p "$3"
	for module in "$tree/$2"/*.ko; do
		$objcopy --strip-debug "$module" "$3/${module##*/}"
	done
}

# payload_test_module KERNEL DIRECTORY DESTINATION
# Test modules have no compat layer, so a kernel that the user built may have to do without one.
payload_test_module() {
	local tree=$BUILD/modules/${1##*/}

	if [[ ${1##*/} == kernel-built-* && -z ${OPTION[adapter]}${LAB_MODULES-} ]] &&
		! modules_make "$1/headers" "$tree" "$2" &>"$RUN/${2##*/}.txt"; then
		say "leaving out $2, which does not build for $(<"$1/release")"
		return
	fi
	payload_build "$@"
}

# payload_modules STAGE KERNEL
payload_modules() {
	local stage=$1 kernel=$2 release modules

	release=$(<"$kernel/release")
	modules=$stage/lib/modules/$release
	[[ ! -d $modules ]] || return 0
	mkdir -p "$stage/lib"
	cp -a "$kernel/lib/modules" "$stage/lib"
	if [[ ${OPTION[client]} == nfsrdma || ${OPTION[server]} == nfsrdma ]]; then
		payload_build "$kernel" kernel "$modules/updates"
		cp "$TOP/etc/modprobe.d/nfsrdma.conf" "$stage/modprobe.conf"
	fi
	payload_test_module "$kernel" tests/adapter "$modules/updates"
	payload_test_module "$kernel" tests/gpu "$modules/updates"
	depmod -b "$stage" "$release"
}

programs_build() {
	[[ ${LAB_PROGRAMS-} != no ]] || return 0
	step "building the programs" "$BUILD/programs.log" env -u MAKEFLAGS -u MAKELEVEL \
		flock "$BUILD/programs.lock" make -C "$TOP" "${LAB_PROGRAMS:-programs}"
}

payload_settings() {
	local name

	for name in kernel provider rails icount; do
		printf 'export LAB_%s=%q\n' "${name^^}" "${OPTION[$name]}"
	done
	printf 'LAB_MODE=%s TERM=%q\n' "$MODE" "${TERM:-dumb}"
	[[ $MODE == shell ]] || echo "LAB_COMMAND=(/lab/script/$(printf '%q ' "${OPERANDS[0]##*/}" \
		"${OPERANDS[@]:1}"))"
}

payload_make() {
	local stage=$RUN/machine/stage role megabytes

	mkdir -p "$stage/script" "$RUN/share/calls"
	cp -r "$TOP/scripts/guest/." "$stage"
	if [[ -n ${OPTION[root]} ]]; then
		touch "$stage/use-systemd"
	else
		payload_modules "$stage" "${KERNEL[client]}"
		payload_modules "$stage" "${KERNEL[server]}"
		programs_build
		[[ ! -d $BUILD/bin ]] || cp -rL "$BUILD/bin" "$stage"
	fi
	payload_settings >"$stage/settings"
	[[ $MODE == shell ]] || cat "${OPERANDS[0]}" >"$stage/script/${OPERANDS[0]##*/}"
	for role in client server; do
		echo "${OPTION[$role]} ${OPTION[adapter]}" >"$RUN/share/$role.transport"
	done

	megabytes=$(du -sm "$stage" | cut -f 1)
	make_ext4 "$RUN/machine/payload.img" $((megabytes + 256))M -O ^has_journal -d "$stage"
	make_ext4 "$RUN/machine/export.img" 16G -O ea_inode
	rm -rf "$stage"
}

# make_ext4 FILE SIZE [OPTION...]
make_ext4() {
	mke2fs -q -t ext4 -b 4096 -O ^metadata_csum -E assume_storage_prezeroed=1,root_owner=0:0 \
		"${@:3}" "$1" "$2" >/dev/null
}
