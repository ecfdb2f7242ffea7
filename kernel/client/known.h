/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a group has learnt of its server outlasts its mounts, so that a new mount
 * works while the mounted address is down.
 */
#ifndef NFSRDMA_CLIENT_KNOWN_H
#define NFSRDMA_CLIENT_KNOWN_H

#include "client/group.h"

int nfsrdma_known_servers_init(void);
void nfsrdma_known_servers_exit(void);

/* For a group that no one else can reach. Both may sleep. */
void nfsrdma_known_server_store(const struct nfsrdma_client_group *group);
void nfsrdma_known_server_recall(struct nfsrdma_client_group *group);

#endif /* NFSRDMA_CLIENT_KNOWN_H */
