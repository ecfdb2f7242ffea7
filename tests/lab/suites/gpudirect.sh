# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# I/O on GPU memory, against the stand-in for nvidia-fs in tests/gpu.

lab quick
scenario small small

lab full
lab full --server stock
lab full --kernel 6.1
lab full --kernel 7
lab full --kernel debug
for version in 3 4.2; do
	scenario --timeout 900 sizes-v$version sizes $version
	scenario --timeout 600 disconnects-v$version disconnects $version
done

lab full --adapter mlx5
lab full --adapter short-mr
lab full --adapter bounce
lab full --adapter no-local-invalidate
lab full --kernel debug --provider siw
scenario --timeout 600 other-adapter modest 4.2

lab full
lab full --kernel debug
scenario --timeout 400 --reload physical physical
scenario --timeout 400 --reload resent-with-other-limits resent_with_other_limits
scenario --timeout 400 --reload refused-inline refused_inline
scenario --timeout 400 refused-mixture refused_mixture
scenario --timeout 400 refused-soft-adapter refused_soft_adapter
scenario --timeout 400 map-fails map_fails
scenario --timeout 900 --reload kerberos kerberos
scenario --timeout 600 odd-replies odd_replies
scenario --timeout 400 --reload unregistered-under-gpu-io unregistered_under_gpu_io
scenario --timeout 400 registered-under-ordinary-io registered_under_ordinary_io
scenario --timeout 400 killed killed
scenario unregistered-from-inside unregistered_from_inside
scenario unranked-adapter unranked_adapter
scenario --timeout 400 --reload load-order load_order

lab full --rails 2
lab full --rails 2 --server stock
lab full --rails 2 --kernel debug
for version in 3 4.2; do
	scenario --timeout 600 --reload nearest-rail-v$version nearest_rail $version
done
scenario --timeout 600 --reload failover-cut-v3 failover cut 3
scenario --timeout 600 --reload failover-cut-v4.2 failover cut 4.2
scenario --timeout 600 --reload failover-device-v4.2 failover device 4.2

STAND_IN=/sys/module/nvidia_fs/parameters
GPU_IO=(python3 -S /src/tests/lab/programs/gpu_io.py)
KIB=1024 MIB=1048576

gpu_io() {
	"${GPU_IO[@]}" "$@"
}

# The stand-in warns if it is unloaded while anything is mapped.
load_stand_in() {
	modprobe nvidia_fs "$@"
	defer wait_for 60 rmmod nvidia_fs
}

all_is_unmapped() {
	[[ $(<$STAND_IN/mapped) == "$(<$STAND_IN/unmapped)" ]]
}

is_registered() {
	[[ $(</sys/module/nfsrdma_client/parameters/gpudirect) == Y ]]
}

is_unregistered() {
	! is_registered
}

# assert_failed_as CAUSE DETAIL-REGEX COMMAND...
assert_failed_as() {
	local before

	before=$(client_counter gpu_failed_calls)
	assert_refused 1 '^Input/output error$' "${@:3}"
	assert_json "any(.connections[]; .counters.gpu_failed_calls > $before and
		.last_error.cause == \"$1\" and (.last_error.detail | test(\"$2\")))" nfsrdmactl status --json
	all_is_unmapped
}

# assert_both_fail_as CAUSE DETAIL-REGEX SIZE [OPTION...]
# A read and a write fail, and the file stays as it was.
assert_both_fail_as() {
	head -c "$3" /dev/urandom >/tmp/original
	dd if=/tmp/original of=/mnt/file bs=1M oflag=direct status=none
	assert_failed_as "$1" "$2" gpu_io "${@:4}" read /mnt/file "$3"
	head -c "$3" /dev/zero | assert_failed_as "$1" "$2" gpu_io "${@:4}" write /mnt/file
	dd if=/mnt/file bs=1M iflag=direct status=none | cmp - /tmp/original
}

# Like start_io, on GPU memory.
start_gpu_io() {
	rm -f /tmp/background.stop
	"${GPU_IO[@]}" "$@" loop /mnt/background 512 70001 $((512 * KIB)) >/tmp/background.rounds &
	# shellcheck disable=SC2034 # for await_io and finish_io
	BACKGROUND_IO=$!
}

