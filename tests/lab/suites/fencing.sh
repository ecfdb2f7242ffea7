# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A call that times out or is killed gives its memory back for good, though a
# stalled server reaches for it later.

lab quick --cpus 2
lab full --kernel debug
lab full --kernel debug --provider siw
lab full --adapter no-local-invalidate
lab full --client stock --server stock
scenario --reload read late_reply
scenario write timed_out write_block
scenario --full read-timed-out timed_out read_block
scenario read-killed killed list_directory
scenario write-killed killed make_long_symlink

# The others need the peer, and a program's verbs do not work behind bounce buffers.
lab full --adapter bounce
scenario --reload read late_reply

lab full
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --reload read-physical physical

lab full
lab full --kernel debug
scenario unacknowledged unacknowledged

# nfsd's only thread waits for the frozen export, so calls queue behind it.
stall_server() {
	on_server 'rpc.nfsd 1'
	freeze_export
	touch /mnt-other/stall &
	STALLED=$!
	wait_for 30 on_server "grep -q sb_start_write\\\\\\|percpu_rwsem /proc/\$(pgrep -x nfsd)/stack"
}

# Whether the client may end the connection in place of invalidating a key.
may_disconnect() {
	[[ $LAB_CLIENT == stock || $LAB_ADAPTER == no-local-invalidate || -n ${PHYSICAL-} ]]
}

# nfsd answers a direct READ after the application has reused its buffer.
late_reply() {
	local victim

	on_server 'head -c 1M /dev/zero | tr "\0" S >/export/fenced'
	nfs_mount 4.2 '' "$SERVER:/export" /mnt-other
	nfs_mount 3 "soft,timeo=$(short_timeo),retrans=0,nolock"
	mkfifo /tmp/fence.{in,out}.$$
	python3 /src/tests/lab/programs/reuse_buffer.py /mnt/fenced </tmp/fence.in.$$ >/tmp/fence.out.$$ &
	victim=$!
	exec 7>/tmp/fence.in.$$ 8</tmp/fence.out.$$
	expect_line ready

	stall_server
	echo >&7
	expect_line reused
	thaw_export
	wait $STALLED
	[[ $LAB_SERVER == stock ]] || may_disconnect || await_remote_access
	write_and_verify 2 /mnt-other

	echo >&7
	expect_line intact
	wait $victim
}

# siw does not pass on why its peer ended a connection, so there only the client knows.
await_remote_access() {
	if [[ $LAB_PROVIDER == siw ]]; then
		wait_for 30 history_names remote-access
		# If siw is still sending when the client hangs up, it reports a fatal error first.
		server wait_for 30 history_names 'peer-closed|adapter-error'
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
	PHYSICAL=yes late_reply
	assert_match "$(kernel_log)" 'admin: closed to take back the memory'
}

# These four replace the shell, so that a signal reaches the task that waits.
# The last two make their calls in that task: a killed READ or WRITE just runs on.
read_block() {
	exec dd if=/mnt/file of=/dev/null bs=64k count=1 iflag=direct status=none
}

write_block() {
	exec dd if=/dev/zero of=/mnt/file bs=64k count=1 oflag=direct conv=notrunc status=none
}

list_directory() {
	exec ls "/mnt/directory$1"
}

make_long_symlink() {
	exec ln -s "$(printf %04090d 0)" "/mnt/link$1"
}

has_stalled_call() {
	(($(peer_saw chunked_calls)))
}

# stall ACTION ROUND
# The peer takes a call that has a chunk, and does not answer it.
stall() {
	peer_tell forget
	peer_tell stall 1
	"$@" &
	STALLED=$!
	wait_for 60 has_stalled_call
	peer_tell stall 0
}

# begin_with_peer ACTION MOUNT-OPTIONS
# The control: the peer does reach the memory of a call that is in progress.
begin_with_peer() {
	on_server 'cd /export && head -c 64k /dev/urandom >file && mkdir directory{1..3}'
	peer_start
	peer_mount "$2"
	stall "$1" 1
	assert_eq "$(peer_ask probe-fence)" open "the memory of a call in progress"
	wait "$STALLED" || : # the probe ends the connection, and a soft mount may not resend
}

# assert_fenced ACTION
assert_fenced() {
	local allowed=fenced

	! may_disconnect || allowed+='|disconnected'
	assert_match "$(peer_ask probe-fence)" "^($allowed)$"
	("$1" 3)
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
}

timed_out() {
	begin_with_peer "$1" "soft,timeo=$((2 * $(short_timeo))),retrans=0"
	stall "$1" 2
	assert_status 1 wait "$STALLED"
	assert_fenced "$1"
}

killed() {
	begin_with_peer "$1" hard
	stall "$1" 2
	kill -KILL "$STALLED"
	assert_status 137 wait "$STALLED"
	assert_fenced "$1"
}

# Soft-RoCE may run a registration again until it has retired, which would undo the
# server's invalidation. Only acknowledgements (opcode 17) are lost here, not the reply.
unacknowledged() {
	on_server 'head -c 64k /dev/zero >/export/fenced'
	nfs_mount 3 nolock,noacl
	exec 7</mnt/fenced
	dd bs=32k count=1 iflag=direct status=none <&7 >/dev/null
	nft -f - <<-EOF
		add table inet lab
		add chain inet lab in { type filter hook input priority 0; }
		add rule inet lab in udp dport 4791 @th,64,8 17 drop
	EOF
	dd bs=32k count=1 iflag=direct status=none <&7 >/dev/null &
	sleep 2
	kill -0 $! || fail "the READ returned while its registration could still be repeated"
	nft flush ruleset
	wait $!
	exec 7<&-
}
