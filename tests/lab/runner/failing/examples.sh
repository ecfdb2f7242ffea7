# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Scenarios that the runner must count as failed; suites/lab.sh checks that it does.

lab quick --client stock --server stock
scenario fails-midway fails_midway
scenario kernel-warns server sh -c 'echo "WARNING: an example" >/dev/kmsg'
scenario --then false fails-on-the-host true
scenario runs-on-tcp runs_on_tcp
scenario passes has_seed
scenario --timeout 20 hangs sleep infinity
scenario passes-after-a-reboot true

fails_midway() {
	server false
	true
}

has_seed() {
	assert_eq "$LAB_SEED" 7
}

runs_on_tcp() {
	mount -o tcp,vers=3 "$SERVER:/export" /mnt
	write_and_verify 1
}
