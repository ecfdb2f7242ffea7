# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What ordinary I/O costs while nvidia-fs is registered. It is no part of "make bench":
#
#     scripts/lab run --icount tests/bench/guest gpudirect

# Prints the median instructions for each I/O, without and with the stand-in's registration.
part_gpudirect() {
	local round

	modprobe -a nfsrdma_adapter nvidia_fs
	cp "$BENCH/meters" "$METERS"
	mount_and_warm_up
	for ((round = 0; round < 5; round++)); do
		sample_cost without
		sample_cost with 8</dev/nfsrdma-gpu
	done >/tmp/samples
	jq -sc 'def median(f): map(select(.setup == f).cost) | sort | .[length / 2 | floor] | round;
		group_by(.workload)[] | {workload: .[0].workload, without: median("without"), with: median("with")} |
		.percent = (10000 * (.with / .without - 1) | round / 100)' /tmp/samples
}

# sample_cost without|with
sample_cost() {
	local workloads=({read,write}-{4k-qd1,1m-qd4} getattr)

	assert_eq "$(</sys/module/nfsrdma_client/parameters/gpudirect)" "$([[ $1 == with ]] && echo Y || echo N)"
	BENCH_SIZE=4m metered 1 "${workloads[@]}" >/tmp/starts
	metered 200 "${workloads[@]}" >/tmp/runs
	jq -sc --arg setup "$1" 'group_by(.workload)[] | {$setup, workload: .[0].workload,
		cost: ((.[1].instructions - .[0].instructions) / (.[1].ios - .[0].ios))}' /tmp/starts /tmp/runs
}
