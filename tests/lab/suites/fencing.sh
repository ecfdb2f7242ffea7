# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A direct READ or WRITE that times out or is killed gives its memory back for
# good, though the stalled server takes the call up later.

lab quick
lab full --kernel debug
lab full --kernel debug --provider siw
lab full --client stock --server stock
scenario --reload read timed_out read
scenario --full --reload write timed_out write
scenario --full --timeout 400 --reload read-killed killed read
scenario --full --timeout 400 --reload write-killed killed write

lab full
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --reload read-physical physical

# nfsd's only thread waits for the frozen export, so calls queue behind it.
stall_server() {
	on_server 'rpc.nfsd 1 && fsfreeze --freeze /export'
	defer on_server 'fsfreeze --unfreeze /export 2>/dev/null || true'
	touch /mnt-other/stall &
	STALLED=$!
	wait_for 30 on_server "grep -q sb_start_write\\\\\\|percpu_rwsem /proc/\$(pgrep -x nfsd)/stack"
}

# start_victim read|write MOUNT-OPTIONS
# Returns with the server stalled and the victim's I/O let go.
start_victim() {
	on_server 'head -c 1M /dev/zero | tr "\0" S >/export/fenced'
	nfs_mount 4.2 '' "$SERVER:/export" /mnt-other
	nfs_mount 3 "$2,nolock"
	mkfifo /tmp/fence.{in,out}.$$
	python3 /src/tests/lab/programs/reuse_buffer.py "$1" /mnt/fenced \
		</tmp/fence.in.$$ >/tmp/fence.out.$$ &
	VICTIM=$!
	exec 7>/tmp/fence.in.$$ 8</tmp/fence.out.$$
	expect_line ready

	stall_server
	SENDS=$(xprt_stat sends)
	echo >&7
}

# timed_out read|write
timed_out() {
	start_victim "$1" soft,timeo=20,retrans=0
	expect_line reused
	on_server 'fsfreeze --unfreeze /export'
	wait $STALLED
	if [[ $1 == read && $LAB_SERVER != stock && -z ${PHYSICAL-} ]]; then
		await_remote_access
	fi
	write_and_verify 2 /mnt-other

	echo >&7
	expect_line intact
	wait $VICTIM
	assert_eq "$(on_server 'tr -cd R </export/fenced | wc -c')" 0 "the reused bytes on the server"
}

has_sent() {
	(($(xprt_stat sends) > SENDS))
}

has_all_replies() {
	(($(xprt_stat recvs) == $(xprt_stat sends)))
}

# killed read|write
# The call outlives its process, whose freed pages are the first to be used again.
killed() {
	local left=S

	[[ $1 == read ]] || left=W
	start_victim "$1" hard
	wait_for 60 has_sent
	kill -KILL $VICTIM
	assert_status 137 wait $VICTIM
	head -c 32M /dev/zero | tr '\0' R >/tmp/reused
	assert_fails has_all_replies

	on_server 'fsfreeze --unfreeze /export'
	wait $STALLED
	wait_for 60 has_all_replies
	write_and_verify 2 /mnt-other
	assert_eq "$(tr -d R </tmp/reused | wc -c)" 0 "the number of bytes that landed in reused memory"
	assert_eq "$(on_server "tr -cd $left </export/fenced | wc -c")" $((1 << 20)) \
		"the number of right bytes on the server"
}

# siw does not pass on why its peer ended a connection, so there only the client knows.
await_remote_access() {
	if [[ $LAB_PROVIDER == siw ]]; then
		wait_for 30 history_names remote-access
		server wait_for 30 history_names peer-closed
	else
		server wait_for 30 history_names remote-access
	fi
}

expect_line() {
	local line

	read -r -t 90 -u 8 line
	assert_eq "$line" "$1"
}

# No key can be withdrawn, so the client must disconnect instead.
physical() {
	nfsrdmactl tune memreg=physical allow-unsafe=yes
	PHYSICAL=yes timed_out read
	assert_match "$(kernel_log)" 'admin: closed to take back the memory'
}
