# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Our client against a server that checks every call, and mistreats some.

lab quick
lab full --kernel 6.1
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 600 bad-replies bad_replies
scenario credits credits
scenario fenced-after-reply fenced_after_reply
scenario --full --timeout 400 private-data private_data
scenario --full backchannel backchannel
scenario --full --reload deadly-call deadly_call
scenario other-servers other_servers
scenario --full --timeout 900 bad-replies-repeated bad_replies_repeated

lab full
lab full --kernel debug
scenario --reload keepalive-refused keepalive_refused
scenario deadly-reply-among-others deadly_reply_among_others

# The control: stock gives the peer nothing to complain of either.
lab full --client stock
scenario control-credits credits
scenario control-other-servers other_servers
scenario control-fence fenced_after_reply

SIZE=60001

begin() {
	make_data /tmp/source 1
	truncate -s $SIZE /tmp/source
	cp /tmp/source "$SCRATCH/source"
	server cp "$SCRATCH/source" /export/file
	peer_start
}

end() {
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
	nfs_umount
}

read_file() {
	dd if=/mnt/file of=/tmp/back bs=64k count=1 iflag=direct status=none
}

write_file() {
	dd if=/tmp/source of=/mnt/written bs=64k oflag=direct conv=notrunc status=none
}

# Each directory is listed once, so the cache cannot answer.
make_directories() {
	on_server "cd /export && mkdir $* && for d in $*; do
		seq -f \$d/%0100g 60 | xargs touch; done"
}

list_directory() {
	find "/mnt/$1" -mindepth 1 -printf '%f\n' | sort | cmp - <(seq -f %0100g 60)
}

# Prints what a fault that is committed once must lead to.
outcome_of() {
	case $1 in
	empty-message | runt | fixed-words-only | rdma-done | unknown-xid | duplicate-reply | reverse-call-* | \
		data-inline | write-underclaimed | chunk-at-offered-length | other-handles | empty-chunks-not-offered) echo data ;;
	oversized-send | invalidate-* | write-beyond-chunk | read-from-write-chunk) echo resend ;;
	failed-read-keeps-chunk) echo 'Permission denied' ;;
	*) echo 'Input/output error' ;;
	esac
}

# attempt FAULT
attempt() {
	case $1 in
	reply-overclaimed | reply-length-wraps | reply-chunk-*) list_directory "$1" ;;
	*) read_file && cmp /tmp/back /tmp/source ;;
	esac
}

# A wrong reply fails its own call, and only one that the adapter refuses costs the connection.
suffer() {
	local outcome

	outcome=$(outcome_of "$1")
	peer_tell forget
	peer_tell fault "$1"
	case $outcome in
	data | resend) attempt "$1" || fail "wrong data or an error after the fault $1" ;;
	*) assert_match "$1: $(attempt "$1" 2>&1 || :)" "$outcome" ;;
	esac
	assert_eq "$(peer_saw faults)" 1 "the number of times that $1 was committed"
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs after $1"
	[[ $outcome == resend ]] || assert_eq "$(peer_saw connections)" 0 "the number of reconnects after $1"
}

bad_replies_repeated() {
	local fault

	begin
	peer_mount
	peer_tell repeat 1
	for fault in $(nfsrdma-peer list | sed -n 's/^faults //p'); do
		[[ $(outcome_of "$fault") == resend ]] || continue
		# Soft-RoCE reports no access error to its victim, so these look like a hang-up.
		[[ $LAB_PROVIDER == siw || $fault != *-chunk ]] || continue
		peer_tell forget
		peer_tell fault "$fault"
		assert_match "$fault: $(read_file 2>&1 || :)" 'Input/output error'
		assert_le "$(peer_saw faults)" 3 "the number of times that $fault was committed"
	done
	peer_tell fault
	attempt none
	end
}

# Only the READ has a Write chunk, so only it gets a reply that ends the connection.
deadly_reply_among_others() {
	local name writers=()

	begin
	peer_mount
	peer_tell pace 20
	for name in a b c; do
		dd if=/tmp/source "of=/mnt/$name" bs=2k oflag=direct status=none &
		writers+=($!)
	done
	peer_tell repeat 1
	peer_tell fault oversized-send
	assert_match "$(read_file 2>&1 || :)" 'Input/output error'
	for name in "${writers[@]}"; do
		wait "$name"
	done
	peer_tell fault
	cmp /mnt/b /tmp/source
	end
}

other_servers() {
	begin
	make_directories listed
	peer_mount
	peer_tell pad 1
	dd if=/mnt/file bs=$SIZE count=1 iflag=direct status=none | cmp - /tmp/source
	peer_tell pad 0
	peer_tell fault chunk-at-offered-length
	attempt chunk-at-offered-length
	peer_tell fault other-handles
	attempt other-handles
	peer_tell fault failed-read-keeps-chunk
	assert_match "$(read_file 2>&1 || :)" 'Permission denied'
	assert_eq "$(peer_saw connections)" 1 "the number of connections"

	# Stock posts 4 KiB for a reply, which this one would overflow.
	if [[ $LAB_CLIENT == nfsrdma ]]; then
		peer_tell private-data
		peer_tell reply-inline 1
		peer_tell disconnect
		list_directory listed
		assert_eq "$(peer_saw connections)" 2 "the number of connections"
		peer_tell forget
		dd if=/mnt/file bs=5 count=1 iflag=direct status=none | cmp -n 5 - /tmp/source
		assert_eq "$(peer_saw chunked_calls)" 1 "the number of small READs with a chunk"
	fi
	end
}

