# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Listed paths to a server that is not nfsrdma, which the client has to check.

lab full --rails 2 --server stock
lab full --rails 2 --server stock --kernel debug
for version in 3 4.0 4.2; do
	scenario --timeout 400 --reload not-exported-v$version refused_rail $version
done
for version in 3 4.2; do
	scenario --timeout 400 --reload read-only-v$version refused_rail $version '*(ro)'
	scenario --timeout 400 --reload second-export-v$version second_export $version
	scenario --timeout 400 --reload other-server-v$version other_server $version
done
scenario --timeout 400 --reload squashed refused_rail 3 '*(rw,root_squash)'
scenario --timeout 400 --reload busy-root busy_root
scenario --timeout 400 --reload scale-out scale_out
scenario --timeout 400 --reload rename-waits-v3 rename_waits 3
scenario --timeout 400 --reload rename-waits-v4.0 rename_waits 4.0
scenario --timeout 400 --reload soft-rename-fails soft_rename_fails
scenario --timeout 400 --reload frozen-export frozen_export
scenario --timeout 400 --reload rail-given-up rail_given_up

# refused_rail VERSION [OTHER-CLIENTS]
refused_rail() {
	export_to "$CLIENT(rw)" "${@:2}"
	mount_listed_rails "$1"
	start_io
	wait_for 60 paths_are "$SERVER up 4, $SERVER2 skipped 0"
	assert_skipped_as not-exported
	doctor_names warning not-exported
	await_io

	# The first address keeps its entries, since nfsd may fail a call whose entry goes.
	export_to "$CLIENT(rw)" "$CLIENT2(rw)" "${@:2}"
	wait_for 120 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
}

# The second rail already carries another mount of this server.
second_export() {
	export_to "$CLIENT(rw)"
	tune_both_rails
	nfs_mount "$1" nconnect=4 "$SERVER:/export-tmpfs" /mnt-other
	write_and_verify 4 /mnt-other
	wait_for 60 spread_is 2 2
	nfs_mount "$1" nconnect=4
	start_io
	wait_for 60 paths_are "$SERVER up 4, $SERVER2 skipped 0"
	assert_skipped_as not-exported
	finish_io
}

# An nfsd in the client, which exports another directory under the same path and fsid.
start_twin() {
	mkdir -p /export
	mount -t tmpfs none /export
	defer stop_twin
	mount -t nfsd none /proc/fs/nfsd
	exportfs -o rw,insecure,no_root_squash,fsid=1 '*:/export'
	rpc.mountd --no-nfs-version 3
	rpc.nfsd 2
}

stop_twin() {
	unmount_all
	rpc.nfsd 0
	pkill -x rpc.mountd
	exportfs -ua
	umount /export /proc/fs/nfsd
}

# The mistyped address leads to another nfsd, where the export has the same file handle.
other_server() {
	start_twin
	NFSD=127.0.0.1 peer_start
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$CLIENT"
	nfs_mount "$1" nconnect=4
	start_io
	wait_for 60 paths_are "$SERVER up 4, $CLIENT skipped 0"
	assert_skipped_as wrong-server
	finish_io
	assert_ge "$(peer_saw calls)" 3 "the number of calls of the check"
	assert_eq "$(peer_saw chunked_calls) $(ls -A /export)" '0 ' "the I/O that the other server got"
	# The peer serves one connection at a time, so a check may cut doctor's probe short.
	# shellcheck disable=SC2034 # for assert_report
	REPORT=$(nfsrdmactl doctor --json || :)
	assert_report '.findings | any(.cause == "wrong-server" and .severity != "info")' true
}

busy_root() {
	on_server "setsid sh -c 'while mkdir /export/busy && rmdir /export/busy; do sleep 0.05; done' \
		</dev/null >/dev/null 2>&1 & echo \$! >/tmp/busy"
	# shellcheck disable=SC2016 # the server expands it
	defer on_server 'kill $(</tmp/busy)'
	mount_listed_rails 3
	start_io
	wait_for 60 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
	assert_fails history_names wrong-server
}

# The peer is another node that serves the same file system.
scale_out() {
	peer_start
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$CLIENT"
	nfs_mount 3 nconnect=2
	start_io
	wait_for 60 paths_are "$SERVER up 1, $CLIENT up 1"
	await_io
	finish_io
	assert_ge "$(peer_saw chunked_calls)" 1 "the number of READs and WRITEs that the other node got"
	assert_eq "$(peer_saw violations)" 0
}

start_waiting_rename() {
	tune_both_rails
	lose_reply_to_rename "$1"
	wait_for 60 json_holds '.connections[0].last_error.cause == "call-in-doubt"' nfsrdmactl status --json
	assert_match "$(kernel_log)" "call-in-doubt: a RENAME from $CLIENT may have run; it waits"
	assert_match "$(nfsrdmactl doctor --json || :)" '"call-in-doubt"'
	timeout -s KILL 60 stat -f /mnt >/dev/null
	kill -0 "$RENAME" || fail "the RENAME has not waited for its rail"
}

rename_waits() {
	start_waiting_rename "$1"
	restore_rail cut 0
	wait "$RENAME"
	assert_rename_was_cached
}

soft_rename_fails() {
	start_waiting_rename 4.0,soft,timeo=100,retrans=1
	wait_for 90 eval "! kill -0 $RENAME 2>/dev/null"
	assert_fails wait "$RENAME"
}

frozen_export() {
	freeze_export
	mount_listed_rails 3
	ls /mnt{,,,} >/dev/null
	wait_for 60 json_holds '.connections[0].paths | map(.state) == ["up", "up"]' nfsrdmactl status --json
}

rail_given_up() {
	start_waiting_rename 3
	nfsrdmactl tune --peer "$SERVER" local-addrs=eth1
	assert_fails wait "$RENAME"
	assert_match "$(only_connection last_error.detail)" 'sent again and could run twice'
}
