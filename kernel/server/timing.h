/* SPDX-License-Identifier: GPL-2.0 */
/* Where a call's time goes in the server, from its arrival to its reply. */
#ifndef NFSRDMA_SERVER_TIMING_H
#define NFSRDMA_SERVER_TIMING_H

#include <nfsrdma/report.h>

#include "server/server.h"

/* These two bound its time in the list of calls. Both need a reference to the queue. */
void nfsrdma_timing_arrived(struct nfsrdma_server_call *call);
void nfsrdma_timing_answered(struct nfsrdma_server_call *call);

/* These three need the scheduler's lock. @now is in nanoseconds. */
void nfsrdma_timing_ready(struct nfsrdma_server_call *call, u64 now);
void nfsrdma_timing_taken(struct nfsrdma_server_call *call, u64 now);
/* Whether the connection's calls wait for its own link, from now on. */
void nfsrdma_timing_stalled(struct nfsrdma_server_conn *sconn, bool is_stalled,
			    u64 now);

/* For the thread that took the call, whose @waits it has copied. */
void nfsrdma_timing_count(struct nfsrdma_server_conn *sconn,
			  const struct nfsrdma_waits *waits);

/* The oldest call, and the server's size. */
void nfsrdma_timing_describe(struct nfsrdma_server_conn *sconn,
			     struct nfsrdma_load *load);
/* Once a second at most. Returns whether a report is due, and then fills it in. */
bool nfsrdma_timing_report(struct nfsrdma_server_conn *sconn,
			   struct nfsrdma_report *report);

#endif /* NFSRDMA_SERVER_TIMING_H */
