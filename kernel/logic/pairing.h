/* SPDX-License-Identifier: GPL-2.0 */
/* From the addresses of the two ends to the paths between them. */
#ifndef NFSRDMA_LOGIC_PAIRING_H
#define NFSRDMA_LOGIC_PAIRING_H

#include <nfsrdma/announcement.h>

#include "logic/paths.h"

NFSRDMA_BEGIN_DECLS

struct nfsrdma_local {
	struct nfsrdma_ip address;
	__u32 prefix_length;
	/* Of the addresses that share this number, a server address gets only one. */
	int unit;
	struct nfsrdma_port_info port; /* zero if no RDMA port is known */
	int node;
	__u64 losses;
};

struct nfsrdma_ends {
	/* Those that local-addrs names, in its order; without it, all that have RDMA. */
	const struct nfsrdma_local *locals;
	unsigned int local_count;
	bool locals_are_listed;
	struct nfsrdma_ip home_source; /* that routing last chose, if known */

	struct nfsrdma_ip mounted;
	const struct nfsrdma_ip *remotes; /* those in remote-addrs */
	unsigned int remote_count;
	const struct nfsrdma_announcement *announcement;
	bool discovers; /* make paths to the announced addresses too */
};

/* The capacity that a listing needs. */
unsigned int nfsrdma_pairing_capacity(const struct nfsrdma_ends *ends);
/* Fill in an empty listing. The home path comes first. */
void nfsrdma_pair(const struct nfsrdma_ends *ends,
		  struct nfsrdma_listing *listing);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_LOGIC_PAIRING_H */
