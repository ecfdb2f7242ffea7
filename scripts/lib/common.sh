# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths, messages and the cache of images, for every script on the host.

shopt -s inherit_errexit

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/nfsrdma
# shellcheck disable=SC2034
BUILD=$TOP/build
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

usage_error() {
	say "$@"
	exit 2
}

# A short hash of standard input.
digest() {
	sha256sum | cut -c1-12
}

# step TITLE LOG COMMAND...
# Runs COMMAND with its output in LOG, reports progress while it takes long,
# and shows the end of LOG if it fails. Call it outside any condition, where
# bash would ignore "set -e" inside COMMAND.
step() {
	local title=$1 log=$2 start=$SECONDS ticker status
	shift 2

	say "$title"
	mkdir -p "${log%/*}"
	(
		exec 3<> <(:)
		while ! read -rt 30 -u 3 && kill -0 $$ 2>/dev/null; do
			say "  $((SECONDS - start)) s: $(tail -n 1 "$log" | cut -c1-70)"
		done
	) >/dev/null 9>&- &
	ticker=$!
	set +e
	(
		set -e
		"$@"
	) >"$log" 2>&1 </dev/null
	status=$?
	set -e
	kill "$ticker"
	wait "$ticker" || true
	if ((status)); then
		tail -n 30 "$log" | cut -c1-300 >&2
		die "failed while $title; the full log is $log"
	fi
}

# cached NAME TITLE RECIPE [ARGUMENT...]
# Prints the cache directory NAME, first filling it with "RECIPE DIRECTORY
# ARGUMENT..." unless that has succeeded before. Entries never change once
# complete, so only their making is locked.
cached() {
	local dir=$CACHE/$1 title=$2 recipe=$3
	shift 3

	if [[ ! -e $dir/complete ]]; then
		mkdir -p "$CACHE"
		(
			if ! flock -n 9; then
				say "waiting for another process that is $title"
				flock 9
			fi
			[[ ! -e $dir/complete ]] || exit 0
			rm -rf "$dir"
			mkdir "$dir"
			step "$title" "$dir.log" "$recipe" "$dir" "$@"
			touch "$dir/complete"
		) 9>"$dir.lock"
	fi
	echo "$dir"
}
