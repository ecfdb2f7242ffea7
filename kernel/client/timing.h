/* SPDX-License-Identifier: GPL-2.0 */
/* Where the time of a client's calls goes, and the server's messages about that. */
#ifndef NFSRDMA_CLIENT_TIMING_H
#define NFSRDMA_CLIENT_TIMING_H

#include "client/client.h"

/* For the queue's timer. */
void nfsrdma_timing_tick(struct nfsrdma_client_queue *queue);

/* For completions. False if @buffer holds no report that was asked for. */
bool nfsrdma_report_receive(struct nfsrdma_client_queue *queue,
			    const struct nfsrdma_buffer *buffer);
/* Tell the server that it may send another report or announcement. */
void nfsrdma_send_noted(struct nfsrdma_client_queue *queue);

/* The oldest call, and the server's size. Needs the client's lock. */
void nfsrdma_timing_describe(struct nfsrdma_client_queue *queue,
			     struct nfsrdma_load *load);

#endif /* NFSRDMA_CLIENT_TIMING_H */
