/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clients of one namespace that go to one server address. logic/machine.h
 * says what they share; this adds the lock, the addresses and the settings.
 */
#ifndef NFSRDMA_CLIENT_GROUP_H
#define NFSRDMA_CLIENT_GROUP_H

#include <nfsrdma/announcement.h>

#include "core/control/conn.h"
#include "logic/machine.h"

struct nfsrdma_client_group {
	struct list_head node;
	struct net *net;
	struct nfsrdma_ports *ports;
	union nfsrdma_address address;
	unsigned int refs; /* under the list's lock */

	/* Guards the rest, and the machine of each member. Innermost. */
	spinlock_t lock;
	struct nfsrdma_group shared;
	struct nfsrdma_settings proven; /* those of the latest connection */
	struct nfsrdma_addr_list *proven_locals;
	struct nfsrdma_error last_failure; /* of a member's attempt */
	struct nfsrdma_announcement announcement;
	struct nfsrdma_exports
		exports; /* the latest that were mounted; oldest first */
};

static inline void nfsrdma_path_addresses(const struct nfsrdma_path_key *path,
					  union nfsrdma_address *local,
					  union nfsrdma_address *remote)
{
	nfsrdma_address_set_ip(local, &path->local);
	nfsrdma_address_set_ip(remote, &path->remote);
}

static inline u32 nfsrdma_group_payload(struct nfsrdma_client_group *group)
{
	return READ_ONCE(group->shared.payload);
}

/* NULL if memory is short. */
struct nfsrdma_client_group *nfsrdma_group_get(struct net *net,
					       const void *address);
void nfsrdma_group_put(struct nfsrdma_client_group *group);
void nfsrdma_group_join(struct nfsrdma_client_group *group,
			struct nfsrdma_machine *machine);
void nfsrdma_group_leave(struct nfsrdma_client_group *group,
			 struct nfsrdma_machine *machine);
/* The keys in @settings that a fallback would change; and making that change. */
u32 nfsrdma_group_unproven(struct nfsrdma_client_group *group,
			   const struct nfsrdma_settings *settings);
void nfsrdma_group_fall_back(struct nfsrdma_client_group *group,
			     struct nfsrdma_settings *settings,
			     struct nfsrdma_lists *lists);
/* With no @root, a mount has begun whose export is not known yet. */
void nfsrdma_group_note_mount(struct nfsrdma_client_group *group,
			      const struct nfsrdma_export *root);
/* Returns the count in group->shared.exports that the copy belongs to. */
u32 nfsrdma_group_copy_exports(struct nfsrdma_client_group *group,
			       struct nfsrdma_exports *exports);
/* Whether there is another path, by which the server would take @source for @identity. */
bool nfsrdma_group_can_be(struct nfsrdma_client_group *group,
			  const struct nfsrdma_ip *identity,
			  const struct nfsrdma_ip *source);
/* Whether the server has taken @source for a rail of the ticket's address. */
bool nfsrdma_group_has_rail(struct nfsrdma_client_group *group,
			    const struct nfsrdma_ip *source);
/* The path numbered @index as @machine's client shows it; false past the last. */
bool nfsrdma_group_describe(struct nfsrdma_client_group *group,
			    const struct nfsrdma_machine *machine,
			    unsigned int index, struct nfsrdma_path_info *info);

#endif /* NFSRDMA_CLIENT_GROUP_H */
