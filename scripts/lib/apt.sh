# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages for the lab: taken from the host's sources, but unpacked into
# the cache and never installed. A private copy of the package lists makes that
# work without privileges.

APT_DIR=$CACHE/apt
APT_OPTIONS=(-o "Dir::State::Lists=$APT_DIR/lists" -o "Dir::Cache=$APT_DIR/cache"
	-o Dir::State::status=/dev/null -o Debug::NoLocking=true
	-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)

host_release() {
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# apt_sources SUITE
# Prints sources.list lines for a Debian suite, on this machine's mirrors.
apt_sources() {
	local host lines

	host=$(host_release)
	apt_refresh
	# shellcheck disable=SC2016 # apt expands it
	lines=$(apt-get "${APT_OPTIONS[@]}" indextargets --format '$(REPO_URI) $(CODENAME)' \
		'Origin: Debian' 'Component: main' 'Created-By: Packages' | sort -u |
		awk -v host="$host" -v suite="$1" -v keys=/usr/share/keyrings/debian-archive-keyring.gpg '
			$2 == host { print "deb [signed-by=" keys "]", $1, suite, "main" }
			$2 == host "-security" && suite !~ /-/ {
				print "deb [signed-by=" keys "]", $1, suite "-security main"
			}')
	[[ -n $lines ]] || die "this machine has no apt source for Debian $host"
	echo "$lines"
}

# apt_use SUITE [ARCHITECTURE]
# Turns this shell to another suite's packages, or another architecture's too.
apt_use() {
	local dir=$CACHE/apt-$1${2:+-$2}

	[[ $1 != "$(host_release)" || -n ${2-} ]] || return 0
	if [[ ! -s $dir/sources.list ]]; then
		mkdir -p "$dir"
		apt_sources "$1" >"$dir/sources.$BASHPID"
		mv "$dir/sources.$BASHPID" "$dir/sources.list"
	fi
	APT_DIR=$dir
	APT_OPTIONS+=(-o "Dir::State::Lists=$dir/lists" -o "Dir::Cache=$dir/cache"
		-o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "APT::Architectures=amd64${2:+,$2}")
}

# Fetches the lists unless they are less than a day old.
apt_refresh() {
	mkdir -p "$APT_DIR"/{lists/partial,cache,versions}
	(
		flock 9
		[[ -z $(find "$APT_DIR" -maxdepth 1 -name updated -mtime 0) ]] || exit 0
		# An unrelated source that is down must not stop the lab.
		apt-get "${APT_OPTIONS[@]}" -qq update >&2 || exit 0
		touch "$APT_DIR/updated"
	) 9>"$APT_DIR/lock"
}

# apt_field PACKAGE FIELD
apt_field() {
	apt-cache "${APT_OPTIONS[@]}" --no-all-versions show "$1" | sed -n "s/^$2: //p" | grep . ||
		die "the apt sources of this machine have no package $1"
}

# The version of PACKAGE when it was first asked for. Remembering it keeps the
# lab usable offline, and keeps a Debian update from forcing a rebuild.
apt_version() {
	local memo=$APT_DIR/versions/$1

	if [[ ! -s $memo ]]; then
		apt_refresh
		apt_field "$1" Version >"$memo.$$"
		mv "$memo.$$" "$memo"
	fi
	cat "$memo"
}

# apt_unpack DIRECTORY PACKAGE...
apt_unpack() {
	local dir=$1 debs deb
	shift

	apt_refresh
	mkdir -p "$dir"
	debs=$(mktemp -d "$dir/debs.XXXXXX")
	(cd "$debs" && apt-get "${APT_OPTIONS[@]}" download "$@")
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$dir"
	done
	rm -r "$debs"
}
