# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# ird and ord: what the queue pairs were given, and what is said of it.

lab quick --adapter strict
lab full --adapter strict --kernel debug --provider siw
scenario --reload client-policy agreed 3 ird=3 server_ord=8
scenario --full --reload server-policy agreed 2 ird=8 server_ord=2

# The defaults ask for more than these adapters have.
lab full --adapter no-frwr
scenario --reload client-adapter agreed 4

lab full --adapter one-read
lab full --adapter one-read --kernel debug --provider siw
scenario --reload both-adapters agreed 1

# agreed DEPTH [PARAMETER=VALUE...]
agreed() {
	local depth=$1

	both load_with "${@:2}"
	both adapter_reset
	nfs_mount 3
	write_and_verify 2
	both assert_adapter_content

	assert_eq "$(server adapter_counter ord)" "$depth" "the ord of the server's queue pair"
	assert_ge "$(adapter_counter ird)" "$depth" "the ird of the client's queue pair"
	assert_eq "$(server only_connection ord)" "$depth" "the ord in the server's status"
	assert_eq "$(only_connection ird)" "$depth" "the ird in the client's status"
	assert_match "$(server kernel_log)" "^nfsrdma: .*\\bord $depth\\b"
	assert_match "$(kernel_log)" "^nfsrdma: .*\\bird $depth\\b"
}
