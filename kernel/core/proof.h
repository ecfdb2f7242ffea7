/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each end of a connection shows that it has a client's key. A proof covers
 * the two addresses, so a host that is sent one by mistake cannot use it.
 */
#ifndef NFSRDMA_CORE_PROOF_H
#define NFSRDMA_CORE_PROOF_H

#include <linux/siphash.h>

#include "core/address.h"

/* @prover is an enum nfsrdma_role. */
static inline u64 nfsrdma_proof(const u64 *key, u8 prover,
				const union nfsrdma_address *client,
				const union nfsrdma_address *server)
{
	const siphash_key_t siphash_key = { { key[0], key[1] } };
	struct nfsrdma_ip from = nfsrdma_ip_of(client),
			  to = nfsrdma_ip_of(server);
	u8 text[2 * sizeof(from.bytes) + 1] __aligned(8);

	memcpy(text, from.bytes, sizeof(from.bytes));
	memcpy(text + sizeof(from.bytes), to.bytes, sizeof(to.bytes));
	text[sizeof(text) - 1] = prover;
	return siphash(text, sizeof(text), &siphash_key);
}

#endif /* NFSRDMA_CORE_PROOF_H */
