// SPDX-License-Identifier: GPL-2.0
/* The table of RDMA ports, and the addresses that they have. */

#include <linux/inetdevice.h>
#include <linux/jhash.h>
#include <linux/parser.h>
#include <linux/sched/mm.h>
#include <net/addrconf.h>

#include "core/core.h"
#include "core/rdma/survey.h"

#define SURVEY_PERIOD (2 * HZ)
#define AWAIT_LIMIT HZ

/* Interfaces with an address that are looked at. */
#define INTERFACES_MAX 256

/* A port whose device has gone stays for so long, so that its paths show as down. */
#define PORT_MEMORY (3600 * HZ)

struct nfsrdma_port_table {
	struct rcu_head rcu;
	unsigned int count;
	struct nfsrdma_port ports[];
};

static const struct nfsrdma_port *
find_port(const struct nfsrdma_port_table *table, int ifindex)
{
	unsigned int i;

	for (i = 0; table && i < table->count; i++)
		if (table->ports[i].ifindex == ifindex)
			return &table->ports[i];
	return NULL;
}

static void walk_ipv4(struct nfsrdma_own_address *own, nfsrdma_visit_fn visit,
		      void *context)
{
	const struct in_device *in_dev = __in_dev_get_rcu(own->dev);
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return;
	own->ip = (struct nfsrdma_ip){ .length = sizeof(ifa->ifa_local) };
	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		memcpy(own->ip.bytes, &ifa->ifa_local, own->ip.length);
		own->prefix_length = ifa->ifa_prefixlen;
		own->is_secondary = ifa->ifa_flags & IFA_F_SECONDARY;
		visit(own, context);
	}
}

static void walk_ipv6(struct nfsrdma_own_address *own, nfsrdma_visit_fn visit,
		      void *context)
{
#if IS_ENABLED(CONFIG_IPV6)
	struct inet6_dev *idev = __in6_dev_get(own->dev);
	const struct inet6_ifaddr *ifa;

	if (!idev)
		return;
	own->ip = (struct nfsrdma_ip){ .length = sizeof(ifa->addr) };
	read_lock_bh(&idev->lock);
	/* The newest address is first in the list. */
	list_for_each_entry_reverse(ifa, &idev->addr_list, if_list) {
		if (ifa->scope ||
		    ifa->flags & (IFA_F_TENTATIVE | IFA_F_TEMPORARY))
			continue;
		memcpy(own->ip.bytes, &ifa->addr, own->ip.length);
		own->prefix_length = ifa->prefix_len;
		own->is_secondary = ifa->flags & IFA_F_DEPRECATED;
		visit(own, context);
	}
	read_unlock_bh(&idev->lock);
#endif
}

/**
 * nfsrdma_ports_walk - visit the namespace's addresses as they are now
 * @ports: the namespace's
 * @visit: must not sleep
 * @context: for @visit
 *
 * IPv6 addresses that are link-local, temporary or tentative are left out.
 *
 * Context: Process context; does not sleep.
 */
