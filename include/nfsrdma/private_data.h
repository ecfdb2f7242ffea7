/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What two ends tell each other as they connect: the eight bytes of RFC 8797,
 * then sixteen of our own that other implementations ignore:
 *
 *	"nfsr", flags (1 byte), reject cause (1), zero (2), instance id (8)
 *
 * Another 24 follow if a flag says so. From a client they are the address that
 * it claims to have too (16), and its proof (8). From a server they are a key
 * for such proofs (16), and its own proof that it accepts a claim (8).
 */
#ifndef NFSRDMA_PRIVATE_DATA_H
#define NFSRDMA_PRIVATE_DATA_H

#include <nfsrdma/types.h>

NFSRDMA_BEGIN_DECLS

/* The most. A request on InfiniBand and RoCE has room for 56 bytes. */
#define NFSRDMA_PRIVATE_DATA_SIZE 48

/* Inline sizes are multiples of the smallest. */
#define NFSRDMA_INLINE_MIN 1024
#define NFSRDMA_INLINE_MAX 262144

struct nfsrdma_offer {
	__u32 send_size;
	__u32 recv_size;
	bool remote_invalidation;

	bool is_nfsrdma; /* the rest is present */
	bool inline_only; /* a client that cannot fall back on chunks */
	bool takes_dropped; /* a client that knows NFSRDMA_ERR_DROPPED */
	__u8 reject_cause; /* enum nfsrdma_cause, in a reject */
	bool takes_announcements; /* a client that wants the server's addresses */
	__u64 instance; /* new each time the modules load; 0 from an old client */

	bool has_claim;
	bool has_key;
	bool has_proof;
	__u8 claim[16]; /* an address of the connection's family */
	__u64 key[2];
	__u64 proof;
};

/* Needs NFSRDMA_PRIVATE_DATA_SIZE bytes of room; returns the length. */
__u32 nfsrdma_offer_encode(const struct nfsrdma_offer *offer, void *data);

/* Returns false, and the RFC's defaults, if @data holds no version 1 offer. */
bool nfsrdma_offer_decode(struct nfsrdma_offer *offer, const void *data,
			  __u32 length);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_PRIVATE_DATA_H */
