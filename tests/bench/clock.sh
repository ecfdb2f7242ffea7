# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Wall-clock rates and latencies between two guests, and memory per connection.

CLOCK_ROUNDS=3
CLOCK_MILLISECONDS=1000

# part_clock SETUP...
# The contenders take turns, so that a change in the host's load meets them all.
part_clock() {
	local round setup

	for ((round = 0; round < CLOCK_ROUNDS; round++)); do
		for setup; do
			use_setup "$setup"
			mount_and_warm_up
			{
				BENCH_SIZE=16m run_data $CLOCK_MILLISECONDS "${DATA_WORKLOADS[@]}" | summarise_fio
				"$BENCH/metadata.py" /mnt $CLOCK_MILLISECONDS "${METADATA_WORKLOADS[@]}"
			} | emit clock "$setup"
			assert_rdma_moved $((32 << 20))
		done
	done
	for setup; do
		use_setup "$setup"
		measure_memory "$setup"
	done
}

measure_memory() {
	local kib

	kib=$(connection_kib)
	run_deferred
	emit memory "$1" "\"client_kib\": ${kib% *}, \"server_kib\": ${kib#* }"
}
