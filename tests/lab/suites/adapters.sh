# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Small adapters, as tests/adapter imitates them.

for profile in no-frwr tiny-queue few-sge short-mr one-read; do
	lab quick --adapter $profile
	lab full --adapter $profile --kernel 6.1
	lab full --adapter $profile --kernel debug
done
lab full --adapter strict
lab full --adapter zero-read-sge
# iWARP cannot read without fast registration.
for profile in tiny-queue few-sge short-mr one-read; do
	lab full --adapter $profile --kernel debug --provider siw
done
# Stock's client cannot mount on the other three.
for profile in tiny-queue one-read; do
	lab full --adapter $profile --client stock
done
for profile in no-frwr few-sge short-mr; do
	lab full --adapter $profile --server stock
done
scenario --timeout 400 --full v3 verified_io 3
scenario --timeout 400 v4.2 verified_io 4.2

# On these, stock's server runs only if it is spared its defaults.
lab full --adapter tiny-queue --server stock
scenario --timeout 400 small-io verified_io 4.2 rsize=32768,wsize=32768

lab full --adapter one-read --server stock
scenario --timeout 400 --reload few-requests few_requests

lab full --adapter strict
scenario frugal frugal

lab full --adapter tiny-queue
scenario --timeout 1800 --reload four-credits four_credits

lab quick --adapter tiny-queue
lab full --adapter tiny-queue --kernel 6.1
scenario --reload misuse misuse
scenario --full --reload later-device later_device

# verified_io VERSION [OPTIONS]
verified_io() {
	both adapter_reset
	nfs_mount "$1" "retry=0${2:+,$2}"
	mixed_verified_io
	both assert_adapter_content
}

frugal() {
	# Reading an ACL registers memory for the reply.
	nfs_mount 3 noacl
	adapter_reset
	fio_verify --direct=1 --ioengine=libaio --iodepth=4 --bs=8k --size=1m
	assert_eq "$(adapter_counter registrations)" 0 "the number of registrations for 8 KiB"

	rm /mnt/*
	adapter_reset
	fio_verify --direct=1 --ioengine=libaio --iodepth=4 --bs=1m --size=16m
	assert_eq "$(adapter_counter registrations)" 32 "the number of registrations for 1 MiB"
	assert_eq "$(adapter_counter invalidations)" 0 "the number of local invalidations"
}

few_requests() {
	server sysctl -q sunrpc.svc_rdma.max_requests=8
	verified_io 4.2
}

# Each writer starts as far into the source as its writes are long, so no two files are alike.
WRITE_SIZES=(1048573 999983 777777 524289 300007 131071 65537 20481)

check_written_files() {
	local size

	cp "$SCRATCH/random" /run/lab/random
	make_data /tmp/source 129
	for size in "${WRITE_SIZES[@]}"; do
		cmp --ignore-initial="$size:0" /tmp/source "/export/$size"
	done
	rm /tmp/source
}

four_credits() {
	local size writer writers=()

	both load_with credits=4 server_credits=4
	both adapter_reset
	make_data /tmp/source 129
	defer rm /tmp/source
	nfs_mount 4.2
	for size in "${WRITE_SIZES[@]}"; do
		dd if=/tmp/source "of=/mnt/$size" "bs=$size" skip=1 oflag=direct status=none &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do
		wait "$writer"
	done
	assert_rdma_moved $((1 << 30))
	assert_le "$(only_connection credits)" 4 "the client's credits"
	assert_eq "$(only_connection counters.reconnects)" 0 "the number of reconnects"
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	both assert_adapter_content
	echo "credits: $(only_connection credits); fullest send queues:" \
		"$(adapter_counter peak_send_queue) and $(server adapter_counter peak_send_queue)"
	cp /run/lab/random "$SCRATCH"
	server check_written_files
}

# refusals PROFILE
# Prints the careless consumer's attempts that fail, each with its errno.
refusals() {
	echo "$1" >"$ADAPTER/profile"
	echo rdma0 >"$ADAPTER/misuse"
	awk '$2 { printf "%s%s:%s", gap, $1, $2; gap = " " }' "$ADAPTER/misuse"
}

misuse() {
	local full='overfill:12 overfill-unsignalled:12 overfill-receives:12'

	assert_eq "$(refusals none)" '' 'what soft-RoCE itself refuses'
	adapter_reset
	assert_eq "$(refusals strict)" "$full"
	assert_eq "$(adapter_counter refused_posts)" 3 'the number of refused posts'
	assert_eq "$(refusals tiny-queue)" "$full depth-33:22"
	assert_eq "$(refusals few-sge)" "$full sges-3:22"
	assert_eq "$(refusals short-mr)" "$full region-17:22"
	assert_eq "$(refusals one-read)" "$full read-2-sges:22 ird-5:22 ord-2:22"
	assert_eq "$(refusals no-frwr)" "$full invalidate:22 ird-5:22 region-16:95 region-17:95"
}

later_device() {
	lab-rdma delete
	lab-rdma add
	assert_match "$(ibv_devinfo -v -d rdma0)" 'max_qp_wr:\s+32$'
	verified_io 3
	assert_le "$(only_connection sq_depth)" 32 "the depth of the send queue"
}
