/* SPDX-License-Identifier: GPL-2.0 */
/* An IP address for the portable code, and what is known of the RDMA port behind one. */
#ifndef NFSRDMA_IP_H
#define NFSRDMA_IP_H

#include <nfsrdma/types.h>

NFSRDMA_BEGIN_DECLS

/* Unused bytes are zero. */
struct nfsrdma_ip {
	__u32 length; /* 4, 16, or 0 for no address */
	__u8 bytes[16];
	__u32 scope; /* the interface of a link-local IPv6 address */
};

static inline bool nfsrdma_same_ip(const struct nfsrdma_ip *a,
				   const struct nfsrdma_ip *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* @prefix_length must be within the length of @subnet. */
static inline bool nfsrdma_ip_in_subnet(const struct nfsrdma_ip *ip,
					const struct nfsrdma_ip *subnet,
					unsigned int prefix_length)
{
	unsigned int whole = prefix_length / 8, bits = prefix_length % 8;

	return ip->length == subnet->length &&
	       !memcmp(ip->bytes, subnet->bytes, whole) &&
	       (!bits ||
		!((ip->bytes[whole] ^ subnet->bytes[whole]) >> (8 - bits)));
}

/* Only ports of one kind can reach each other. The numbers are on the wire. */
enum nfsrdma_fabric {
	NFSRDMA_FABRIC_UNKNOWN,
	NFSRDMA_FABRIC_INFINIBAND,
	NFSRDMA_FABRIC_ROCE,
	NFSRDMA_FABRIC_IWARP,
};

struct nfsrdma_port_info {
	__u32 id; /* the same for all addresses of one port; below 2^31 */
	__u32 speed; /* in Mb/s; 0 if it is not known */
	__u32 fabric;
};

NFSRDMA_END_DECLS

#endif /* NFSRDMA_IP_H */
