// SPDX-License-Identifier: GPL-2.0
/* Connection private data. */

#include <nfsrdma/private_data.h>

#include "bytes.h"

#define RFC_MAGIC 0xf6ab0e18U
#define RFC_VERSION 1
#define RFC_SIZE 8
#define RFC_FLAG_R 0x01

#define OWN_MAGIC 0x6e667372U
#define OWN_FLAG_INLINE_ONLY 0x01
#define OWN_FLAG_TAKES_DROPPED 0x02
#define OWN_FLAG_TAKES_ANNOUNCEMENTS 0x04
#define OWN_FLAG_CLAIM 0x08
#define OWN_FLAG_KEY 0x10
#define OWN_FLAG_PROOF 0x20
#define OWN_FLAG_REPORTS 0x40
#define OWN_SIZE 24

#define PROOF_OFFSET 40

static __u8 encode_size(__u32 bytes)
{
	bytes = least(most(bytes, NFSRDMA_INLINE_MIN), NFSRDMA_INLINE_MAX);
	return (__u8)(bytes / NFSRDMA_INLINE_MIN - 1);
}

static __u32 decode_size(__u8 code)
{
	return (code + 1U) * NFSRDMA_INLINE_MIN;
}

static void encode_identity(const struct nfsrdma_offer *offer, __u8 *p)
{
	store64(p + OWN_SIZE, offer->has_key ? offer->key[0] : 0);
	store64(p + OWN_SIZE + 8, offer->has_key ? offer->key[1] : 0);
	if (offer->has_claim)
		memcpy(p + OWN_SIZE, offer->claim, sizeof(offer->claim));
	store64(p + PROOF_OFFSET, offer->has_proof ? offer->proof : 0);
}

static void decode_identity(struct nfsrdma_offer *offer, const __u8 *p)
{
	offer->has_claim = p[12] & OWN_FLAG_CLAIM;
	offer->has_key = p[12] & OWN_FLAG_KEY;
	offer->has_proof = p[12] & OWN_FLAG_PROOF;
	if (offer->has_claim)
		memcpy(offer->claim, p + OWN_SIZE, sizeof(offer->claim));
	if (offer->has_key) {
		offer->key[0] = load64(p + OWN_SIZE);
		offer->key[1] = load64(p + OWN_SIZE + 8);
	}
	if (offer->has_proof)
		offer->proof = load64(p + PROOF_OFFSET);
}

__u32 nfsrdma_offer_encode(const struct nfsrdma_offer *offer, void *data)
{
	__u8 *p = data;

	store32(p, RFC_MAGIC);
	p[4] = RFC_VERSION;
	p[5] = offer->remote_invalidation ? RFC_FLAG_R : 0;
	p[6] = encode_size(offer->send_size);
	p[7] = encode_size(offer->recv_size);
	if (!offer->is_nfsrdma)
		return RFC_SIZE;

	store32(p + 8, OWN_MAGIC);
	p[12] = (offer->inline_only ? OWN_FLAG_INLINE_ONLY : 0) |
		(offer->takes_dropped ? OWN_FLAG_TAKES_DROPPED : 0) |
		(offer->takes_announcements ? OWN_FLAG_TAKES_ANNOUNCEMENTS :
					      0) |
		(offer->has_reports ? OWN_FLAG_REPORTS : 0) |
		(offer->has_claim ? OWN_FLAG_CLAIM : 0) |
		(offer->has_key ? OWN_FLAG_KEY : 0) |
		(offer->has_proof ? OWN_FLAG_PROOF : 0);
	p[13] = offer->reject_cause;
	p[14] = 0;
	p[15] = 0;
	store64(p + 16, offer->instance);
	if (!offer->has_claim && !offer->has_key && !offer->has_proof)
		return OWN_SIZE;

	encode_identity(offer, p);
	return NFSRDMA_PRIVATE_DATA_SIZE;
}
NFSRDMA_EXPORT(nfsrdma_offer_encode);

bool nfsrdma_offer_decode(struct nfsrdma_offer *offer, const void *data,
			  __u32 length)
{
	const __u8 *p = data;

	*offer = (struct nfsrdma_offer){ .send_size = NFSRDMA_INLINE_MIN,
					 .recv_size = NFSRDMA_INLINE_MIN };
	if (!p)
		return false;
	for (; length >= RFC_SIZE; p++, length--)
		if (load32(p) == RFC_MAGIC && p[4] == RFC_VERSION)
			break;
	if (length < RFC_SIZE)
		return false;

	offer->remote_invalidation = p[5] & RFC_FLAG_R;
	offer->send_size = decode_size(p[6]);
	offer->recv_size = decode_size(p[7]);
	if (length < OWN_SIZE || load32(p + 8) != OWN_MAGIC)
		return true;

	offer->is_nfsrdma = true;
	offer->inline_only = p[12] & OWN_FLAG_INLINE_ONLY;
	offer->takes_dropped = p[12] & OWN_FLAG_TAKES_DROPPED;
	offer->takes_announcements = p[12] & OWN_FLAG_TAKES_ANNOUNCEMENTS;
	offer->has_reports = p[12] & OWN_FLAG_REPORTS;
	offer->reject_cause = p[13];
	offer->instance = load64(p + 16);
	if (length >= NFSRDMA_PRIVATE_DATA_SIZE)
		decode_identity(offer, p);
	return true;
}
NFSRDMA_EXPORT(nfsrdma_offer_decode);
