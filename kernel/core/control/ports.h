/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which interfaces of a namespace have an RDMA port. Asking an adapter can take
 * long, most of all when it has just failed, so a worker does that, and only
 * while someone asks for the table. Its readers never wait.
 */
#ifndef NFSRDMA_CORE_PORTS_H
#define NFSRDMA_CORE_PORTS_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "core/control/addrs.h"

struct nfsrdma_port {
	int ifindex;
	char device[IB_DEVICE_NAME_MAX];
	u32 number;
	struct nfsrdma_port_info info;
	int node;
	u64 losses;

	/* The worker's. */
	unsigned long found_at;
	unsigned long speed_at;
	int carrier_changes;
};

struct nfsrdma_port_table;

struct nfsrdma_ports {
	struct net *net;
	struct work_struct work;
	struct nfsrdma_port_table __rcu *table; /* NULL before the first survey */
	unsigned long surveyed_at;
	u32 digest; /* of the ports and their addresses */
	/* Rises when those change, or anything else that a server announces. */
	atomic_t epoch;
};

/* An address of this host. The pointers last only for the visit. */
struct nfsrdma_own_address {
	struct nfsrdma_ip ip;
	unsigned int prefix_length;
	bool is_secondary;
	const struct net_device *dev;
	const struct nfsrdma_port *port; /* NULL if the interface has none */
};

typedef void (*nfsrdma_visit_fn)(const struct nfsrdma_own_address *own,
				 void *context);

void nfsrdma_ports_init(struct nfsrdma_ports *ports, struct net *net);
void nfsrdma_ports_destroy(struct nfsrdma_ports *ports);
bool nfsrdma_ports_want(struct nfsrdma_ports *ports);
void nfsrdma_ports_await(struct nfsrdma_ports *ports);
void nfsrdma_ports_walk(struct nfsrdma_ports *ports, nfsrdma_visit_fn visit,
			void *context);
bool nfsrdma_addr_matches(const struct nfsrdma_addr *addr,
			  const struct nfsrdma_own_address *own);

#endif /* NFSRDMA_CORE_PORTS_H */
