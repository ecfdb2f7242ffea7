# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a run adds to the cached root filesystem: an initrd, and a disk that the
# guests mount on /lab, with the modules, the programs and the run's settings.

INITRD_MODULES=(virtio_pci virtio_blk virtio_console virtio_net ext4 9pnet_virtio 9p)

initrd_recipe() {
	local dir=$1 module

	mkdir -p "$dir"/tree/{dev,root,modules}
	cd "$dir/tree" || return
	cp "$ROOT/busybox" .
	cp "$TOP/scripts/guest/initrd" init
	modprobe -C /dev/null -d "$KERNEL" -S "$(<"$KERNEL/release")" -a --show-depends \
		"${INITRD_MODULES[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" modules
			echo "${module##*/}"
		done >order
	find . | cpio -o -H newc -R 0:0 >../initrd
	rm -r "$dir/tree"
}

initrd_dir() {
	local key

	key=$({
		echo "$KERNEL" "${INITRD_MODULES[@]}"
		declare -f initrd_recipe
		cat "$TOP/scripts/guest/initrd"
	} | digest)
	cached "initrd-$key" "making an initrd" initrd_recipe
}

# payload_add_modules DIRECTORY DESTINATION
payload_add_modules() {
	local tree=$BUILD/modules/${KERNEL##*/} module

	step "building $1 for $(<"$KERNEL/release")" "$RUN/machine/build.log" \
		modules_make "$KERNEL/headers" "$tree" "$1"
	grep -A 4 -i 'warning:' "$RUN/machine/build.log" >&2 || true
	mkdir -p "$2"
	for module in "$tree/$1"/*.ko; do
		objcopy --strip-debug "$module" "$2/${module##*/}"
	done
}

payload_modules() {
	local stage=$1 release updates

	release=$(<"$KERNEL/release")
	updates=$stage/lib/modules/$release/updates
	mkdir "$stage/lib"
	cp -a "$KERNEL/lib/modules" "$stage/lib"
	if [[ ${OPTION[client]} == nfsrdma || ${OPTION[server]} == nfsrdma ]]; then
		payload_add_modules kernel "$updates"
		cp "$TOP/etc/modprobe.d/nfsrdma.conf" "$stage/modprobe.conf"
	fi
	if [[ -d $TOP/tests/adapter ]]; then
		payload_add_modules tests/adapter "$updates"
	fi
	depmod -b "$stage" "$release"
}

payload_programs() {
	if [[ ${LAB_PROGRAMS-} != no ]]; then
		step "building the programs" "$RUN/machine/build.log" \
			env -u MAKEFLAGS -u MAKELEVEL flock "$BUILD/programs.lock" \
			make -C "$TOP" "${LAB_PROGRAMS:-programs}"
	fi
	[[ ! -d $BUILD/bin ]] || cp -rL "$BUILD/bin" "$1"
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
	payload_modules "$stage"
	payload_programs "$stage"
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
