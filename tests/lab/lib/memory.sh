# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What connections cost, as the guest's page allocator sees it: the driver's
# queues are included, and the transport's own account is not consulted.

# Pages on the CPUs' own lists are free too, though MemFree leaves them out.
used_kib() {
	echo 3 >/proc/sys/vm/drop_caches
	awk '$1 == "MemTotal:" { used += $2 } $1 == "MemFree:" { used -= $2 }
		$1 == "count:" { used -= 4 * $2 } END { print used }' /proc/{meminfo,zoneinfo}
}

# mount_connections COUNT HOST-NUMBER...
# Mounts each of the server's added addresses with COUNT connections, and sends
# small calls, one at a time, until all of them are up.
mount_connections() {
	local host i

	for host in "${@:2}"; do
		nfs_mount 3 "nolock,noac,nconnect=$1,mounthost=$SERVER" \
			"${SERVER%.*}.$host:/export-tmpfs" "/mnt-$host"
		for ((i = 0; i < $1; i++)); do
			[[ -d /mnt-$host ]]
		done
		assert_eq "$(xprt_stat connect_count "/mnt-$host")" "$1" "the number of connections made"
	done
}

# connection_kib
# Prints what a connection that was never loaded costs the client and the server.
# The first mount pays for what all of them share.
connection_kib() {
	local here there

	add_server_addresses {101..103}
	mount_connections 8 101
	here=$(used_kib) there=$(server used_kib)
	mount_connections 16 102 103
	echo $((($(used_kib) - here) / 32)) $((($(server used_kib) - there) / 32))
}