keepalives_have_stopped() {
	ask_server
	sleep 1
	json_holds '.connections[0].quirks | index("no-keepalive")' nfsrdmactl status --json
}

keepalive_refused() {
	begin
	nfsrdmactl tune keepalive=300ms
	peer_tell refuse-keepalives 1
	peer_mount
	wait_for 30 keepalives_have_stopped
	sleep 2
	attempt none
	assert_eq "$(peer_saw connections)" 2 "the number of connections"
	end
}

bad_replies() {
	local fault

	begin
	make_directories reply-{overclaimed,length-wraps,chunk-missing,chunk-empty}
	neighbour_start
	peer_mount
	for fault in $(nfsrdma-peer list | sed -n 's/^faults //p'); do
		suffer "$fault"
	done
	read_file
	cmp /tmp/back /tmp/source
	assert_match "$(kernel_log)" "^nfsrdma: $CLIENT:2050 .*: protocol-error: "
	end
	neighbour_check
}

# most_in_flight GRANT CALLS
most_in_flight() {
	peer_tell grant "$1"
	read_file
	peer_tell forget
	peer_tell delay 50
	fio --name=burst --filename=/mnt/burst --thread --clocksource=clock_gettime --direct=1 \
		--ioengine=libaio --rw=read --bs=512 --size=$(($2 * 512)) --iodepth="$2" \
		--iodepth_batch="$2" >/dev/null
	peer_tell delay 0
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
	peer_saw most_outstanding
}

credits() {
	local most

	begin
	server truncate -s 1M /export/burst
	peer_mount
	most=$(most_in_flight 8 32)
	assert_le "$most" 8 "the most calls in flight under a grant of 8"
	assert_ge "$most" 3 "the most calls in flight under a grant of 8"
	most=$(most_in_flight 2 16)
	assert_le "$most" 2 "the most calls in flight under a grant of 2"
	most=$(most_in_flight 0 8)
	assert_le "$most" 2 "the most calls in flight under a grant of 0"
	most=$(most_in_flight 4294967295 150)
	assert_ge "$most" 9 "the most calls in flight under a huge grant"
	assert_le "$most" "$(peer_saw credits_asked)" "the most calls in flight under a huge grant"
	end
}

fenced_after_reply() {
	local invalidate action

	begin
	peer_mount
	for invalidate in 0 1; do
		peer_tell invalidate $invalidate
		for action in read_file write_file; do
			$action
			assert_eq "$(peer_ask probe-fence)" fenced "the memory of $action"
		done
	done
	end
}

# has_hung_up COUNT
has_hung_up() {
	(($(peer_saw chunked_calls) >= $1))
}

# The pauses double from 500 ms, less up to a quarter. Only three tries are logged.
deadly_call() {
	local began reader

	begin
	peer_mount
	peer_tell forget
	peer_tell hang-up 1
	began=$(now_ms)
	read_file &
	reader=$!
	wait_for 120 has_hung_up 7
	assert_ge $(($(now_ms) - began)) 11000 "the time in ms that seven tries took"
	history_names dies-on-first-rpc
	assert_le "$(kernel_log | grep -c '^nfsrdma: ')" 6 "the number of log lines"
	peer_tell hang-up 0
	wait $reader
	cmp /tmp/back /tmp/source
	end
}

# The thresholds change at each reconnect. The peer holds every Send to them.
private_data() {
	local case size

	begin
	peer_mount
	for case in :1024 f6ab0e1801010f0f:16384 f6ab0e1802010f0f:1024 0102f6ab0e1801010707:8192 \
		f6ab0e1801:1024 f6ab0e1801fe0300:1024 f6ab0e1801000003:4096 f6ab0e180101ffff:20480; do
		peer_tell private-data "${case%:*}"
		peer_tell disconnect
		peer_tell forget
		for size in 501 3002 7003 15001 $SIZE; do
			dd if=/tmp/source of=/mnt/sizes bs="$size" count=1 oflag=direct status=none
			dd if=/mnt/sizes bs="$size" count=1 iflag=direct status=none | cmp -n "$size" - /tmp/source
		done
		assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
		assert_le "$(peer_saw longest_send)" "${case#*:}" "the longest Send after '${case%:*}'"
		assert_ge "$(peer_saw longest_send)" $((${case#*:} / 2)) "the longest Send after '${case%:*}'"
	done
	end
}

backchannel() {
	local round

	begin
	nfs_mount 4.1 '' "$CLIENT:/export"
	for round in 1 2 3 4 5; do
		assert_eq "$(peer_ask call-back 0)" reply "the answer to reverse call $round"
		assert_eq "$(peer_ask call-back 1)" ERR_CHUNK "the answer to a reverse call with a chunk"
	done
	mkdir /mnt/still-works
	assert_eq "$(peer_saw connections)" 1 "the number of connections"
	end
}
