# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Remembers which entries have passed on this tree, so that --resume can leave them out.

declare -A PASSED_BEFORE=()
LEDGER=''
# Passes on the debug kernel, which count only once their boot has been scanned for leaks.
UNSCANNED=()

tree_digest() {
	find "$TOP" \( -name build -o -name .git -o -name __pycache__ \) -prune -o -type f -print0 |
		LC_ALL=C sort -z | xargs -0 sha256sum | digest
}

resume_load() {
	local entry

	LEDGER=$BUILD/tests/passed.$(tree_digest)
	[[ -e $LEDGER ]] || return 0
	while read -r entry; do
		PASSED_BEFORE[$entry]=yes
	done <"$LEDGER"
}

# resume_has_passed MACHINE ENDS NAME
resume_has_passed() {
	[[ -n ${PASSED_BEFORE[$1|$2|$3]-} ]]
}

# resume_record_pass NUMBER
resume_record_pass() {
	[[ -n $LEDGER ]] || return 0
	UNSCANNED+=("${PLAN_MACHINE[$1]}|${PLAN_ENDS[$1]}|${PLAN_NAME[$1]}")
	[[ ${PLAN_MACHINE[$1]} != *'kernel debug '* || ${PLAN_NAME[$1]} == */$LEAK_SCAN ]] || return 0
	printf '%s\n' "${UNSCANNED[@]}" >>"$LEDGER"
	UNSCANNED=()
}

# For a boot that ended, or a scan that failed.
resume_forget_unscanned() {
	UNSCANNED=()
}

# resume_finish [PATTERN...]
# A run without a failure leaves nothing to resume, unless it selected only a part.
resume_finish() {
	[[ -n $LEDGER && -n $FULL && $# == 0 && ! -v FORCED_LAB && ! -v ONLY_LABS ]] || return 0
	rm -f "$BUILD"/tests/passed.*
}
