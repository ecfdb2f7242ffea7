# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The alert rules, the dashboard and the exporter's web server. The suite "daemon" has the metrics
# of real connections.

lab quick host
scenario --timeout 600 alerts alerts
scenario --timeout 1200 queries queries
scenario idle-connections in_own_network idle_connections
scenario last-good in_own_network last_good

# Debian's package would also start a server.
use_promtool() {
	PATH=$(bash -c '. scripts/lib/lab.sh
		cached "prometheus-$(host_release)" "fetching promtool (once)" apt_unpack prometheus')/usr/bin:$PATH
}

alerts() {
	local alert

	use_promtool
	promtool check rules etc/monitoring/alerts.yml
	promtool test rules tests/monitoring/alerts_test.yml
	grep -oP 'alert: \K\w+' etc/monitoring/alerts.yml | while read -r alert; do
		assert_match "$(<tests/monitoring/alerts_test.yml)" "alertname: $alert$"
		assert_match "$(<docs/monitoring.md)" "\`$alert\`"
	done
}

queries() {
	use_promtool
	make --no-print-directory sample-scrape SCRAPE="$SCRATCH/host"
	promtool check metrics <"$SCRATCH/host"
	tests/monitoring/check_queries.py "$SCRATCH/host"
}

# There the port is free, and the daemon cannot replace the policy of this machine's own modules.
in_own_network() {
	unshare --map-root-user --net tests/lab/runner/call "${BASH_SOURCE[0]}" --host \
		"ip link set lo up; $1"
}

# run_daemon OPTION...
# On $SCRATCH/conf, until it has opened its port.
run_daemon() {
	build/bin/nfsrdmad --config "$SCRATCH/conf" "$@" 2>"$SCRATCH/log" &
	echo $! >"$SCRATCH/pid"
	wait_for 30 grep -qs 'serving metrics' "$SCRATCH/log"
}

stop_daemon() {
	kill "$(<"$SCRATCH/pid")"
	rm "$SCRATCH/log"
}

idle_connections() {
	printf '[metrics]\nlisten = 9655\n' >"$SCRATCH/conf"
	defer stop_daemon
	run_daemon
	tests/monitoring/idle_connections.py 9655
}

last_good() {
	mkdir "$SCRATCH/conf.d"
	printf '[metrics]\nlisten = 9655\n' >"$SCRATCH/conf.d/fleet.conf"
	defer stop_daemon
	run_daemon --last-good "$SCRATCH/copy"
	wait_for 30 test -s "$SCRATCH/copy"
	stop_daemon
	wait

	echo 'max-pears = 5' >>"$SCRATCH/conf.d/fleet.conf"
	assert_refused 2 'fleet.conf:3: unknown key' build/bin/nfsrdmad --config "$SCRATCH/conf"
	run_daemon --last-good "$SCRATCH/copy"
	assert_match "$(<"$SCRATCH/log")" 'fleet.conf:3: unknown key'
	assert_match "$(<"$SCRATCH/log")" 'bad-config: running on the last good configuration'
	assert_match "$(curl -fsS --noproxy '*' 127.0.0.1:9655/metrics)" '^nfsrdma_build_info'
}
