# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# How long I/O takes to resume after a fault, and what a second rail adds.

RAIL_RATE=16mbit
OUTAGE_SECONDS=(2 9 29)

# resume_after_outage SECONDS
# The call is made during the outage, so the time is the transport's alone.
resume_after_outage() {
	local healed

	drop_rdma both
	(stat /mnt >/dev/null && now_ms >/tmp/resumed) &
	sleep "$1"
	nft flush ruleset
	healed=$(now_ms)
	wait $!
	echo $(($(</tmp/resumed) - healed))
}

# part_outages SETUP...
part_outages() {
	local setup seconds milliseconds

	for setup; do
		use_setup "$setup"
		nfs_mount 3 noac,nolock
		for seconds in "${OUTAGE_SECONDS[@]}"; do
			milliseconds=$(resume_after_outage "$seconds")
			emit outages "$setup" "\"outage_s\": $seconds, \"resumed_ms\": $milliseconds"
		done
		assert_rdma_moved 1
	done
}

# rail_rate SETUP RAILS
rail_rate() {
	nfs_mount 3 nolock,nconnect=4 "$SERVER:/export-tmpfs"
	run_data 500 write-64k-qd16 >/dev/null
	wait_for 60 spread_is $(($2 == 1 ? 4 : 2)) $(($2 == 1 ? 0 : 2))
	run_data 5000 {read,write}-64k-qd16 | summarise_fio | jq -c ".rails = $2" | emit rails "$1"
	assert_rdma_moved $((8 << 20))
	nfs_umount
}

# rail_stall SETUP HOW VERSION RAIL
# The longest that any read waited while the rail was lost.
rail_stall() {
	local reader stall

	nfs_mount "$3" nconnect=4 "$SERVER:/export-tmpfs"
	run_data 500 read-4k-qd1 >/dev/null
	wait_for 60 spread_is 2 2
	run_data 8000 read-4k-qd1 >/tmp/result &
	reader=$!
	sleep 2.5
	lose_rail "$2" "$4"
	kill -0 $reader || fail "the reads ended before the rail was lost"
	wait $reader
	has_left_rail "$4" || fail "a connection stayed on the lost rail:"$'\n'"$(nfsrdmactl status)"
	restore_rail "$2" "$4"
	nfs_umount
	stall=$(jq '.jobs[0].read.lat_ns.max / 1e6 | round' /tmp/result)
	emit rail_cuts "$1" "\"version\": \"$3\", \"rail\": $4, \"fault\": \"$2\", \"stall_ms\": $stall"
}

# part_rails SETUP...
part_rails() {
	local setup how rail

	# The first rule loads modules, which under load can outlast the reads.
	fault_partition both 0
	for setup; do
		use_setup "$setup"
		on_server "head -c ${FILE_MIB}M /dev/zero >/export-tmpfs/bench.data"
		both limit_rails $RAIL_RATE
		nfsrdmactl tune remote-addrs=none >/dev/null
		rail_rate "$setup" 1
		nfsrdmactl tune --reset >/dev/null
		[[ $LAB_SERVER != stock ]] || tune_both_rails
		rail_rate "$setup" 2
		heal_network
		for how in cut device server-device; do
			for rail in 0 1; do
				rail_stall "$setup" $how 3 $rail
				rail_stall "$setup" $how 4.2 $rail
			done
		done
	done
}
