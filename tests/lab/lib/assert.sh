# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Assertions, waiting and clean-up. These work on the host and in both guests.

fail() {
	local frame

	echo "FAIL: $*" >&2
	for ((frame = 1; frame < ${#FUNCNAME[@]} - 1; frame++)); do
		echo "  in ${FUNCNAME[frame]} (${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]})" >&2
	done
	exit 1
}

# report_error STATUS
# For the ERR trap.
report_error() {
	echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $BASH_COMMAND" >&2
}

# assert_eq, assert_ne, assert_ge, assert_le ACTUAL EXPECTED [WHAT]
assert_eq() {
	[[ $1 == "$2" ]] || fail "${3:-the value} is '$1', not '$2'"
}

assert_ne() {
	[[ $1 != "$2" ]] || fail "${3:-the value} is '$1', which it must not be"
}

assert_ge() {
	[ "$1" -ge "$2" ] || fail "${3:-the value} is $1, not at least $2"
}

assert_le() {
	[ "$1" -le "$2" ] || fail "${3:-the value} is $1, not at most $2"
}

# assert_match, assert_no_match TEXT REGEX
# The extended regular expression is tried on each line.
assert_match() {
	grep -aqE -- "$2" <<<"$1" || fail "nothing matches '$2' in:"$'\n'"$1"
}

assert_no_match() {
	local status=0

	grep -aqE -- "$2" <<<"$1" || status=$?
	((status == 1)) || fail "'$2' must not match in:"$'\n'"$1"
}

# assert_status STATUS COMMAND...
assert_status() {
	local status=0

	"${@:2}" || status=$?
	assert_eq $status "$1" "the status of '${*:2}'"
}

assert_fails() {
	local status=0

	"$@" || status=$?
	((status)) || fail "'$*' succeeded"
	((status != 127)) || fail "'$*' was not found"
}

# wait_for SECONDS COMMAND...
wait_for() {
	local deadline=$((SECONDS + $1)) pause=0.1

	until "${@:2}"; do
		((SECONDS <= deadline)) || fail "'${*:2}' did not come true in $1 s"
		sleep $pause
		# There, brisk polling would take half of the CPU from what it waits for.
		[[ ${LAB_KERNEL-} != debug ]] || pause=1.5
	done
}

now_ms() {
	echo $((${EPOCHREALTIME/[.,]/} / 1000))
}

# defer COMMAND...
# Runs COMMAND when the scenario ends, however it ends; the last deferred first.
# The host shares $SCRATCH with the guests, and must never run their commands.
defer() {
	[[ ${LAB_ROLE-} != server ]] || fail "defer in the client: defer server COMMAND"
	echo "${*@Q}" >>"$SCRATCH/.deferred.${LAB_ROLE:-host}"
}

run_deferred() {
	local commands=() i status=0

	[[ ! -e $SCRATCH/.deferred.${LAB_ROLE:-host} ]] || mapfile -t commands <"$SCRATCH/.deferred.${LAB_ROLE:-host}"
	rm -f "$SCRATCH/.deferred.${LAB_ROLE:-host}"
	for ((i = ${#commands[@]} - 1; i >= 0; i--)); do
		(eval "${commands[i]}") || {
			echo "the deferred command failed: ${commands[i]}" >&2
			status=1
		}
	done
	return $status
}
