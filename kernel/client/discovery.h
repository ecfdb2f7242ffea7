/* SPDX-License-Identifier: GPL-2.0 */
/* The client's side of tickets and announcements. logic/identity.c judges them. */
#ifndef NFSRDMA_CLIENT_DISCOVERY_H
#define NFSRDMA_CLIENT_DISCOVERY_H

#include "client/client.h"

/* Add to the private data of an attempt whose address is resolved. */
void nfsrdma_discovery_offer(const struct nfsrdma_client_queue *attempt,
			     struct nfsrdma_offer *offer);
/* For the worker: what the server's private data comes to. */
void nfsrdma_discovery_describe(struct nfsrdma_client_queue *attempt,
				struct nfsrdma_machine_event *event);

/* For completions. False if @buffer holds no announcement that was asked for. */
bool nfsrdma_announcement_receive(struct nfsrdma_client_queue *queue,
				  const struct nfsrdma_buffer *buffer);
/* For the worker: give the group what its open queue has received, if anything. */
bool nfsrdma_announcement_collect(struct nfsrdma_client_queue *queue);

#endif /* NFSRDMA_CLIENT_DISCOVERY_H */
