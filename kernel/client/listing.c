// SPDX-License-Identifier: GPL-2.0
/* Gathering the addresses of both ends, for logic/pairing.c to make paths of. */

#include "client/listing.h"
#include "logic/pairing.h"

#define GFP_LISTING (GFP_NOIO | __GFP_NOWARN)

struct gathering {
	const struct nfsrdma_addr *entry; /* NULL: every address with RDMA */
	int entry_number;
	struct nfsrdma_ends *ends;
	struct nfsrdma_local *locals;
};

/* An interface may have hundreds of addresses, and one for each subnet will do. */
static bool is_redundant(const struct gathering *gathering,
			 const struct nfsrdma_local *local)
{
	const struct nfsrdma_local *other;

	if (nfsrdma_same_ip(&local->address, &gathering->ends->home_source))
		return false;
	for (other = gathering->locals;
	     other < gathering->locals + gathering->ends->local_count; other++)
		if (other->unit == local->unit &&
		    nfsrdma_ip_in_subnet(&local->address, &other->address,
					 other->prefix_length))
			return true;
	return false;
}

static void gather_local(const struct nfsrdma_own_address *own, void *context)
{
	struct gathering *gathering = context;
	const struct nfsrdma_addr *entry = gathering->entry;
	struct nfsrdma_local local = {
		.address = own->ip,
		.prefix_length = own->prefix_length,
		.unit = entry && nfsrdma_addr_is_single(entry) ?
				-1 - gathering->entry_number :
				own->dev->ifindex,
		.node = NUMA_NO_NODE,
	};

	if (entry ? !nfsrdma_addr_matches(entry, own) : !own->port)
		return;
	if (own->port) {
		local.port = own->port->info;
		local.node = own->port->node;
		local.losses = own->port->losses;
	}
	if (gathering->ends->local_count < NFSRDMA_MAX_ADDRS &&
	    !is_redundant(gathering, &local))
		gathering->locals[gathering->ends->local_count++] = local;
}

static void gather_locals(struct nfsrdma_ports *ports,
			  const struct nfsrdma_addr_list *list,
			  struct gathering *gathering)
{
	unsigned int i;

	nfsrdma_ports_want(ports);
	if (!gathering->ends->locals_are_listed)
		nfsrdma_ports_walk(ports, gather_local, gathering);
	for (i = 0; list && i < list->count; i++) {
		gathering->entry = &list->entries[i];
		gathering->entry_number = i;
		nfsrdma_ports_walk(ports, gather_local, gathering);
	}
}

/* What is known of the server's end. */
struct remotes {
	struct nfsrdma_announcement announcement;
	struct nfsrdma_ip listed[NFSRDMA_MAX_ADDRS];
};

static void gather_remotes(struct nfsrdma_client_group *group,
			   const struct nfsrdma_addr_list *list,
			   struct remotes *remotes, struct nfsrdma_ends *ends)
{
	spin_lock(&group->lock);
	if (group->shared.ticket.address.length)
		remotes->announcement = group->announcement;
	ends->home_source = group->shared.home_source;
	spin_unlock(&group->lock);

	for (; list && ends->remote_count < list->count; ends->remote_count++)
		remotes->listed[ends->remote_count] =
			list->entries[ends->remote_count].ip;
	ends->remotes = remotes->listed;
	ends->announcement = &remotes->announcement;
}

static struct nfsrdma_listing *pair(const struct nfsrdma_ends *ends)
{
	unsigned int capacity = nfsrdma_pairing_capacity(ends);
	struct nfsrdma_listing *listing =
		kzalloc(sizeof(*listing) + capacity * sizeof(*listing->paths),
			GFP_LISTING);

	if (listing) {
		listing->capacity = capacity;
		listing->paths = (void *)(listing + 1);
		nfsrdma_pair(ends, listing);
	}
	return listing;
}

struct nfsrdma_listing *
nfsrdma_list_group_paths(struct nfsrdma_client_group *group,
			 const struct nfsrdma_settings *settings,
			 const struct nfsrdma_lists *lists)
{
	struct nfsrdma_ends ends = {
		.mounted = nfsrdma_ip_of(&group->address),
		.locals_are_listed = settings->value[NFSRDMA_KEY_LOCAL_ADDRS],
		.discovers = nfsrdma_discovers(settings),
	};
	struct remotes *remotes = kzalloc(sizeof(*remotes), GFP_LISTING);
	struct gathering gathering = {
		.ends = &ends,
		.locals = kcalloc(NFSRDMA_MAX_ADDRS, sizeof(*ends.locals),
				  GFP_LISTING),
	};
	struct nfsrdma_listing *listing = NULL;

	if (remotes && gathering.locals) {
		gather_remotes(group, lists->of[NFSRDMA_REMOTE_ADDRS], remotes,
			       &ends);
		ends.locals = gathering.locals;
		if (ends.locals_are_listed || ends.remote_count ||
		    remotes->announcement.count)
			gather_locals(group->ports,
				      lists->of[NFSRDMA_LOCAL_ADDRS],
				      &gathering);
		listing = pair(&ends);
	}
	kfree(gathering.locals);
	kfree(remotes);
	return listing;
}
