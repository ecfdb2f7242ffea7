# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Mounts, their counters, and verified I/O. DIRECTORY is /mnt unless given.

# The numbers on the "xprt: rdma" line of mountstats, in order.
XPRT_FIELDS=(port bind_count connect_count connect_time idle_time sends recvs bad_xids req_u
	backlog_u read_chunks write_chunks reply_chunks rdma_request_bytes rdma_reply_bytes
	pullup_bytes fixup_bytes hardway_bytes failed_marshals bad_replies nomsg_calls mrs_recycled
	mrs_orphaned mrs_allocated local_invalidations empty_send_queue reply_waits_for_send)

# nfs_mount VERSION [OPTIONS [SOURCE [DIRECTORY]]]
nfs_mount() {
	local dir=${4:-/mnt} proto=rdma

	[[ ${3-} != \[* ]] || proto=rdma6
	[[ -d $dir ]] || mkdir -p "$dir"
	mount -t nfs -o "vers=$1,proto=$proto,port=2050${2:+,$2}" "${3:-$SERVER:/export}" "$dir"
}

# Prints a timeo that a call outlasts only if something is wrong with it.
short_timeo() {
	if [[ $LAB_KERNEL == debug ]]; then echo 60; else echo 20; fi
}

# nfs_umount [DIRECTORY]
nfs_umount() {
	umount "${1:-/mnt}"
}

unmount_all() {
	local dir type dirs=() deadline=$((SECONDS + 60))

	while read -r _ dir type _; do
		[[ $type != nfs && $type != nfs4 ]] || dirs=("${dir@E}" "${dirs[@]}")
	done </proc/mounts
	for dir in "${dirs[@]}"; do
		# A killed process keeps a mount busy until its I/O has ended.
		until umount -cf "$dir"; do
			((SECONDS < deadline)) || return
			sleep 0.5
		done
	done
}

# mount_stats [DIRECTORY]
mount_stats() {
	awk -v dir="${1:-/mnt}" '$1 == "device" { ours = $5 == dir } ours' /proc/self/mountstats
}

# xprt_stat FIELD [DIRECTORY]
# Prints one of XPRT_FIELDS, summed over the mount's connections.
xprt_stat() {
	local i

	for i in "${!XPRT_FIELDS[@]}"; do
		[[ ${XPRT_FIELDS[i]} == "$1" ]] || continue
		awk -v dir="${2:-/mnt}" -v column=$((i + 3)) '$1 == "device" { ours = $5 == dir }
			ours && $1 == "xprt:" && $2 == "rdma" { sum += $column; found = 1 }
			END { if (!found) exit 1; printf "%.0f\n", sum }' /proc/self/mountstats ||
			fail "${2:-/mnt} is not an RDMA mount"
		return
	done
	fail "mountstats has no field $1"
}

# assert_rdma_moved BYTES [DIRECTORY]
# The mount has only RDMA connections, they run on the transport that the lab
# was asked for, and its RPCs have carried at least BYTES.
assert_rdma_moved() {
	local module=rpcrdma other=nfsrdma_client moved

	[[ $LAB_CLIENT == stock ]] || module=nfsrdma_client other=rpcrdma
	[[ -d /sys/module/$module && ! -d /sys/module/$other ]] || fail "$module is not the transport"
	moved=$(awk -v dir="${2:-/mnt}" '$1 == "device" { ours = $5 == dir } !ours { next }
		$1 == "xprt:" { if ($2 == "rdma") replies += $9; else other = 1 }
		$1 ~ /^[A-Z_]+:$/ { bytes += $5 + $6 }
		END { if (other || !replies) exit 1; printf "%.0f\n", bytes }' /proc/self/mountstats) ||
		fail "${2:-/mnt} has had no reply over RDMA, or uses another transport too"
	assert_ge "$moved" "$1" "the number of bytes that crossed RDMA"
}

# make_data FILE MIB
# Random data, made cheaply: the period is prime, so no two pages are alike.
make_data() {
	local copies=() i

	[[ -e /run/lab/random ]] || head -c 1048583 /dev/urandom >/run/lab/random
	for ((i = 0; i < $2; i++)); do
		copies+=(/run/lab/random)
	done
	cat "${copies[@]}" >"$1"
	truncate -s "$2M" "$1"
}

# assert_same_on_server NAME [DIRECTORY]
# The server's /export/NAME equals the file as the client reads it.
assert_same_on_server() {
	local here there

	here=$(md5sum <"${2:-/mnt}/$1")
	there=$(on_server "md5sum </export/${1@Q}")
	assert_eq "$here" "$there" "the checksum of $1"
}

# One call that no cache can answer. With a directory delegation, not even noac sends a stat.
ask_server() {
	stat --file-system /mnt >/dev/null
}

# write_and_verify MIB [DIRECTORY]
# Writes a file, checks the server's copy, and reads it back past the cache.
write_and_verify() {
	local dir=${2:-/mnt} name=data.$BASHPID.$RANDOM here there

	make_data "/tmp/$name" "$1"
	dd if="/tmp/$name" of="$dir/$name" bs=1M conv=fsync status=none
	here=$(md5sum <"/tmp/$name")
	there=$(on_server "cat /export*/$name | md5sum")
	assert_eq "$there" "$here" "the checksum of the server's copy"
	dd if="$dir/$name" bs=1M iflag=direct status=none | cmp - "/tmp/$name"
	assert_rdma_moved $(($1 << 21)) "$dir"
	rm "/tmp/$name" "$dir/$name"
}

# fio_verify FIO-OPTION...
# Random writes under /mnt, read back from the server and checked. The options
# are those of one job, or global ones followed by several "--name=JOB ...".
fio_verify() {
	local job=(--name=verify)

	[[ " $*" != *' --name'* ]] || job=()
	fio --directory=/mnt --thread --clocksource=clock_gettime --rw=randwrite --size=4m \
		--fallocate=none --end_fsync=1 --verify=crc32c --verify_fatal=1 --verify_state_save=0 \
		--output-format=terse "${job[@]}" "$@" >/dev/null
	assert_rdma_moved 1
}
