# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starts, watches and stops the QEMU processes of one run. They work in
# $RUN/machine and use relative names, since a socket's path must be short.

# Lines that open a kernel's report of its own misbehaviour.
KERNEL_REPORT='^\[[ 0-9.]+\] +(BUG:|WARNING:|Oops|kernel BUG at|Kernel panic|general protection'
KERNEL_REPORT+='|INFO: task .* blocked|INFO: trying to register|rcu: INFO:|watchdog: BUG|UBSAN:'
KERNEL_REPORT+='|kmemleak: [0-9]+ new suspected|BUG [^ ]+ .*: |-+\[ cut here)'

# The watchdogs are slow, so that a busy host does not look like a stuck guest.
KERNEL_ARGUMENTS='loglevel=5 printk.devkmsg=on oops=panic sysrq_always_enabled'
KERNEL_ARGUMENTS+=' nokaslr mitigations=off cryptomgr.notests no_timer_check tsc=reliable'
KERNEL_ARGUMENTS+=' watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120 rcupdate.rcu_expedited=1'
KERNEL_ARGUMENTS+=' net.ifnames=0 apparmor=0 audit=0 log_buf_len=4M random.trust_cpu=on'

declare -A OPTION KERNEL ROOT INITRD GUEST_PID=()
ROLES=(client)

# An emulated guest reads the host's TSC, and on a busy host would measure its
# rate wrongly. On x86, BogoMIPS are twice that rate in MHz.
tsc_argument() {
	[[ -n ${OPTION[icount]} || ${LAB_ACCEL-} == icount || $HOSTTYPE != x86_64 ]] ||
		awk '$1 == "bogomips" { printf "tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo
}

# QEMU 7.2 can leave junk in EFLAGS after cmpxchg16b. The slab allocator uses that
# instruction, and an interrupt just then is a double fault. Linux does without it if
# the CPU lacks it, but in more instructions, so guests that count those keep it.
x86_cpu() {
	if [[ -n ${OPTION[icount]} || ${LAB_ACCEL-} == icount ]]; then
		echo qemu64,+rdrand
	else
		echo qemu64,+rdrand,-cx16
	fi
}