finish_gpu_io() {
	finish_io
	all_is_unmapped
}

small() {
	load_stand_in
	nfs_mount 4.2
	gpu_io sweep /mnt/file 512 4097 $((256 * KIB))
	assert_json '.connections[0].counters | [.gpu_bytes_sent, .gpu_bytes_received] == [266753, 266753]' \
		nfsrdmactl status --json
	all_is_unmapped
	assert_rdma_moved $((512 * KIB))
}

sizes() {
	local size all=() largest=16

	[[ $LAB_KERNEL != debug ]] || largest=2
	load_stand_in
	nfs_mount "$1"
	for ((size = 512; size <= largest * MIB; size *= 2)); do
		all+=("$size")
	done
	gpu_io sweep /mnt/file "${all[@]}"
	assert_eq "$(client_counter gpu_bytes_sent)" $((size - 512)) "the GPU bytes sent"
	assert_eq "$(client_counter gpu_bytes_received)" $((size - 512)) "the GPU bytes received"
	assert_match "$(nfsrdmactl status)" "^GPU memory: $((2 * largest)).* received, $((2 * largest)).* sent"
	assert_same_on_server file
	gpu_io --start 3584 sweep /mnt/file 1 2 3 512 1023 4096 70001 $((MIB + 5))
	gpu_io ends /mnt/file 0 1 2 3 511 512 4095 4096 4097 70001 $((MIB - 1)) $MIB $((MIB + 5))
	gpu_io --start 512 ends /mnt/file 1 3584 70001
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	all_is_unmapped
	assert_rdma_moved $((2 * size))
}

modest() {
	load_stand_in
	nfs_mount "$1"
	gpu_io sweep /mnt/file 512 4096 $MIB
	gpu_io --start 3584 sweep /mnt/file 3 1023 70001 $MIB
	gpu_io ends /mnt/file 0 3 70001
	all_is_unmapped
	assert_rdma_moved $((4 * MIB))
}

physical() {
	tune_client memreg=physical allow-unsafe=yes
	modest 3
	assert_json '.connections[0].memreg == "physical"' nfsrdmactl status --json
}

disconnects() {
	local fault made

	load_stand_in
	nfs_mount "$1"
	start_gpu_io
	for fault in disconnect disconnect nfsd_restart disconnect device; do
		await_io
		made=$(xprt_stat connect_count)
		fault_$fault
		wait_for 120 has_connected_more_than "$made"
	done
	finish_gpu_io
}

# hold_gpu_write SIZE IN-FLIGHT
# Process $WRITER writes /tmp/data from GPU memory to /mnt/file, which the frozen export holds up.
hold_gpu_write() {
	head -c "$1" /dev/urandom >/tmp/data
	: >/mnt/file
	freeze_export
	"${GPU_IO[@]}" write /mnt/file </tmp/data >/tmp/outcome 2>&1 &
	WRITER=$!
	wait_for 60 has_in_flight "$2"
}

# resend_with SETTING...
resend_with() {
	local made

	made=$(xprt_stat connect_count)
	tune_client "$@"
	fault_disconnect
	wait_for 60 has_connected_more_than "$made"
	thaw_export
}

resent_with_other_limits() {
	load_stand_in
	tune_client inline=4k
	nfs_mount 3 rsize=8192,wsize=8192

	# It did not fit inline at first, and would now.
	hold_gpu_write 8192 1
	resend_with inline=32k
	wait "$WRITER"
	cmp /tmp/data /mnt/file
	assert_eq "$(client_counter gpu_bytes_sent)" 16384 "the GPU bytes sent, with the resend"
	nfs_umount

	# Nothing but inline is left. The limit of the I/O size must allow that from the start.
	tune_client memreg=inline
	nfs_mount 3 rsize=8192,wsize=8192
	tune_client --now memreg=frwr
	hold_gpu_write 8192 1
	resend_with memreg=inline
	assert_status 1 wait "$WRITER"
	assert_eq "$(</tmp/outcome)" 'Input/output error'
	assert_json '.connections[0].last_error.cause == "gpu-needs-copy"' nfsrdmactl status --json
	all_is_unmapped
}

