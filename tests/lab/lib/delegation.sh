# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A delegation on /mnt, and its recall over the backchannel.

delegations_returned() {
	mount_stats | awk '$1 == "DELEGRETURN:" { print $2 }'
}

returned_more_than() {
	(($(delegations_returned) > $1))
}

# NFSv4.0 grants none until its callback path has been tried.
open_with_delegation() {
	local inode

	FILE=delegated.$RANDOM
	inode=$(on_server "echo before >/export/$FILE && stat -c %i /export/$FILE")
	exec 7<"/mnt/$FILE"
	on_server "grep -q 'DELEG .*:$inode ' /proc/locks"
}

# The file stays open, so only a recall makes the client return the delegation.
# The subshell closes it on failure too.
delegation_recall() (
	local returned

	wait_for 60 open_with_delegation
	returned=$(delegations_returned)
	on_server "timeout 30 sh -c 'echo after the recall >/export/$FILE'"
	wait_for 30 returned_more_than "$returned"
	exec 7<&-
	assert_eq "$(dd if="/mnt/$FILE" iflag=direct status=none)" 'after the recall'
)
