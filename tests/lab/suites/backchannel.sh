# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server's side of NFSv4.1 callbacks, with a client that cannot take them.

# Soft-iWARP, since soft-RoCE's checksum would reject a packet that nft has changed.
lab full --kernel debug --provider siw
scenario --reload refused-callback refused_callback

# Turns each reply that this guest sends into RDMA_ERROR with ERR_CHUNK. The RPC-over-RDMA
# header follows 32 bytes of TCP and 20 of MPA and DDP; offsets are in bits.
refuse_callbacks() {
	local header=$(((32 + 20) * 8))
	local proc=$((header + 96)) lists=$((header + 128)) direction=$((header + 256))

	nft -f - <<-EOF
		add table inet lab
		add chain inet lab out { type filter hook output priority 0; }
		add rule inet lab out tcp dport 2050 @th,$proc,128 0 @th,$direction,32 1 counter \
			@th,$proc,32 set 4 @th,$lists,32 set 2
	EOF
}

refusals() {
	nft list chain inet lab out | grep -oP 'counter packets \K[0-9]+'
}

has_refused() {
	(($(refusals) > 0))
}

# On a connection that stays up, nfsd repeats a failed callback without a pause.
# The subshell closes the delegated file on failure too.
refused_callback() (
	nfs_mount 4.2
	wait_for 60 open_with_delegation
	refuse_callbacks
	on_server "timeout 3 sh -c ': >/export/$FILE' || true"
	wait_for 30 has_refused
	assert_le "$(refusals)" 2 "the number of times that the recall was sent"
	server wait_for 30 history_names protocol-error

	heal_network
	exec 7<&-
	write_and_verify 1
)
