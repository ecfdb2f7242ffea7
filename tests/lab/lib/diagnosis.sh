# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running doctor, probe and explain, and looking into what they report.

# diagnose STATUS COMMAND...
# Runs COMMAND with --json, checks its status, and keeps its output in REPORT.
diagnose() {
	local status=0

	REPORT=$("${@:2}" --json) || status=$?
	echo "$REPORT"
	assert_eq $status "$1" "the status of '${*:2}'"
}

# assert_report FILTER EXPECTED
assert_report() {
	assert_eq "$(jq -r "$1" <<<"$REPORT")" "$2" "$1"
}

# assert_first SEVERITY CAUSE
assert_first() {
	assert_report '.findings[0] | "\(.severity) \(.cause)"' "$1 $2"
	assert_report '.findings[0] | [.summary, .evidence[0], .fix] | map(length > 0) | all' true
}

assert_no_warning() {
	assert_report '[.findings[] | select(.severity != "info") | .cause] | join(" ")' ''
}

# doctor_names SEVERITY CAUSE [HOST]
doctor_names() {
	diagnose "$([[ $1 == error ]] && echo 1 || echo 0)" nfsrdmactl doctor "${@:3}"
	assert_first "$1" "$2"
}

# drop_input NFT-MATCH...
# Drops what arrives on this guest's eth0 and matches, until heal_network.
drop_input() {
	nft -f - <<-EOF
		add table inet diagnosis
		add chain inet diagnosis in { type filter hook input priority 0; }
		add rule inet diagnosis in iifname eth0 $* drop
	EOF
}

# port_down RAIL
# Soft-RoCE makes no connection once its link has been down, so the device is
# made anew when the scenario ends.
port_down() {
	defer lab-rdma add "$1"
	defer lab-rdma delete "$1"
	defer ip link set "eth$1" up
	ip link set "eth$1" down
}
