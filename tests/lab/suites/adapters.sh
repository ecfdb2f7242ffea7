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

lab full --adapter tiny-queue
scenario --timeout 1800 --reload four-credits four_credits 128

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

few_requests() {
	server sysctl -q sunrpc.svc_rdma.max_requests=8
	verified_io 4.2
}

# four_credits MIB-PER-WRITER
four_credits() {
	local writer writers=()

	both load_with credits=4 server_credits=4
	both adapter_reset
	nfs_mount 4.2
	for writer in {1..8}; do
		writers+=("--name=writer-$writer" "--offset=$((writer * 1021))")
	done
	fio_verify --direct=1 --rw=write "--size=$(($1 + 1))m" --bsrange=4093-1048573 --bs_unaligned \
		"${writers[@]}"
	assert_rdma_moved $((2 * 8 * $1 << 20))
	assert_le "$(only_connection credits)" 4 "the client's credits"
	assert_eq "$(only_connection counters.reconnects)" 0 "the number of reconnects"
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	both assert_adapter_content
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
