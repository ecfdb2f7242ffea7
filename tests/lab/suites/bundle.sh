# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The support archive.

lab full
scenario --full contents contents
scenario --full masked masked
scenario --full unprivileged unprivileged

ARCHIVE=/tmp/bundle/ticket.tar.gz
PARTS=/tmp/bundle/nfsrdma-bundle

# A mount by name, a host with a name of its own, and secrets where a bundle looks.
stage_host() {
	rm -rf /tmp/bundle
	mkdir -m 777 /tmp/bundle
	defer hostname "$(hostname)"
	hostname node17
	defer sed -i /filer9/d /etc/hosts /etc/fstab
	echo "$SERVER filer9.corp.example" >>/etc/hosts
	echo '//filer9/share /share cifs pass=hunter2 0 0' >>/etc/fstab
	mkdir -p /etc/nfsrdma.conf.d
	defer rm "/etc/nfsrdma.conf.d/$SERVER.conf"
	printf '%s\n' '# hunter2' "[client $SERVER6]" 'credits = 32' >"/etc/nfsrdma.conf.d/$SERVER.conf"
	echo "rdma0: access to rkey 0x5ec2e7 from $SERVER refused" >/dev/kmsg
	nfs_mount 4.2 '' filer9.corp.example:/export
}

everything() {
	tar -tzf $ARCHIVE
	tar -xzOf $ARCHIVE
}

contents() {
	local before

	stage_host
	nfsrdmactl bundle $ARCHIVE
	assert_eq "$(stat -c %a $ARCHIVE)" 600 "the archive's mode"
	tar -xzf $ARCHIVE -C /tmp/bundle
	assert_match "$(<$PARTS/versions.txt)" '^nfsrdma_core '
	assert_match "$(<"$PARTS/config/etc/nfsrdma.conf.d/$SERVER.conf")" 'credits = 32'
	assert_json '.connections | length == 1' cat $PARTS/status.json
	assert_json '.events' cat $PARTS/history.json
	assert_match "$(<$PARTS/doctor.txt)" "$SERVER"
	assert_match "$(<$PARTS/devices.txt)" rdma0
	assert_match "$(<$PARTS/adapter-counters.txt)" '^rdma0/1 sent_pkts [1-9]'
	assert_match "$(<$PARTS/mountstats.txt)" '^device filer9'
	assert_match "$(<$PARTS/kernel.log)" "rkey \[removed\] from $SERVER"
	assert_no_match "$(everything)" 'hunter2|5ec2e7'

	before=$(cksum $ARCHIVE)
	assert_refused 2 'exists' nfsrdmactl bundle $ARCHIVE
	assert_eq "$(cksum $ARCHIVE)" "$before"
}

masked() {
	local stand_in link_local

	stage_host
	nfsrdmactl bundle --mask $ARCHIVE
	link_local=$(ip -j -6 address show eth0 scope link | jq -er '[.[0].addr_info[].local // empty][0]')
	assert_no_match "$(everything)" \
		"${SERVER//./\\.}|${CLIENT//./\\.}|$SERVER6|$CLIENT6|$link_local|$(</sys/class/net/eth0/address)|node17|filer9|corp\.example"
	tar -xzf $ARCHIVE -C /tmp/bundle
	stand_in=$(sed -n 's/.*rkey .* from \(.*\) refused/\1/p' $PARTS/kernel.log | tail -1)
	assert_match "$stand_in" '^240\.'
	assert_json ".connections | tostring | contains(\"$stand_in\")" cat $PARTS/status.json
	assert_match "$(<"$PARTS/config/etc/nfsrdma.conf.d/$stand_in.conf")" 'client 3fff:'
	assert_match "$(<$PARTS/mountstats.txt)" '^device host-[0-9]+\.domain-1:/export'
}

unprivileged() {
	stage_host
	chmod 600 "/etc/nfsrdma.conf.d/$SERVER.conf"
	cd /tmp/bundle || return
	assert_json 'any(.missing[]; .reason | test("Permission denied"))' as_nobody nfsrdmactl bundle --json
	tar -xzf nfsrdma-bundle-*.tar.gz
	assert_match "$(<$PARTS/missing.txt)" "$SERVER.conf: .*Permission denied"
	assert_match "$(<$PARTS/status.txt)" "$SERVER"
}
