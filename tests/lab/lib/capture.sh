# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packets on the first rail: captured in the client, decoded on the host.

# record NAME COMMAND...
# Captures the RDMA packets that pass while COMMAND runs.
record() {
	local tcpdump

	: >/tmp/tcpdump.log
	tcpdump -i eth0 -n -B 65536 --immediate-mode -Z root -w "/tmp/$1.pcap" udp port 4791 \
		2>/tmp/tcpdump.log &
	tcpdump=$!
	wait_for 60 grep -q listening /tmp/tcpdump.log
	"${@:2}"
	wait_for 60 is_idle $tcpdump
	kill -INT $tcpdump
	wait $tcpdump
	assert_match "$(</tmp/tcpdump.log)" '^0 packets dropped by kernel'
	mv "/tmp/$1.pcap" "$SCRATCH"
	echo "$CLIENT $SERVER" >"$SCRATCH/addresses"
}

is_idle() {
	[[ $(ps -o state= -p "$1") == S ]]
}

# fields NAME FILTER FIELD...
# On the host. In FILTER, CLIENT and SERVER stand for the guests' addresses.
fields() {
	local near far filter=$2 names=("${@:3}")

	read -r near far <"$SCRATCH/addresses"
	filter=${filter//CLIENT/$near}
	tshark -n -r "$SCRATCH/$1.pcap" -Y "${filter//SERVER/$far}" -T fields -E separator=/s \
		"${names[@]/#/-e}" 2>/dev/null
}
