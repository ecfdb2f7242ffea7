// SPDX-License-Identifier: GPL-2.0
/* Finding a client's group; the settings that last worked for it, and its exports. */

#include <linux/sunrpc/addr.h>

#include "client/group.h"
#include "client/known.h"
#include "core/clock.h"

static LIST_HEAD(groups);
static DEFINE_SPINLOCK(groups_lock);

struct nfsrdma_client_group *nfsrdma_group_get(struct net *net,
					       const void *address)
{
	struct nfsrdma_client_group *group,
		*fresh = kvzalloc(sizeof(*fresh), GFP_KERNEL);

	if (!fresh)
		return NULL;
	fresh->net = net;
	fresh->ports = &nfsrdma_net(net)->ports;
	nfsrdma_address_set(&fresh->address, address);
	rpc_set_port(&fresh->address.sa, 0);
	spin_lock_init(&fresh->lock);
	nfsrdma_known_server_recall(fresh);

	spin_lock(&groups_lock);
	list_add_tail(&fresh->node, &groups);
	list_for_each_entry(group, &groups, node)
		if (group == fresh ||
		    (net_eq(group->net, net) &&
		     rpc_cmp_addr(&group->address.sa, &fresh->address.sa)))
			break;
	group->refs++;
	if (group != fresh)
		list_del(&fresh->node);
	spin_unlock(&groups_lock);

	if (group != fresh)
		kvfree(fresh);
	return group;
}

void nfsrdma_group_put(struct nfsrdma_client_group *group)
{
	bool last;

	spin_lock(&groups_lock);
	last = !--group->refs;
	if (last)
		list_del(&group->node);
	spin_unlock(&groups_lock);
	if (!last)
		return;
	nfsrdma_known_server_store(group);
	nfsrdma_list_assign(&group->proven_locals, NULL);
	kvfree(group);
}

void nfsrdma_group_join(struct nfsrdma_client_group *group,
			struct nfsrdma_machine *machine)
{
	spin_lock(&group->lock);
	nfsrdma_machine_join(machine, &group->shared);
	spin_unlock(&group->lock);
}

void nfsrdma_group_leave(struct nfsrdma_client_group *group,
			 struct nfsrdma_machine *machine)
{
	spin_lock(&group->lock);
	nfsrdma_machine_leave(machine);
	spin_unlock(&group->lock);
}

/*
 * Two things are never brought back: memreg=physical, which opens all memory,
 * and remote-addrs, since a removed address may belong to another server now.
 */
static u32 restorable_keys(const struct nfsrdma_settings *proven)
{
	u32 keys = proven->mask ? NFSRDMA_PATH_KEYS | NFSRDMA_QUEUE_KEYS : 0;

	if (proven->value[NFSRDMA_KEY_MEMREG] == NFSRDMA_MEMREG_PHYSICAL)
		keys &= ~BIT(NFSRDMA_KEY_MEMREG);
	return keys;
}

u32 nfsrdma_group_unproven(struct nfsrdma_client_group *group,
			   const struct nfsrdma_settings *settings)
{
	u32 keys;

	spin_lock(&group->lock);
	keys = nfsrdma_settings_differ(settings, &group->proven) &
	       restorable_keys(&group->proven);
	spin_unlock(&group->lock);
	return keys;
}

void nfsrdma_group_fall_back(struct nfsrdma_client_group *group,
			     struct nfsrdma_settings *settings,
			     struct nfsrdma_lists *lists)
{
	const struct nfsrdma_settings *proven = &group->proven;
	unsigned int key;

	spin_lock(&group->lock);
	for (key = 1; key < NFSRDMA_KEY_COUNT; key++)
		if (restorable_keys(proven) & BIT(key))
			settings->value[key] = proven->value[key];
	if (restorable_keys(proven))
		nfsrdma_list_assign(&lists->of[NFSRDMA_LOCAL_ADDRS],
				    group->proven_locals);
	spin_unlock(&group->lock);
}

static bool add_export(struct nfsrdma_exports *exports,
		       const struct nfsrdma_export *root)
{
	u32 i;

	for (i = 0; i < exports->count; i++)
		if (!memcmp(&exports->list[i], root, sizeof(*root)))
			return false;
	if (exports->count == NFSRDMA_MAX_EXPORTS)
		memmove(exports->list, exports->list + 1,
			--exports->count * sizeof(*root));
	exports->list[exports->count++] = *root;
	return true;
}

void nfsrdma_group_note_mount(struct nfsrdma_client_group *group,
			      const struct nfsrdma_export *root)
{
	spin_lock(&group->lock);
	nfsrdma_mount_walks(&group->shared, !root, nfsrdma_now());
	if (root ? add_export(&group->exports, root) : group->exports.count)
		WRITE_ONCE(group->shared.exports, group->shared.exports + 1);
	spin_unlock(&group->lock);
}

u32 nfsrdma_group_copy_exports(struct nfsrdma_client_group *group,
			       struct nfsrdma_exports *exports)
{
	u32 count;

	spin_lock(&group->lock);
	*exports = group->exports;
	count = group->shared.exports;
	spin_unlock(&group->lock);
	return count;
}

bool nfsrdma_group_can_be(struct nfsrdma_client_group *group,
			  const struct nfsrdma_ip *identity,
			  const struct nfsrdma_ip *source)
{
	const struct nfsrdma_ip *claim = &group->shared.ticket.address;
	bool found;

	spin_lock(&group->lock);
	found = group->shared.paths.count > 1 &&
		(!claim->length || nfsrdma_same_ip(claim, identity)) &&
		nfsrdma_paths_have_source(&group->shared.paths, source);
	spin_unlock(&group->lock);
	return found;
}

bool nfsrdma_group_has_rail(struct nfsrdma_client_group *group,
			    const struct nfsrdma_ip *source)
{
	const struct nfsrdma_paths *paths = &group->shared.paths;
	bool found = false;
	unsigned int i;

	spin_lock(&group->lock);
	for (i = 0; i < paths->known_count; i++)
		found |=
			paths->table[i].has_joined &&
			nfsrdma_same_ip(&paths->table[i].listed.source, source);
	spin_unlock(&group->lock);
	return found;
}

bool nfsrdma_group_describe(struct nfsrdma_client_group *group,
			    const struct nfsrdma_machine *machine,
			    unsigned int index, struct nfsrdma_path_info *info)
{
	const struct nfsrdma_paths *paths = &group->shared.paths;
	const struct nfsrdma_machine *member;
	const struct nfsrdma_path *path;

	spin_lock(&group->lock);
	path = index < paths->count ? &paths->table[index] : NULL;
	if (path) {
		*info = (struct nfsrdma_path_info){
			.state = path->state,
			.cause = path->cause,
			.is_discovered = path->listed.is_discovered,
		};
		if (!path->cause && path->lossy_until > nfsrdma_now())
			info->cause = NFSRDMA_CAUSE_LINK_ERRORS;
		nfsrdma_path_addresses(&path->listed.key, &info->local,
				       &info->remote);
		nfsrdma_for_each_member(member, &group->shared) {
			if (!nfsrdma_is_on(&member->queues[NFSRDMA_OPEN],
					   &path->listed.key))
				continue;
			info->connections++;
			info->is_current |= member == machine;
		}
	}
	spin_unlock(&group->lock);
	return path;
}
