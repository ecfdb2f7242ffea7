/* SPDX-License-Identifier: GPL-2.0 */
/* An IPv4 or IPv6 socket address, smaller than a sockaddr_storage. */
#ifndef NFSRDMA_CORE_ADDRESS_H
#define NFSRDMA_CORE_ADDRESS_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/socket.h>
#include <linux/string.h>
#include <net/ipv6.h>
#include <nfsrdma/ip.h>

union nfsrdma_address {
	struct sockaddr sa; /* AF_UNSPEC: not known */
	struct sockaddr_in in4;
	struct sockaddr_in6 in6;
};

static inline size_t nfsrdma_sockaddr_size(const struct sockaddr *sa)
{
	if (sa->sa_family == AF_INET)
		return sizeof(struct sockaddr_in);
	return sa->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : 0;
}

static inline void nfsrdma_address_set(union nfsrdma_address *address,
				       const void *sockaddr)
{
	memset(address, 0, sizeof(*address));
	memcpy(address, sockaddr, nfsrdma_sockaddr_size(sockaddr));
}

/* The address alone, in network order; returns its length. */
static inline size_t nfsrdma_address_bytes(const union nfsrdma_address *address,
					   const u8 **bytes)
{
	if (address->sa.sa_family == AF_INET) {
		*bytes = (const u8 *)&address->in4.sin_addr;
		return sizeof(struct in_addr);
	}
	*bytes = address->in6.sin6_addr.s6_addr;
	return sizeof(struct in6_addr);
}

static inline struct nfsrdma_ip
nfsrdma_ip_of(const union nfsrdma_address *address)
{
	struct nfsrdma_ip ip = {};
	const u8 *bytes;

	if (address->sa.sa_family == AF_UNSPEC)
		return ip;
	ip.length = nfsrdma_address_bytes(address, &bytes);
	memcpy(ip.bytes, bytes, ip.length);
	if (address->sa.sa_family == AF_INET6 &&
	    ipv6_addr_type(&address->in6.sin6_addr) & IPV6_ADDR_LINKLOCAL)
		ip.scope = address->in6.sin6_scope_id;
	return ip;
}

/* With port 0. */
static inline void nfsrdma_address_set_ip(union nfsrdma_address *address,
					  const struct nfsrdma_ip *ip)
{
	memset(address, 0, sizeof(*address));
	if (ip->length == sizeof(struct in_addr)) {
		address->in4.sin_family = AF_INET;
		memcpy(&address->in4.sin_addr, ip->bytes,
		       sizeof(struct in_addr));
	} else if (ip->length) {
		address->in6.sin6_family = AF_INET6;
		memcpy(&address->in6.sin6_addr, ip->bytes, sizeof(ip->bytes));
		address->in6.sin6_scope_id = ip->scope;
	}
}

#endif /* NFSRDMA_CORE_ADDRESS_H */
