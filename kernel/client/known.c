// SPDX-License-Identifier: GPL-2.0
/* The servers that a namespace has mounted, and has no mount of now. */

#include <linux/sunrpc/addr.h>
#include <net/netns/generic.h>

#include "client/known.h"

#define SERVERS_MAX 256

struct known_server {
	struct list_head node;
	union nfsrdma_address address;
	u64 instance;
	struct nfsrdma_ticket ticket;
	struct nfsrdma_ip home_source;
	struct nfsrdma_announcement announcement;
};

struct known_servers {
	spinlock_t lock; /* guards the rest */
	struct list_head list; /* oldest first */
	unsigned int count;
};

static unsigned int known_servers_id;

static void forget(struct known_servers *known, struct known_server *server)
{
	list_del(&server->node);
	known->count--;
	kfree_sensitive(server);
}

static struct known_server *find(struct known_servers *known,
				 const union nfsrdma_address *address)
{
	struct known_server *server;

	lockdep_assert_held(&known->lock);
	list_for_each_entry(server, &known->list, node)
		if (rpc_cmp_addr(&server->address.sa, &address->sa))
			return server;
	return NULL;
}

void nfsrdma_known_server_store(const struct nfsrdma_client_group *group)
{
	struct known_servers *known = net_generic(group->net, known_servers_id);
	struct known_server *old, *server = NULL;

	if (group->shared.ticket.address.length && group->announcement.count)
		server = kmalloc(sizeof(*server), NFSRDMA_GFP_TRY);

	spin_lock(&known->lock);
	old = find(known, &group->address);
	if (!old && server && known->count == SERVERS_MAX)
		old = list_first_entry(&known->list, struct known_server, node);
	if (old)
		forget(known, old);
	if (server) {
		server->address = group->address;
		server->instance = group->shared.instance;
		server->ticket = group->shared.ticket;
		server->home_source = group->shared.home_source;
		server->announcement = group->announcement;
		list_add_tail(&server->node, &known->list);
		known->count++;
	}
	spin_unlock(&known->lock);
}

void nfsrdma_known_server_recall(struct nfsrdma_client_group *group)
{
	struct known_servers *known = net_generic(group->net, known_servers_id);
	const struct known_server *server;

	spin_lock(&known->lock);
	server = find(known, &group->address);
	if (server) {
		group->shared.instance = server->instance;
		group->shared.ticket = server->ticket;
		group->shared.home_source = server->home_source;
		group->announcement = server->announcement;
	}
	spin_unlock(&known->lock);
}

static int __net_init known_servers_init(struct net *net)
{
	struct known_servers *known = net_generic(net, known_servers_id);

	spin_lock_init(&known->lock);
	INIT_LIST_HEAD(&known->list);
	return 0;
}

static void __net_exit known_servers_exit(struct net *net)
{
	struct known_servers *known = net_generic(net, known_servers_id);
	struct known_server *server, *next;

	list_for_each_entry_safe(server, next, &known->list, node)
		forget(known, server);
}

static struct pernet_operations known_servers_ops = {
	.init = known_servers_init,
	.exit = known_servers_exit,
	.id = &known_servers_id,
	.size = sizeof(struct known_servers),
};

int nfsrdma_known_servers_init(void)
{
	return register_pernet_subsys(&known_servers_ops);
}

void nfsrdma_known_servers_exit(void)
{
	unregister_pernet_subsys(&known_servers_ops);
}