refused_inline() {
	load_stand_in
	tune_client memreg=inline
	nfs_mount 4.2
	assert_both_fail_as gpu-needs-copy memreg=frwr 512
	assert_match "$(kernel_log)" 'gpu-needs-copy: I/O on GPU memory failed'
	diagnose 0 nfsrdmactl doctor
	assert_report 'any(.findings[]; .cause == "gpu-needs-copy")' true
}

refused_mixture() {
	load_stand_in
	nfs_mount 3
	assert_both_fail_as gpu-needs-copy 'both GPU and host' 8192 --mixed
}

refused_soft_adapter() {
	load_stand_in pci_only=1
	nfs_mount 3
	assert_both_fail_as gpu-map-failed 'PCI adapter' 4096
}

map_fails() {
	load_stand_in fail_at=5
	nfs_mount 4.2
	assert_both_fail_as gpu-map-failed 'refused to map' $((64 * KIB))
	assert_eq "$(<$STAND_IN/unmapped)" 5 "the entries unmapped after the failure"
	doctor_names warning gpu-map-failed
	echo 0 >$STAND_IN/fail_at
	gpu_io sweep /mnt/file $((64 * KIB))
}

kerberos() {
	local version flavour

	load_stand_in
	start_kerberos
	for version in 3 4.2; do
		for flavour in krb5 krb5i krb5p; do
			gss_mount $version "sec=$flavour" server.lab.test:/export-tmpfs/secure
			if [[ $flavour == krb5 ]]; then
				gpu_io sweep /mnt/file 512 70001
				gpu_io ends /mnt/file 0 4097
			else
				assert_both_fail_as gpu-needs-copy 'krb5i and krb5p' 70001
			fi
			rm /mnt/file
			nfs_umount
		done
	done
}

read_from_peer() {
	gpu_io read /mnt/file $((64 * KIB)) >/tmp/back
}

odd_replies() {
	local fault

	load_stand_in
	head -c 60001 /dev/urandom >"$SCRATCH/source"
	server cp "$SCRATCH/source" /export/file
	peer_start
	peer_mount
	for fault in write-underclaimed chunk-at-offered-length other-handles duplicate-reply oversized-send; do
		peer_tell fault $fault
		read_from_peer
		cmp /tmp/back "$SCRATCH/source"
	done
	for fault in data-inline write-list-missing small-trailing-word large-trailing-word; do
		peer_tell fault $fault
		assert_failed_as gpu-needs-copy 'Write chunk' read_from_peer
	done
	peer_tell fault reply-not-offered
	assert_refused 1 '^Input/output error$' read_from_peer
	peer_tell fault failed-read-keeps-chunk
	assert_refused 1 '^Permission denied$' read_from_peer
	assert_eq "$(peer_saw faults)" 11 "the number of faults committed"
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
	nfs_umount
}

