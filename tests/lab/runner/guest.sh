# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The runner's half in the client. It tells the host "begin" and "end STATUS"
# for each scenario, and exits when the guests are unfit for another.

export LAB_SUITE='' LAB_CLIENT LAB_SERVER LAB_ADAPTER SCRATCH
read -r LAB_CLIENT LAB_ADAPTER </share/client.transport
read -r LAB_SERVER _ </share/server.transport
RELOAD=''

# run_scenario NUMBER NAME SUITE ENDS TIMEOUT RELOAD COMMAND
run_scenario() {
	local number=$1 name=$2 suite=$3 ends=$4 limit=$5 log=/share/$1.log
	local scenario timer ended status

	[[ -z $LAB_SUITE || $LAB_SUITE == "$suite" ]] || RELOAD=yes
	[[ $ends == "$LAB_CLIENT $LAB_SERVER${LAB_ADAPTER:+ $LAB_ADAPTER}" ]] || RELOAD=yes
	read -r LAB_CLIENT LAB_SERVER LAB_ADAPTER <<<"$ends"
	LAB_SUITE=$suite SCRATCH=/share/$number
	echo begin

	LAB_MARK="lab: begin $number $name" LAB_RELOAD=$RELOAD \
		setsid /src/tests/lab/runner/call "$suite" --scenario "$7" >>"$log" 2>&1 &
	scenario=$!
	sleep "$limit" &
	timer=$!
	wait -n -p ended $scenario $timer
	status=$?
	if ((ended == timer)); then
		status=1
		echo "timed out after $limit s; the consoles list the blocked tasks" >>"$log"
		ps -H -s $scenario -o pid,stat,wchan:20,args >>"$log"
		echo w >/proc/sysrq-trigger
		timeout 10 on_server 'echo w >/proc/sysrq-trigger'
	else
		kill $timer
	fi
	echo "end $status"
	[[ -e /run/lab/clean.$number ]] || exit 0
	RELOAD=$6
	((!status)) || RELOAD=yes
}
