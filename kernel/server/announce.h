/* SPDX-License-Identifier: GPL-2.0 */
/* Which of its addresses the server tells a client, and when. For the queue's timer. */
#ifndef NFSRDMA_SERVER_ANNOUNCE_H
#define NFSRDMA_SERVER_ANNOUNCE_H

#include <nfsrdma/announcement.h>

#include "server/server.h"

/* Whether the client may lack the present list. */
bool nfsrdma_announcement_is_due(struct nfsrdma_server_conn *sconn);

/* Give @post the list if it has changed. If either fails, it stays due. */
void nfsrdma_announce(struct nfsrdma_server_conn *sconn,
		      bool (*post)(struct nfsrdma_server_conn *sconn,
				   const struct nfsrdma_announcement *list));

#endif /* NFSRDMA_SERVER_ANNOUNCE_H */
