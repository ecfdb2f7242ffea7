# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Instructions and work requests for each I/O, in guests whose clocks advance
# one nanosecond for each instruction.

# This guest's time outside the idle loop, and its adapter's counters.
# shellcheck disable=SC2016 # awk expands it
READ_METERS='awk '\''$1 == "now" { now = $3 } $1 == ".idle_sleeptime" { idle = $3 }
	FILENAME ~ /counters/ { print } END { printf "instructions %.0f\n", now - idle }'\'' \
	/proc/timer_list /sys/module/nfsrdma_adapter/parameters/counters'

read_meters() {
	eval "$READ_METERS"
	[[ -n $LAB_ICOUNT ]] || on_server "$READ_METERS"
}

# metered MILLISECONDS WORKLOAD
# Prints how far each meter moved during the run, and the number of I/Os.
metered() {
	local ios

	read_meters >/tmp/before
	run_workload "$1" "$2" >/tmp/result
	read_meters >/tmp/after
	ios=$(grep -oP '"(total_)?ios" ?: \K\d+' /tmp/result | paste -sd +)
	awk -v ios=$((ios)) '{ sum[$1] += FILENAME ~ /after/ ? $2 : -$2 } END {
		printf "{\"ios\": %d", ios
		for (name in sum) printf ", \"%s\": %.0f", name, sum[name]
		print "}" }' /tmp/before /tmp/after
}

# count_instructions PART MILLISECONDS SETUP...
# The shortest possible run shows what starting costs, for the report to subtract.
count_instructions() {
	local setup workload start run workloads

	read -ra workloads <<<"${BENCH_WORKLOADS:-${DATA_WORKLOADS[*]} ${METADATA_WORKLOADS[*]}}"
	modprobe nfsrdma_adapter
	on_server modprobe nfsrdma_adapter
	for setup in "${@:3}"; do
		use_setup "$setup"
		mount_and_warm_up
		for workload in "${workloads[@]}"; do
			start=$(BENCH_SIZE=4m metered 1 "$workload")
			run=$(metered "$2" "$workload")
			emit "$1" "$setup" "\"workload\": \"$workload\", \"run\": $run, \"start\": $start"
		done
		assert_rdma_moved 1
		assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	done
}

part_cost() {
	count_instructions cost 300 "$@"
}

# Stock holds both transport names, so mixing takes two guests.
part_mixed() {
	count_instructions mixed 1500 "$@"
}

# part_profile SETUP WORKLOAD...
# Prints where the instructions go, by function. scripts/bench
# has put the host's perf, with its libraries, in the checkout.
part_profile() {
	local perf=(env LD_LIBRARY_PATH=/src/build/bench/perf /src/build/bench/perf/perf)
	local workload

	use_setup "$1"
	mount_and_warm_up
	sysctl -q kernel.perf_event_max_sample_rate=100000 kernel.perf_cpu_time_max_percent=0
	for workload in "${@:2}"; do
		"${perf[@]}" record -qaBN --no-bpf-event --synth=no -e cpu-clock -c 50021 -m 1024 \
			--delay 250 -o /tmp/perf.data -- \
			bash -c ". $BENCH/setups.sh; run_workload 1000 $workload" >/dev/null
		echo "$workload:"
		"${perf[@]}" report -qi /tmp/perf.data --stdio --sort dso,symbol --percent-limit 0.2
	done
}
