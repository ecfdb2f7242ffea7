/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A server's list of its RDMA addresses. It goes, without a credit,
 * only to a client whose private data asks for it. After a transport header of
 * type NFSRDMA_ANNOUNCE with no chunks comes a count, and for each address:
 *
 *	address (16 bytes, of the connection's family), port id, speed, fabric
 */
#ifndef NFSRDMA_ANNOUNCEMENT_H
#define NFSRDMA_ANNOUNCEMENT_H

#include <nfsrdma/header.h>
#include <nfsrdma/ip.h>

NFSRDMA_BEGIN_DECLS

/* So many fit the smallest inline size. */
#define NFSRDMA_MAX_ANNOUNCED 32

#define NFSRDMA_ANNOUNCEMENT_SIZE(count) (NFSRDMA_HEADER_MIN + 4 + 28 * (count))

struct nfsrdma_announced {
	struct nfsrdma_ip address;
	struct nfsrdma_port_info port;
};

struct nfsrdma_announcement {
	__u32 count;
	struct nfsrdma_announced list[NFSRDMA_MAX_ANNOUNCED];
};

void nfsrdma_announcement_encode(
	const struct nfsrdma_announcement *announcement, void *message);

/* False if the length of @message disagrees with its count, or that is too high. */
bool nfsrdma_announcement_decode(struct nfsrdma_announcement *announcement,
				 const void *message, __u32 length,
				 __u32 address_length);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_ANNOUNCEMENT_H */
