# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# explain as a command: its input, its exit status and its JSON.

lab quick host
scenario statuses statuses
scenario bad-input bad_input
scenario streams streams

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
SAMPLES=$TOP/tests/unit/diagnosis/samples

explain() {
	"$TOP/build/bin/nfsrdmactl" explain "$@"
}

statuses() {
	diagnose 1 explain "$SAMPLES/old-client-first-rpc.log"
	assert_first error dies-on-first-rpc
	assert_report '"\(.schema) \(.findings[1].cause)"' '1 unsafe-memreg'
	diagnose 0 explain - <"$SAMPLES/idle-closes.log"
	assert_first info idle
	diagnose 0 explain <<<'hello'
	assert_report '.findings | length' 0
	assert_match "$(explain /dev/null)" '^nothing recognised'

	diagnose 0 explain <<<$'nfsrdma: 192.0.2.1:2050: idle: \e]0;title\a\xff'
	assert_no_match "$(jq -r '.. | strings' <<<"$REPORT")" '[[:cntrl:]]'
}

bad_input() {
	assert_status 2 explain "$SCRATCH/absent"
	assert_status 2 explain "$SAMPLES"
	assert_status 2 explain - <(:)
	assert_status 2 explain <(gzip <"$SAMPLES/idle-closes.log")
}

# A line larger than the memory that explain is allowed, and then the evidence.
streams() {
	ulimit -d 8192
	diagnose 1 explain < <(
		head -c 12M /dev/zero | tr '\0' x
		echo
		cat "$SAMPLES/big-write-overflow.log"
	)
	assert_first error queue-overflow
}