# guest_exec client|server
guest_exec() {
	local role=$1 number=2 listen=off no_wait='' slab='' bounce='' rail qemu
	local machine=(qemu-system-x86_64 -M "q35,sata=off,smbus=off" -cpu "$(x86_cpu)") console=ttyS0

	if is_arm64 "${KERNEL[$role]}"; then
		machine=(qemu-system-aarch64 -M virt -cpu cortex-a57) console=ttyAMA0
	fi
	[[ $role == client ]] || number=1 listen=on no_wait=,wait=off
	[[ ${OPTION[slab]} == default ]] || slab='init_on_alloc=0 slub_debug=P'
	# For the adapter profile "bounce". No other device of a guest uses the DMA API.
	[[ ${OPTION[memory]} -lt 1024 || -n ${OPTION[icount]} ]] || bounce=swiotlb=force
	qemu=(-nodefaults -no-user-config -display none -m "${OPTION[memory]}"
		-kernel "${KERNEL[$role]}/image" -initrd "${INITRD[$role]}/initrd"
		-append "console=$console $KERNEL_ARGUMENTS $(tsc_argument) $slab $bounce ${LAB_KERNEL_ARGUMENTS-} LAB_ROLE=$role LAB_SHARES=$(shares_type "$role")"
		-serial chardev:console
		-chardev "stdio,id=console,mux=on,signal=off,logfile=../$role.log"
		-drive "file=${ROOT[$role]//,/,,}/root.img,format=raw,if=virtio,snapshot=on"
		-drive "file=payload.img,format=raw,if=virtio,snapshot=on")
	mapfile -t -O ${#qemu[@]} qemu < <(shares_arguments "$role")
	[[ $role == server ]] || qemu+=(-no-reboot)
	[[ $role == client && -z ${OPTION[icount]} ]] ||
		qemu+=(-drive "file=export.img,format=raw,if=virtio,cache=unsafe")

	if [[ -n ${OPTION[icount]} ]]; then
		qemu+=(-accel tcg -icount "shift=0,sleep=off")
	else
		if [[ ${LAB_ACCEL-} == icount ]]; then
			qemu+=(-accel tcg -icount shift=0)
		else
			qemu+=(-accel "${LAB_ACCEL:-tcg}" -smp "${OPTION[cpus]}")
		fi
		qemu+=(-device virtio-serial-pci
			-chardev "socket,id=calls,path=calls,server=$listen$no_wait"
			-device "virtserialport,chardev=calls,nr=1")
		for ((rail = 0; rail < OPTION[rails]; rail++)); do
			qemu+=(-netdev "stream,id=rail$rail,server=$listen,addr.type=unix,addr.path=rail$rail"
				-device "virtio-net-pci,netdev=rail$rail,mac=52:54:00:00:0$rail:0$number,romfile=,rx_queue_size=1024")
		done
	fi
	cd "$RUN/machine" || return
	TMPDIR=$PWD exec setpriv --pdeathsig KILL "${machine[@]}" "${qemu[@]}"
}

guest_alive() {
	kill -0 "${GUEST_PID[$1]}" 2>/dev/null
}

guest_start() {
	mkfifo "$RUN/machine/$1.keys"
	: >"$RUN/$1.log"
	shares_start "$1"
	guest_exec "$1" <>"$RUN/machine/$1.keys" >/dev/null &
	GUEST_PID[$1]=$!
}

guests_start_server() {
	[[ -z ${OPTION[icount]} ]] || return 0
	ROLES+=(server)
	guest_start server
	until [[ -S $RUN/machine/calls && -S $RUN/machine/rail$((OPTION[rails] - 1)) ]]; do
		guest_alive server || die "QEMU did not start"
		sleep 0.05
	done
}

# Has each kernel list its blocked tasks and what its CPUs are doing. C-a b is
# QEMU's key for a serial break, which makes the next byte a SysRq.
guests_dump() {
	local key role

	for key in w l; do
		for role in "${ROLES[@]}"; do
			printf '\001b%s' $key 1<>"$RUN/machine/$role.keys"
		done
		sleep 2
	done
}

# Returns when the run is over. If that is bad news, it says why, in $RUN/stopped too.
guests_watch() {
	local began=$SECONDS boot_limit=${LAB_BOOT_TIMEOUT:-900} reason

	while guest_alive client; do
		if grep -aq 'end Kernel panic' "$RUN"/*.log; then
			reason="a kernel panicked"
		elif grep -aq '^lab: set-up failed' "$RUN"/*.log; then
			reason="a guest could not be set up"
		elif ! guest_alive "${ROLES[-1]}"; then
			reason="the ${ROLES[-1]} stopped"
		elif ((SECONDS - began > boot_limit)) && [[ ! -e $RUN/share/both-ready ]]; then
			reason="the guests were not up after $boot_limit s"
			guests_dump
		elif ((SECONDS - began > OPTION[timeout])); then
			reason="the time limit of ${OPTION[timeout]} s passed"
			guests_dump
		else
			sleep 0.5
			continue
		fi
		say "$reason"
		echo "$reason" >"$RUN/stopped"
		return
	done
}

guests_run() {
	local tails=()

	say "booting: ${OPTION[client]} client on ${OPTION[kernel]}," \
		"${OPTION[server]} server on ${OPTION[server-kernel]}," \
		"${OPTION[provider]}${OPTION[adapter]:+, adapter ${OPTION[adapter]}}"
	touch "$RUN"/share/std{out,err}
	guests_start_server
	guest_start client
	tail -c +1 -s 0.2 -f --pid "${GUEST_PID[client]}" "$RUN/share/stdout" &
	tails+=($!)
	tail -c +1 -s 0.2 -f --pid "${GUEST_PID[client]}" "$RUN/share/stderr" >&2 &
	tails+=($!)
	guests_watch
	guests_stop
	wait "${tails[@]}" || true
}

guests_shell() {
	say "leave with 'exit', or with C-a x if the guest is stuck"
	guests_start_server
	shares_start client
	(guest_exec client)
	guests_stop
}

guests_stop() {
	local pids=("${GUEST_PID[@]}" "${VIRTIOFSD_PIDS[@]}")

	((${#pids[@]})) || return 0
	{
		kill -KILL "${pids[@]}" || true
		wait "${pids[@]}" || true
	} 2>/dev/null
	GUEST_PID=() VIRTIOFSD_PIDS=()
}
