// SPDX-License-Identifier: GPL-2.0
/* What this end offers, and what follows from the peer's answer. */

#include <nfsrdma/sizing.h>

#include "bytes.h"

void nfsrdma_offer_init(struct nfsrdma_offer *offer,
			const struct nfsrdma_sizing *sizing,
			enum nfsrdma_role role)
{
	*offer = (struct nfsrdma_offer){
		.send_size = sizing->inline_size,
		.recv_size = sizing->inline_size,
		.remote_invalidation = sizing->remote_invalidation,
		.is_nfsrdma = true,
		.inline_only = role == NFSRDMA_ROLE_CLIENT &&
			       sizing->memreg == NFSRDMA_MEMREG_INLINE,
		.takes_dropped = role == NFSRDMA_ROLE_CLIENT,
		.has_reports = true,
	};
}
NFSRDMA_EXPORT(nfsrdma_offer_init);

enum nfsrdma_cause nfsrdma_negotiate(struct nfsrdma_negotiated *negotiated,
				     const struct nfsrdma_sizing *sizing,
				     enum nfsrdma_role role,
				     const struct nfsrdma_offer *peer,
				     __u32 peer_ird, __u32 peer_ord)
{
	*negotiated = (struct nfsrdma_negotiated){
		.inline_send = least(sizing->inline_size, peer->recv_size),
		.inline_recv = least(sizing->inline_size, peer->send_size),
		.max_payload = sizing->max_payload,
		.ird = least(sizing->ird, peer_ord),
		.ord = least(sizing->ord, peer_ird),
	};

	if (role == NFSRDMA_ROLE_SERVER) {
		negotiated->remote_invalidation = sizing->remote_invalidation &&
						  peer->remote_invalidation;
		return negotiated->ord ? NFSRDMA_CAUSE_NONE :
					 NFSRDMA_CAUSE_NO_READ_RESOURCES;
	}

	/* Linux servers clear R, yet invalidate for any client that set it. */
	negotiated->remote_invalidation = sizing->remote_invalidation;
	if (sizing->memreg == NFSRDMA_MEMREG_INLINE)
		negotiated->max_payload = nfsrdma_inline_payload(least(
			negotiated->inline_send, negotiated->inline_recv));
	return negotiated->max_payload < NFSRDMA_PAYLOAD_MIN ?
		       NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL :
		       NFSRDMA_CAUSE_NONE;
}
NFSRDMA_EXPORT(nfsrdma_negotiate);
