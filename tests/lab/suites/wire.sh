# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An independent decoder, Wireshark's, reads what the transport puts on the wire.

lab quick
lab full --kernel 6.1
lab full --client stock
lab full --server stock
scenario --then dissect dissects-cleanly record rdma chunked_traffic

# Traffic that needs Read, Write and Reply chunks.
chunked_traffic() {
	local version

	on_server 'cd /export && seq -f entry-%g 300 | xargs touch'
	for version in 3 4.2; do
		nfs_mount $version
		echo small >/mnt/small
		dd if=/dev/zero of=/mnt/large bs=200001 count=1 oflag=direct status=none
		dd if=/mnt/large of=/dev/null bs=200001 iflag=direct status=none
		assert_ge "$(find /mnt | wc -l)" 300
		assert_rdma_moved 400000
		nfs_umount
	done
}

packets() {
	tshark -2 -n -r "$SCRATCH/rdma.pcap" -Y "$1"
}

dissect() {
	local filter

	assert_eq "$(packets '_ws.malformed')" '' "the list of malformed packets"
	for filter in 'rpcordma.reads_count > 0' 'rpcordma.writes_count > 0' \
		'rpcordma.reply_count > 0' 'nfs.procedure_v3 == 7' 'nfs.opcode == 38'; do
		assert_ne "$(packets "$filter")" '' "the list of packets with $filter"
	done
}