void nfsrdma_ports_walk(struct nfsrdma_ports *ports, nfsrdma_visit_fn visit,
			void *context)
{
	struct nfsrdma_own_address own;
	struct net_device *dev;

	rcu_read_lock();
	for_each_netdev_rcu(ports->net, dev) {
		own.dev = dev;
		own.port =
			find_port(rcu_dereference(ports->table), dev->ifindex);
		walk_ipv4(&own, visit, context);
		walk_ipv6(&own, visit, context);
	}
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(nfsrdma_ports_walk);

/**
 * nfsrdma_addr_matches - check whether an entry of a list names an address
 * @addr: the entry; a pattern is tried on the interface and on its RDMA device
 * @own: from nfsrdma_ports_walk()
 *
 * Context: The visit.
 * Return: true if it does.
 */
bool nfsrdma_addr_matches(const struct nfsrdma_addr *addr,
			  const struct nfsrdma_own_address *own)
{
	if (addr->ip.length)
		return nfsrdma_ip_in_subnet(&own->ip, &addr->ip,
					    addr->prefix_length);
	return match_wildcard(addr->pattern, own->dev->name) ||
	       (own->port && match_wildcard(addr->pattern, own->port->device));
}
EXPORT_SYMBOL_GPL(nfsrdma_addr_matches);

struct interfaces {
	unsigned int count;
	struct interface {
		struct nfsrdma_ip ip;
		int ifindex;
		int carrier_changes;
	} list[INTERFACES_MAX];
};

static void collect_interface(const struct nfsrdma_own_address *own,
			      void *context)
{
	struct interfaces *found = context;

	if (own->dev->flags & IFF_LOOPBACK || found->count == INTERFACES_MAX ||
	    (found->count &&
	     found->list[found->count - 1].ifindex == own->dev->ifindex))
		return;
	found->list[found->count++] =
		(struct interface){ own->ip, own->dev->ifindex,
				    atomic_read(&own->dev->carrier_up_count) };
}

static void add_to_digest(const struct nfsrdma_own_address *own, void *context)
{
	u32 *digest = context;

	if (!own->port)
		return;
	*digest = jhash(&own->ip, sizeof(own->ip), *digest);
	*digest = jhash(&own->port->info, sizeof(own->port->info), *digest);
}

/* VLANs of one port share its id, which is the index of the first. */
static void add_port(struct nfsrdma_port_table *table)
{
	struct nfsrdma_port *port = &table->ports[table->count++];
	const struct nfsrdma_port *first = table->ports;

	while (first->number != port->number ||
	       strcmp(first->device, port->device))
		first++;
	port->info.id = first->ifindex;
}

static struct nfsrdma_port_table *
make_table(struct net *net, const struct interfaces *found,
	   const struct nfsrdma_port_table *old)
{
	struct nfsrdma_port_table *table =
		kvzalloc(struct_size(table, ports, found->count), GFP_KERNEL);
	const struct interface *interface;

	for (interface = found->list;
	     table && interface < found->list + found->count; interface++) {
		const struct nfsrdma_port *known =
			find_port(old, interface->ifindex);
		struct nfsrdma_port *port = &table->ports[table->count];

		*port = known ? *known : (struct nfsrdma_port){};
		port->ifindex = interface->ifindex;
		if (port->carrier_changes != interface->carrier_changes)
			port->speed_at = 0;
		port->carrier_changes = interface->carrier_changes;
		if (nfsrdma_survey_port(net, &interface->ip, port))
			port->found_at = jiffies;
		else if (!known || jiffies - known->found_at > PORT_MEMORY)
			continue;
		add_port(table);
	}
	return table;
}

static void survey(struct work_struct *work)
{
	struct nfsrdma_ports *ports =
		container_of(work, struct nfsrdma_ports, work);
	/* Only this work changes the table. */
	struct nfsrdma_port_table *table = NULL,
				  *old = rcu_dereference_raw(ports->table);
	unsigned int flags = memalloc_nofs_save();
	struct interfaces *found = kvzalloc(sizeof(*found), GFP_KERNEL);
	u32 digest = 0;

	if (found) {
		nfsrdma_ports_walk(ports, collect_interface, found);
		table = make_table(ports->net, found, old);
	}
	kvfree(found);
	memalloc_nofs_restore(flags);

	if (table) {
		rcu_assign_pointer(ports->table, table);
		if (old)
			kvfree_rcu(old, rcu);
		nfsrdma_ports_walk(ports, add_to_digest, &digest);
		if (digest != ports->digest)
			atomic_inc(&ports->epoch);
		ports->digest = digest;
	}
	WRITE_ONCE(ports->surveyed_at, jiffies);
	smp_mb(); /* as wake_up_var() requires */
	wake_up_var(&ports->surveyed_at);
	put_net(ports->net);
}

static bool is_fresh(const struct nfsrdma_ports *ports)
{
	return jiffies - READ_ONCE(ports->surveyed_at) < SURVEY_PERIOD;
}

/**
 * nfsrdma_ports_want - have the table brought up to date, if it is old
 * @ports: of a namespace that the caller holds a reference to
 *
 * Context: Does not sleep.
 * Return: false if there is no table yet.
 */
bool nfsrdma_ports_want(struct nfsrdma_ports *ports)
{
	if (!is_fresh(ports) && !work_busy(&ports->work)) {
		get_net(ports->net);
		if (!queue_work(nfsrdma_wq, &ports->work))
			put_net(ports->net);
	}
	return rcu_access_pointer(ports->table);
}
EXPORT_SYMBOL_GPL(nfsrdma_ports_want);

/**
 * nfsrdma_ports_await - like nfsrdma_ports_want(), but wait for up to a second
 * @ports: of a namespace that the caller holds a reference to
 *
 * Context: Sleeps.
 */
void nfsrdma_ports_await(struct nfsrdma_ports *ports)
{
	nfsrdma_ports_want(ports);
	wait_var_event_timeout(&ports->surveyed_at, is_fresh(ports),
			       AWAIT_LIMIT);
}
EXPORT_SYMBOL_GPL(nfsrdma_ports_await);

void nfsrdma_ports_init(struct nfsrdma_ports *ports, struct net *net)
{
	ports->net = net;
	ports->surveyed_at = jiffies - SURVEY_PERIOD;
	INIT_WORK(&ports->work, survey);
}

void nfsrdma_ports_destroy(struct nfsrdma_ports *ports)
{
	flush_work(&ports->work);
	kvfree(rcu_dereference_raw(ports->table));
}
