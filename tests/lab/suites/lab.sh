# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The lab and the runner notice what goes wrong.

lab quick host
scenario bad-options bad_options
scenario unfit-kernel-directory unfit_kernel_directory
scenario host-ignores-what-guests-defer guests_defer
scenario runner-resumes runner_resumes

lab full host
scenario --timeout 900 script-status script_status
scenario --timeout 900 no-cmpxchg16b lab_run 'grep -qw cx8 /proc/cpuinfo && ! grep -qw cx16 /proc/cpuinfo'
scenario --timeout 900 kernel-panic lab_fails "on_server 'echo c >/proc/sysrq-trigger'" 'Kernel panic'
scenario --timeout 900 time-limit lab_fails 'sleep infinity' 'time limit' --timeout 5
scenario --timeout 900 boot-limit boot_limit
scenario --timeout 1800 kernel-directory-without-9p kernel_directory_without_9p
scenario --timeout 1200 runner-counts-failures runner_counts_failures

STOCK=(--client stock --server stock)

bad_options() {
	local options

	for options in '--kernel 5' '--rails 3' '--provider siw' '--colour red' '--timeout x' \
		'--icount --client stock'; do
		# shellcheck disable=SC2086 # several words
		assert_status 2 scripts/lab run $options /dev/null
	done
	assert_status 2 scripts/lab run "$SCRATCH/absent"
	assert_status 2 tests/lab/run no-such-suite
	LAB_SEED=x assert_status 2 tests/lab/run --list
}

# refuses_kernel DIRECTORY MESSAGE [OPTION...]
refuses_kernel() {
	assert_match "$(assert_status 2 scripts/lab run --server-kernel "$1" "${@:3}" /dev/null 2>&1)" "$2"
}

unfit_kernel_directory() {
	local tree=$SCRATCH/linux

	refuses_kernel "$tree" 'no such kernel or directory'
	mkdir -p "$tree"/{include/config,arch/x86/boot}
	grep -v '9P\|SIW' scripts/debug-kernel.config >"$tree/.config"
	printf 'CONFIG_%s=y\n' X86_64 TRACING >>"$tree/.config"
	touch "$tree"/{include/config/kernel.release,Module.symvers,modules.order,modules.builtin}
	refuses_kernel "$tree" 'is not a built kernel: it has no arch/x86/boot/bzImage'
	touch "$tree/arch/x86/boot/bzImage"
	refuses_kernel "$tree" 'built without CONFIG_9P_FS or CONFIG_VIRTIO_FS, '
	echo CONFIG_VIRTIO_FS=m >>"$tree/.config"
	refuses_kernel "$tree" 'built without CONFIG_RDMA_SIW$' --kernel debug --provider siw
	assert_match "$(tests/lab/run --lab "--kernel $tree" --list transport/v3)" "^transport/v3 \[$tree "
	sed -i /XPRT_RDMA/s/=m/=y/ "$tree/.config"
	refuses_kernel "$tree" 'has rpcrdma built in'
}

# Lays out Debian's kernel as its build left it, with virtiofs and without 9p.
make_kernel_directory() {
	local tree=$1 kernel modules

	kernel=$(bash -c '. scripts/lib/lab.sh; KERNEL_MODULES+="|fs/fuse"; kernel_dir 6.12' lab)
	modules=$kernel/lib/modules/$(<"$kernel/release")
	mkdir -p "$tree"
	cp -r "$kernel/headers/." "$tree"
	ln -sfn "$(realpath "$kernel/headers/scripts")" "$tree/scripts"
	ln -sfn "$(realpath "$kernel/headers/tools")" "$tree/tools"
	sed -i /9P/d "$tree/.config"
	cp "$kernel/release" "$tree/include/config/kernel.release"
	install -D "$kernel/image" "$tree/arch/x86/boot/bzImage"
	cp -r "$modules"/kernel/. "$modules"/modules.builtin{,.modinfo} "$tree"
	find "$modules/kernel" -name '*.ko' ! -name '9p*' -printf '%P\n' >"$tree/modules.order"
}

