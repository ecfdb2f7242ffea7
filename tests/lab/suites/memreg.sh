# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The memory registration modes, judged by what the adapter is asked to do.

lab quick --adapter strict
lab full --adapter strict --kernel 6.1
lab full --adapter strict --kernel debug
lab full --adapter strict --server stock
scenario --timeout 400 --full --reload frwr mode frwr 5
scenario --timeout 400 --reload inline mode inline 0
scenario --timeout 400 --full --reload physical mode physical 6

lab full --adapter strict
scenario --reload unsafe-needs-permission unsafe_needs_permission
scenario --reload removed-modes removed_modes
scenario --reload smaller-after-reconnect smaller_after_reconnect

lab full --adapter no-frwr
scenario --reload frwr-is-missing frwr_is_missing

mounted_size() {
	grep ' /mnt ' /proc/mounts | grep -oP "$1=\K\d+"
}

# mode NAME NUMBER
# One version of NFS gets the mode by name, the other by its old number.
mode() {
	local case size=1048576

	[[ $1 == frwr ]] || size=32768
	[[ $1-$LAB_SERVER != inline-stock ]] || size=2048
	for case in "3:$1" "4.2:$2"; do
		load_with "memreg=${case#*:}" allow_unsafe=yes
		both adapter_reset
		nfs_mount "${case%:*}"
		assert_eq "$(only_connection memreg)" "$1" "the mode"
		assert_eq "$(mounted_size rsize) $(mounted_size wsize)" "$size $size" "the size of I/O"
		mixed_verified_io
		both assert_adapter_content
		"moved_by_$1"
		nfs_umount
	done
}

server_rdma_bytes() {
	echo $(($(adapter_counter read_bytes) + $(adapter_counter write_bytes)))
}

moved_by_frwr() {
	assert_ge "$(adapter_counter registrations)" 8 "the number of registrations"
	assert_ge "$(server adapter_counter send_invalidate)" 1 "the number of remote invalidations"
	assert_ge "$(server server_rdma_bytes)" $((8 << 20)) "the number of bytes in chunks"
}

moved_by_inline() {
	assert_eq "$(adapter_counter regions)" 0 "the number of regions"
	assert_eq "$(server server_rdma_bytes)" 0 "the number of bytes in chunks"
}

moved_by_physical() {
	assert_eq "$(adapter_counter regions)" 0 "the number of regions"
	assert_eq "$(server adapter_counter send_invalidate)" 0 "the number of remote invalidations"
	assert_ge "$(server server_rdma_bytes)" $((8 << 20)) "the number of bytes in chunks"
	assert_match "$(kernel_log)" '^nfsrdma: .*unsafe-memreg'
}

unsafe_needs_permission() {
	lab-transport none
	assert_fails modprobe nfsrdma_core memreg=physical
	assert_match "$(kernel_log)" 'needs allow_unsafe=yes'
}

frwr_is_missing() {
	load_with memreg=frwr
	assert_fails nfs_mount 3 retry=0
	assert_match "$(kernel_log)" '^nfsrdma: .*: no-frwr: '
}

removed_modes() {
	local number

	lab-transport none
	for number in 1 2 3 4; do
		assert_fails modprobe nfsrdma_core memreg=$number
	done
	assert_eq "$(kernel_log | grep -c 'use frwr')" 4 "the number of errors that name the replacement"
}

# The mount relies on 8 KiB, and the server comes back with less.
smaller_after_reconnect() {
	load_with memreg=inline
	peer_start
	peer_tell private-data f6ab0e1801000f0f
	peer_mount
	assert_eq "$(mounted_size wsize)" 8192 "the size of I/O"

	peer_tell private-data f6ab0e1801000303
	peer_tell disconnect
	peer_tell forget
	write_and_verify 1 &
	wait_for 60 eval 'kernel_log | grep -q "^nfsrdma: .*: payload-too-small: "'
	sleep 5
	assert_le "$(peer_saw connections)" 15 "the number of attempts in 5 s"
	assert_eq "$(peer_saw calls)" 0 "the number of calls on connections that were too small"

	peer_tell private-data f6ab0e1801000f0f
	wait $!
	nfs_umount
}
