/* SPDX-License-Identifier: GPL-2.0 */
/* The paths that some settings give a group just now. */
#ifndef NFSRDMA_CLIENT_LISTING_H
#define NFSRDMA_CLIENT_LISTING_H

#include "client/group.h"

static inline bool nfsrdma_discovers(const struct nfsrdma_settings *settings)
{
	return settings->value[NFSRDMA_KEY_REMOTE_ADDRS] == NFSRDMA_ADDRS_AUTO;
}

/* For the caller to free; NULL if memory is short. */
struct nfsrdma_listing *
nfsrdma_list_group_paths(struct nfsrdma_client_group *group,
			 const struct nfsrdma_settings *settings,
			 const struct nfsrdma_lists *lists);

#endif /* NFSRDMA_CLIENT_LISTING_H */