kernel_directory_without_9p() {
	local copy

	make_kernel_directory "$SCRATCH/linux"
	copy=$(bash -c '. scripts/lib/lab.sh; kernel_dir "$1"' lab "$(realpath "$SCRATCH/linux")")
	defer rm -rf "$copy"{,.lock,.log} "build/modules/${copy##*/}"{,.lock}
	LAB_PROGRAMS=no scripts/lab run "${STOCK[@]}" --kernel "$SCRATCH/linux" --server-kernel 6.12 <(
		cat <<-'EOF'
			set -ex
			grep -q '^share /share virtiofs ' /proc/mounts
			on_server "grep -q '^share /share 9p ' /proc/mounts"
			modprobe nfsrdma_adapter
			mount -o rdma,port=2050,vers=3 "$SERVER:/export" /mnt
			cp /src/COPYING /mnt
			umount /mnt
			on_server 'cmp /src/COPYING /export/COPYING'
		EOF
	)
}

guests_defer() {
	LAB_ROLE=client defer touch "$SCRATCH/guest"
	defer touch "$SCRATCH/host"
	run_deferred
	assert_eq "$(ls "$SCRATCH")" host
}

# In a copy of the runner, whose tree can be changed.
runner_resumes() {
	local run=("$SCRATCH/tree/tests/lab/run" --full --resume)

	mkdir -p "$SCRATCH"/tree/{tests/lab/suites,build}
	cp -r --parents scripts tests/lab/{run,runner,lib} "$SCRATCH/tree"
	cat >"$SCRATCH/tree/tests/lab/suites/example.sh" <<-'EOF'
		lab quick host
		scenario counts sh -c 'printf x >>build/count'
		scenario flaky test -e build/mended
	EOF
	export LAB_PROGRAMS=no

	assert_status 1 "${run[@]}"
	"${run[@]}" example/counts
	assert_status 1 "${run[@]}"
	assert_eq "$(<"$SCRATCH/tree/build/count")" x "the runs of a scenario that passed"
	touch "$SCRATCH/tree/changed"
	assert_status 1 "${run[@]}"
	assert_eq "$(<"$SCRATCH/tree/build/count")" xx "the runs after a change"
	touch "$SCRATCH/tree/build/mended"
	assert_match "$("${run[@]}")" '^2 passed, 0 failed$'
	assert_eq "$(<"$SCRATCH/tree/build/count")" xx "the runs after the last failure was mended"
	"${run[@]}"
	assert_eq "$(<"$SCRATCH/tree/build/count")" xxx "the runs after a complete one"
}

# lab_run SCRIPT-TEXT [OPTION...]
lab_run() {
	LAB_PROGRAMS=no scripts/lab run "${STOCK[@]}" --keep "$SCRATCH/run" "${@:2}" <(echo "$1") \
		>"$SCRATCH/out" 2>"$SCRATCH/err"
}

script_status() {
	assert_status 7 lab_run 'ip link set eth0 down; on_server "uname -n; echo oh >&2; exit 7"'
	assert_eq "$(<"$SCRATCH/out")" server
	assert_match "$(<"$SCRATCH/err")" '^oh$'
}

# lab_fails SCRIPT-TEXT MESSAGE [OPTION...]
lab_fails() {
	assert_status 1 lab_run "$1" "${@:3}"
	assert_match "$(<"$SCRATCH/err")" "$2"
	assert_eq "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$SCRATCH/run/*" 2>/dev/null)" '' \
		"the list of guests still running"
}

# A boot for many scenarios has hours in all, which a guest that never comes up must not use.
boot_limit() {
	LAB_KERNEL_ARGUMENTS='rdinit=/absent root=/dev/absent rootwait' LAB_BOOT_TIMEOUT=5 \
		lab_fails true 'not up after 5 s' --timeout 60
}

runner_counts_failures() {
	local output

	export LAB_SEED=7
	output=$(LAB_PROGRAMS=no LAB_SUITES=$PWD/tests/lab/runner/failing assert_status 1 tests/lab/run)
	defer rm -r "$(sed -n 's/^The logs and consoles are in \(.*\)\. These.*/\1/p' <<<"$output")"
	assert_match "$output" ' ok +examples/passes '
	assert_match "$output" ' ok +examples/passes-after-a-reboot '
	assert_match "$output" '^  examples/fails-midway .*: status 1 from: '
	assert_match "$output" "^  examples/kernel-warns .*: The server's kernel reported"
	assert_match "$output" '^ +WARNING: an example$'
	assert_match "$output" '^  examples/runs-on-tcp .*: FAIL: '
	assert_match "$output" '^  examples/hangs .*: timed out after 20 s'
	assert_eq "${output##*$'\n'}" '2 passed, 5 failed'
}
