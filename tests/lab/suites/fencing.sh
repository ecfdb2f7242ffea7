# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A direct READ or WRITE that times out gives its memory back for good, though
# the stalled server takes the call up later.

lab quick
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --reload read timed_out read
scenario --full --reload write timed_out write
scenario --full --reload read-physical physical

# nfsd's only thread waits for the frozen export, so calls queue behind it.
stall_server() {
	on_server 'rpc.nfsd 1 && fsfreeze --freeze /export'
	defer on_server 'fsfreeze --unfreeze /export 2>/dev/null || true'
	touch /mnt-other/stall &
	STALLED=$!
	wait_for 30 on_server "grep -q sb_start_write\\\\\\|percpu_rwsem /proc/\$(pgrep -x nfsd)/stack"
}

# timed_out read|write
timed_out() {
	local victim

	on_server 'head -c 1M /dev/zero | tr "\0" S >/export/fenced'
	nfs_mount 4.2 '' "$SERVER:/export" /mnt-other
	nfs_mount 3 soft,timeo=20,retrans=0,nolock
	mkfifo /tmp/fence.{in,out}.$$
	python3 /src/tests/lab/programs/reuse_buffer.py "$1" /mnt/fenced \
		</tmp/fence.in.$$ >/tmp/fence.out.$$ &
	victim=$!
	exec 7>/tmp/fence.in.$$ 8</tmp/fence.out.$$
	expect_line ready

	stall_server
	echo >&7
	expect_line reused
	on_server 'fsfreeze --unfreeze /export'
	wait $STALLED
	if [[ $1 == read && -z ${PHYSICAL-} ]]; then
		await_remote_access
	fi
	write_and_verify 2 /mnt-other

	echo >&7
	expect_line intact
	wait $victim
	assert_eq "$(on_server 'tr -cd R </export/fenced | wc -c')" 0 "the reused bytes on the server"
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
