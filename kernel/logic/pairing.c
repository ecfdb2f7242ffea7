// SPDX-License-Identifier: GPL-2.0
/*
 * Rails are usually subnets, and a pair across two of them can resolve and then
 * never connect. So a listed server address goes with the local ones on its own
 * subnet if there are any. An announced one is untrusted, and goes with no other.
 */

#include "logic/pairing.h"

/* Stands for the port of an address that was not announced. */
#define UNKNOWN_PORT 0x80000000U

#define for_each_local(local, ends)  \
	for (local = (ends)->locals; \
	     local < (ends)->locals + (ends)->local_count; local++)

/* From the best to the worst way for a local address to reach a listed one. */
enum fit {
	ON_LINK,
	SPARE, /* by a router, and it has no server address on its own subnet */
	ROUTED,
	UNFIT,
};

/* The mounted address is number 0. */
static const struct nfsrdma_ip *remote_of(const struct nfsrdma_ends *ends,
					  unsigned int number)
{
	return number ? &ends->remotes[number - 1] : &ends->mounted;
}

static bool is_on_link(const struct nfsrdma_local *local,
		       const struct nfsrdma_ip *remote)
{
	return nfsrdma_ip_in_subnet(remote, &local->address,
				    local->prefix_length);
}

static enum fit fit_of(const struct nfsrdma_ends *ends,
		       const struct nfsrdma_local *local,
		       const struct nfsrdma_ip *remote)
{
	unsigned int i;

	if (local->address.length != remote->length)
		return UNFIT;
	if (is_on_link(local, remote))
		return ON_LINK;
	for (i = 0; i <= ends->remote_count; i++)
		if (is_on_link(local, remote_of(ends, i)))
			return ROUTED;
	return SPARE;
}

static struct nfsrdma_port_info remote_port(const struct nfsrdma_ends *ends,
					    unsigned int number)
{
	const struct nfsrdma_announcement *announcement = ends->announcement;
	__u32 i;

	for (i = 0; i < announcement->count; i++)
		if (nfsrdma_same_ip(&announcement->list[i].address,
				    remote_of(ends, number)))
			return announcement->list[i].port;
	return (struct nfsrdma_port_info){ .id = UNKNOWN_PORT + number };
}

/* With no @local, nothing is known of that end. */
static struct nfsrdma_listed_path path_of(const struct nfsrdma_local *local,
					  const struct nfsrdma_ip *remote,
					  struct nfsrdma_port_info port)
{
	struct nfsrdma_listed_path path = { .key.remote = *remote,
					    .remote_port = port };

	if (local) {
		path.key.local = local->address;
		path.source = local->address;
		path.local_port = local->port;
		path.node = local->node;
		path.losses = local->losses;
	}
	return path;
}

static void add(const struct nfsrdma_ends *ends,
		struct nfsrdma_listing *listing,
		struct nfsrdma_listed_path *path)
{
	unsigned int i;

	for (i = 0; i < listing->count; i++)
		if (nfsrdma_same_path(&listing->paths[i].key, &path->key))
			return;
	path->is_primary = nfsrdma_same_ip(&path->key.remote, &ends->mounted);
	path->is_home = path->is_primary && !listing->count;
	if (listing->count < listing->capacity)
		listing->paths[listing->count++] = *path;
}

/* Routing will choose the local address, so this is a guess. */
static void add_routed(const struct nfsrdma_ends *ends,
		       struct nfsrdma_listing *listing, unsigned int number)
{
	const struct nfsrdma_ip *remote = remote_of(ends, number);
	const struct nfsrdma_local *local, *guess = NULL;
	struct nfsrdma_listed_path path;

	for_each_local(local, ends)
		if ((!guess && is_on_link(local, remote)) ||
		    (!number &&
		     nfsrdma_same_ip(&local->address, &ends->home_source)))
			guess = local;
	path = path_of(guess, remote, remote_port(ends, number));
	path.key.local = (struct nfsrdma_ip){};
	add(ends, listing, &path);
}

