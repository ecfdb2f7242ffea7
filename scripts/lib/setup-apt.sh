# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# scripts/setup on Debian and Ubuntu.

# Prints the packages that it is given, as this release has them. Ubuntu's older ones keep dh_dkms
# in dkms, and may lack prometheus-cpp, which only the metrics need.
adapt_names() {
	local package

	for package; do
		if [[ $package != @(dh-dkms|prometheus-cpp-dev) ]] || grep -qx ID=debian /etc/os-release ||
			apt-cache show "$package" 2>/dev/null | grep -c '^Version:' >/dev/null; then
			echo "$package"
		elif [[ $package == dh-dkms ]]; then
			echo dkms
		fi
	done
}

list_missing() {
	comm -23 <(adapt_names "$@" | sort -u) \
		<(dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u)
}

install_missing() {
	local missing

	# An unrelated source that is down must not stop the installation.
	"${AS_ROOT[@]}" apt-get update || true
	mapfile -t missing < <(list_missing "$@")
	"${AS_ROOT[@]}" apt-get install -y --no-install-recommends -o Acquire::Retries=3 \
		-o DPkg::Lock::Timeout=600 "${missing[@]}"
}

install_groups() {
	local group wanted missing

	mapfile -t wanted < <(for group; do grep -oE '\S+' <<<"${PACKAGES[$group]}"; done)
	mapfile -t missing < <(list_missing "${wanted[@]}")
	((${#missing[@]})) || return 0
	become_root apt-get install --no-install-recommends "${missing[@]}"
	step "installing ${missing[*]}" "$BUILD/setup.log" install_missing "${wanted[@]}"
}
