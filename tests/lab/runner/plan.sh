# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Turns the suites' declarations into the plan: one entry for each scenario in
# each of its labs, ordered so that entries which can share a boot are adjacent.

PLAN_MACHINE=() # the options that need a boot, or "host"
PLAN_ENDS=()    # CLIENT SERVER [PROFILE], which can change within a boot
PLAN_NAME=()    # SUITE/SCENARIO
PLAN_TIMEOUT=()
PLAN_RELOAD=()
PLAN_THEN=()
PLAN_COMMAND=()
PLAN_RESUMED=0 # how many were left out because they have passed before

LEAK_SCAN=no-leak-after-unload
SUITES=${LAB_SUITES:-$TOP/tests/lab/suites}

# Prints the machine and the ends of a lab, from options of scripts/lab.
lab_describe() {
	local name

	if [[ $* == host ]]; then
		printf 'host|'
		return
	fi
	options_parse "$@"
	((!${#OPERANDS[@]})) || usage_error "${OPERANDS[0]} is not an option of scripts/lab"
	for name in kernel provider rails cpus memory slab; do
		printf -- '--%s %s ' $name "${OPTION[$name]}"
	done
	[[ ${OPTION[server-kernel]} == "${OPTION[kernel]}" ]] ||
		printf -- '--server-kernel %s ' "${OPTION[server-kernel]}"
	printf '|%s' "${OPTION[client]} ${OPTION[server]}${OPTION[adapter]:+ ${OPTION[adapter]}}"
}

lab_wanted() {
	local words

	[[ -n ${ONLY_LABS-} ]] || return 0
	[[ $* != host && $ONLY_LABS != host ]] || {
		[[ $* == "$ONLY_LABS" ]]
		return
	}
	read -ra words <<<"${ONLY_LABS//=/ }"
	options_parse "$@"
	set -- "${words[@]}"
	while (($#)); do
		[[ $# -ge 2 && -v OPTION[${1#--}] ]] || usage_error "--only takes options with values, not $1"
		[[ ${OPTION[${1#--}]} == "$2" ]] || return
		shift 2
	done
}

# lab quick|full [host | OPTION...]
lab() {
	local tier=$1
	shift

	[[ $tier == quick || $tier == full ]] || die "$SUITE: a lab is quick or full, not $tier"
	[[ -z $GROUP_CLOSED ]] || GROUP_LABS=() GROUP_CLOSED=''
	[[ $tier == quick || -n $FULL ]] || return 0
	if [[ -v FORCED_LAB && $* != host ]]; then
		GROUP_LABS=("$FORCED_DESCRIPTION")
	elif lab_wanted "$@"; then
		GROUP_LABS+=("$(lab_describe "$@")")
	fi
}

# scenario [--full] [--timeout SECONDS] [--reload] [--then FUNCTION] NAME COMMAND...
scenario() {
	local wanted=yes timeout=180 reload='' then='' lab

	GROUP_CLOSED=yes
	while [[ $1 == --* ]]; do
		case $1 in
		--full) wanted=$FULL ;;
		--reload) reload=yes ;;
		--timeout) timeout=$2 && shift ;;
		--then) then=$2 && shift ;;
		*) die "$SUITE: a scenario has no option $1" ;;
		esac
		shift
	done
	(($# > 1)) || die "$SUITE: the scenario $1 has no command"
	[[ -n $wanted ]] || return 0
	for lab in "${GROUP_LABS[@]}"; do
		echo "$lab|$SUITE/$1|$timeout|$reload|$then|$(printf '%q ' "${@:2}")"
	done
}

plan_declarations() {
	local file words

	read -ra words <<<"${FORCED_LAB-}"
	FORCED_DESCRIPTION=$(lab_describe "${words[@]}")
	for file in "$SUITES"/*.sh; do
		(
			SUITE=$(basename "$file" .sh) GROUP_LABS=() GROUP_CLOSED=''
			for library in "$TOP"/tests/lab/lib/*.sh "$file"; do
				# shellcheck source=/dev/null
				. "$library"
			done
		)
	done
}

# plan_add MACHINE ENDS NAME TIMEOUT RELOAD THEN COMMAND
plan_add() {
	PLAN_MACHINE+=("$1") PLAN_ENDS+=("$2") PLAN_NAME+=("$3") PLAN_TIMEOUT+=("$4")
	PLAN_RELOAD+=("$5") PLAN_THEN+=("$6") PLAN_COMMAND+=("$7")
}

# Every lab on the debug kernel ends by unloading and looking for leaks.
plan_close_lab() {
	((${#PLAN_NAME[@]})) && [[ ${PLAN_MACHINE[-1]} == *'kernel debug '* ]] || return 0
	plan_add "${PLAN_MACHINE[-1]}" "${PLAN_ENDS[-1]}" "${PLAN_NAME[-1]%%/*}/$LEAK_SCAN" \
		400 yes '' assert_no_leak_after_unload
}

# plan_make [PATTERN...]
plan_make() {
	local declarations machine ends name timeout reload after command pattern selected lab=''
	local -A used=()

	declarations=$(plan_declarations)
	while IFS='|' read -r machine ends name timeout reload after command; do
		selected=$((!$#))
		for pattern; do
			# shellcheck disable=SC2053 # a glob
			[[ $name != $pattern && $name != $pattern/* ]] || selected=1 used[$pattern]=yes
		done
		[[ $selected == 1 && -n $name ]] || continue
		if resume_has_passed "$machine" "$ends" "$name"; then
			PLAN_RESUMED=$((PLAN_RESUMED + 1))
			continue
		fi
		# A scan after each suite bounds what an interruption loses.
		[[ $lab == "$machine$ends${LEDGER:+${name%%/*}}" ]] || plan_close_lab
		lab=$machine$ends${LEDGER:+${name%%/*}}
		plan_add "$machine" "$ends" "$name" "$timeout" "$reload" "$after" "$command"
	done < <(awk '!seen[$0]++' <<<"$declarations" | LC_ALL=C sort -s -t '|' -k 1,2)
	plan_close_lab

	for pattern; do
		[[ -n ${used[$pattern]-} ]] || usage_error "no scenario matches $pattern; try --full --list"
	done
	((${#PLAN_NAME[@]} + PLAN_RESUMED)) || usage_error "no scenario is selected"
}

plan_title() {
	local lab="${PLAN_MACHINE[$1]} " ends

	if [[ $lab != 'host ' ]]; then
		read -ra ends <<<"${PLAN_ENDS[$1]}"
		lab=${lab/--provider rxe /} lab=${lab/--rails 1 /} lab=${lab/--memory 2048 /}
		lab=${lab/--slab default /} lab=${lab/--cpus ${LAB_CPUS:-2} /}
		lab=${lab/--kernel /} lab=${lab/--provider /} lab=${lab//--/}
		lab="${lab% }${ends[0]}-${ends[1]} ${ends[2]:+${ends[2]} }"
	fi
	echo "${PLAN_NAME[$1]} [${lab% }]"
}
