# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Counts and prints the outcomes.

PASSED=0
FAILED=()

# The summary repeats it, for readers who see only the end of a long run.
first_error() {
	sed -En '/^(FAIL: |timed out after |The lab stopped |[^ ]+: status [0-9]+ from: |The .* reported:)/ {
		s/^(.{1,200}).*/: \1/p;q
	}' "$1"
}

# Likewise the gist of a kernel's report: its opening lines, then the functions that it names.
kernel_report_gist() {
	local report

	report=$(grep -aE -A 60 "$KERNEL_REPORT" "$1") || return 0
	printf '\n    %s' "$(grep -aE -m 3 "$KERNEL_REPORT| RIP: " <<<"$report" | cut -d ']' -f 2- | xargs -d '\n')" \
		"$(sed -En 's/^\[[ 0-9.]+\] +([[:alnum:]_.]+)\+0x.*/\1/p' <<<"$report" | xargs)"
}

# results_record STATUS LOG
# Records the outcome of entry NEXT, which started at BEGAN, and moves on.
results_record() {
	local title verdict=ok

	title=$(plan_title "$NEXT")
	if (($1)); then
		verdict=FAILED
		FAILED+=("$title$(first_error "$2")$(kernel_report_gist "$2")")
		[[ ${PLAN_NAME[NEXT]} != */$LEAK_SCAN ]] || resume_forget_unscanned
	else
		PASSED=$((PASSED + 1))
		resume_record_pass "$NEXT"
	fi
	NEXT=$((NEXT + 1))
	printf '%3d/%d %-6s %s %d s\n' "$NEXT" ${#PLAN_NAME[@]} $verdict "$title" $((SECONDS - BEGAN))
	[[ $verdict == ok && -z $VERBOSE ]] || tail -n 150 "$2" | sed 's/^/    /'
}

results_summarise() {
	if ((${#FAILED[@]})); then
		printf '\nThe logs and consoles are in %s. These failed:\n' "$RESULTS"
		printf '  %s\n' "${FAILED[@]}"
	else
		rm -rf "$RESULTS"
	fi
	echo "$((PASSED + PLAN_RESUMED)) passed, ${#FAILED[@]} failed"
	((!${#FAILED[@]}))
}