static bool is_first_of_unit(const struct nfsrdma_ends *ends,
			     const struct nfsrdma_local *local,
			     const struct nfsrdma_ip *remote, enum fit fit)
{
	const struct nfsrdma_local *other;

	for (other = ends->locals; other < local; other++)
		if (other->unit == local->unit &&
		    fit_of(ends, other, remote) == fit)
			return false;
	return true;
}

static void add_listed(const struct nfsrdma_ends *ends,
		       struct nfsrdma_listing *listing, unsigned int number)
{
	const struct nfsrdma_ip *remote = remote_of(ends, number);
	const struct nfsrdma_local *local;
	struct nfsrdma_listed_path path;
	enum fit fit, best = UNFIT;

	for_each_local(local, ends) {
		fit = fit_of(ends, local, remote);
		best = fit < best ? fit : best;
	}
	for_each_local(local, ends) {
		if (best == UNFIT || listing->count == listing->capacity)
			return;
		if (fit_of(ends, local, remote) != best ||
		    !is_first_of_unit(ends, local, remote, best))
			continue;
		path = path_of(local, remote, remote_port(ends, number));
		add(ends, listing, &path);
	}
}

/* A second path between the same two ports would add nothing. */
static bool joins_new_ports(const struct nfsrdma_listing *listing,
			    const struct nfsrdma_local *local,
			    const struct nfsrdma_announced *remote)
{
	unsigned int i;

	for (i = 0; i < listing->count; i++)
		if (listing->paths[i].local_port.id == local->port.id &&
		    listing->paths[i].remote_port.id == remote->port.id)
			return false;
	return true;
}

static void add_discovered(const struct nfsrdma_ends *ends,
			   struct nfsrdma_listing *listing,
			   const struct nfsrdma_announced *remote)
{
	const struct nfsrdma_local *local;
	struct nfsrdma_listed_path path;

	for_each_local(local, ends) {
		if (!local->port.fabric ||
		    local->port.fabric != remote->port.fabric ||
		    !is_on_link(local, &remote->address) ||
		    nfsrdma_same_ip(&local->address, &remote->address) ||
		    !joins_new_ports(listing, local, remote))
			continue;
		path = path_of(local, &remote->address, remote->port);
		path.is_discovered = true;
		add(ends, listing, &path);
	}
}

/* A port of unknown speed is taken for as fast as any, so that it limits nothing. */
static void guess_speeds(struct nfsrdma_listing *listing)
{
	struct nfsrdma_listed_path *path,
		*end = listing->paths + listing->count;
	__u32 fastest = 1;

	for (path = listing->paths; path < end; path++)
		if (path->local_port.speed > fastest)
			fastest = path->local_port.speed;
	for (path = listing->paths; path < end; path++) {
		if (!path->local_port.speed)
			path->local_port.speed = fastest;
		if (!path->remote_port.speed)
			path->remote_port.speed = fastest;
	}
}

unsigned int nfsrdma_pairing_capacity(const struct nfsrdma_ends *ends)
{
	unsigned int count = (ends->remote_count + 1) *
			     (ends->locals_are_listed ? ends->local_count : 1);

	if (ends->discovers)
		count += ends->announcement->count * ends->local_count;
	return count < NFSRDMA_MAX_PATHS ? count : NFSRDMA_MAX_PATHS;
}

void nfsrdma_pair(const struct nfsrdma_ends *ends,
		  struct nfsrdma_listing *listing)
{
	unsigned int i;

	for (i = 0; i <= ends->remote_count; i++) {
		if (ends->locals_are_listed)
			add_listed(ends, listing, i);
		else
			add_routed(ends, listing, i);
	}
	for (i = 0; ends->discovers && i < ends->announcement->count; i++)
		add_discovered(ends, listing, &ends->announcement->list[i]);
	guess_speeds(listing);
}
