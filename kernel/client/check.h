/* SPDX-License-Identifier: GPL-2.0 */
/* Running a path check (nfsrdma/check.h) on an attempt that is connected. */
#ifndef NFSRDMA_CLIENT_CHECK_H
#define NFSRDMA_CLIENT_CHECK_H

#include "client/client.h"

/* For the worker, which is kicked when the check is done or the attempt has failed. */
void nfsrdma_check_start(struct nfsrdma_client_queue *attempt);
/* Fills in a CHECKED event, if it is done. */
bool nfsrdma_check_collect(struct nfsrdma_client_queue *attempt,
			   struct nfsrdma_machine_event *event);

/* For completions. False if the message answers no call of a check. */
bool nfsrdma_check_receive(struct nfsrdma_client_queue *queue,
			   struct nfsrdma_buffer *buffer,
			   const struct nfsrdma_header *header);
void nfsrdma_check_slots_freed(struct nfsrdma_client_queue *queue);

#endif /* NFSRDMA_CLIENT_CHECK_H */