# Two WRITEs are mapped and finish. The other six wait for a credit, and must fail.
unregistered_under_gpu_io() {
	local withdrawal at written=()

	load_stand_in
	tune_client credits=2
	nfs_mount 3 wsize=65536
	hold_gpu_write $((512 * KIB)) 2
	echo 1 >$STAND_IN/withdraw &
	withdrawal=$!
	wait_for 60 is_unregistered
	kill -0 $withdrawal || fail "unregistering did not wait for the mappings"
	thaw_export
	wait $withdrawal
	# Which two were sent is up to sunrpc.
	wait "$WRITER" || :
	assert_match "$(</tmp/outcome)" '^(65536|131072|Input/output error)$'
	assert_eq "$(client_counter gpu_failed_calls)" 6 "the number of calls that failed"
	truncate -s $((512 * KIB)) /mnt/file
	for ((at = 0; at < 512 * KIB; at += 64 * KIB)); do
		if cmp -s -i $at -n $((64 * KIB)) /mnt/file /tmp/data; then
			written+=("$at")
		else
			cmp -i $at -n $((64 * KIB)) /mnt/file /dev/zero
		fi
	done
	assert_eq ${#written[@]} 2 "the number of WRITEs that reached the file (${written[*]})"
	gpu_io sweep /mnt/file 4096
}

registered_under_ordinary_io() {
	local i

	load_stand_in
	nfs_mount 4.2 nconnect=2
	start_io
	await_io
	for ((i = 0; i < 40; i++)); do
		is_registered </dev/nfsrdma-gpu
		is_unregistered
	done
	await_io </dev/nfsrdma-gpu
	finish_io
	assert_eq "$(<$STAND_IN/mapped)" 0 "the number of entries mapped"
}

# The WRITEs outlast the program, and their mappings keep its buffer.
killed() {
	load_stand_in
	nfs_mount 3 wsize=65536
	hold_gpu_write $((128 * KIB)) 2
	kill -KILL "$WRITER"
	assert_status 137 wait "$WRITER"
	thaw_export
	wait_for 60 all_is_unmapped

	# So the stand-in is still registered when it is unloaded.
	is_registered
	rmmod nvidia_fs
	is_unregistered
	dd if=/mnt/file bs=1M iflag=direct status=none | cmp - /tmp/data
	modprobe nvidia_fs
	gpu_io sweep /mnt/file 4096
}

# The client gives up waiting for its own caller, and takes the table back before that has left.
unregistered_from_inside() {
	load_stand_in reenter=1
	nfs_mount 3
	gpu_io sweep /mnt/file 4096
	assert_eq "$(<$STAND_IN/reenter)" N
	is_unregistered
}

unranked_adapter() {
	load_stand_in unranked=1
	nfs_mount 3
	gpu_io sweep /mnt/file 512 512 512
	assert_eq "$(kernel_log | grep -c 'no rank for')" 1 "the number of questions about the adapter"
}

# assert_doctor_says REGEX
assert_doctor_says() {
	diagnose 0 nfsrdmactl doctor
	assert_match "$(jq -r '.checks[] | select(.topic == "gpudirect") | .text' <<<"$REPORT")" "$1"
}

load_order() {
	nfs_mount 3
	assert_doctor_says '^not in use: nvidia-fs is not loaded'
	load_stand_in
	assert_doctor_says '^not in use: no program has nvidia-fs open'
	assert_no_warning
	nfs_umount
	wait_for 60 rmmod nfsrdma_client

	# The program comes before the transport, and the next one finds it for both.
	exec 7</dev/nfsrdma-gpu
	nfs_mount 3
	doctor_names warning gpu-not-direct
	gpu_io sweep /mnt/file 4096
	assert_doctor_says '^in use: 4.* received'
	assert_no_warning
	nfs_umount
	assert_fails rmmod nfsrdma_client
	exec 7<&-
	wait_for 60 rmmod nfsrdma_client
}

# gpu_bytes_on RAIL
gpu_bytes_on() {
	nfsrdmactl status --json | jq "[.connections[] | select(.device == \"rdma$1\") |
		.counters | .gpu_bytes_sent + .gpu_bytes_received] | add"
}

spread_over_rails() {
	load_stand_in
	mount_both_rails "$1"
	start_io
	wait_for 90 spread_is 2 2
	finish_io
}

nearest_rail() {
	local sizes=(512 4096 4096 4096 65536 65536 65536 $((2 * MIB))) total=$((2 * (209408 + 2 * MIB))) moved

	spread_over_rails "$1"
	gpu_io --gpu 1 sweep /mnt/file "${sizes[@]}"
	assert_eq "$(gpu_bytes_on 0) $(gpu_bytes_on 1)" "0 $total" "the GPU bytes on each rail"
	gpu_io --gpu 0 sweep /mnt/file "${sizes[@]}"
	assert_eq "$(gpu_bytes_on 0) $(gpu_bytes_on 1)" "$total $total" "the GPU bytes on each rail"

	# This GPU is as far from the one as from the other.
	moved=$(client_counter gpu_moved_calls)
	assert_ge "$moved" 1 "the number of calls moved"
	gpu_io --gpu 2 sweep /mnt/file "${sizes[@]}"
	assert_eq "$(client_counter gpu_moved_calls)" "$moved" "the number of calls moved"
}

# failover HOW VERSION
# The rail that is lost is the one that carries all the GPU's I/O.
failover() {
	spread_over_rails "$2"
	start_gpu_io --gpu 1
	await_io
	lose_rail "$1" 1
	wait_for 90 has_left_rail 1
	await_io
	restore_rail "$1" 1
	wait_for 120 spread_is 2 2
	finish_gpu_io
}
