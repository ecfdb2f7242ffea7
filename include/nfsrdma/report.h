/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a server has spent the time of a connection's calls. It goes, without a
 * credit, only to a client whose private data asks for it, behind a transport
 * header of type NFSRDMA_REPORT with no chunks. The fields follow in this order,
 * in 64 bits each.
 *
 * Such a client answers each report and announcement with a bare header of type
 * NFSRDMA_NOTED, and gets no other until it has. So one receive is enough.
 */
#ifndef NFSRDMA_REPORT_H
#define NFSRDMA_REPORT_H

#include <nfsrdma/header.h>

NFSRDMA_BEGIN_DECLS

enum nfsrdma_report_field {
	/* Totals since the connection was made, as in counters.h. */
	NFSRDMA_REPORT_SPLIT_RPCS,
	NFSRDMA_REPORT_READS_US,
	NFSRDMA_REPORT_LIMIT_WAIT_US,
	NFSRDMA_REPORT_THREAD_WAIT_US,
	NFSRDMA_REPORT_NFSD_US,
	NFSRDMA_REPORT_STORAGE_US,
	NFSRDMA_REPORT_TOTALS,

	NFSRDMA_REPORT_THREADS = NFSRDMA_REPORT_TOTALS,
	NFSRDMA_REPORT_CPUS,
	NFSRDMA_REPORT_OLDEST_XID,
	NFSRDMA_REPORT_OLDEST_STAGE, /* enum nfsrdma_stage */
	NFSRDMA_REPORT_FIELDS
};

#define NFSRDMA_REPORT_SIZE (NFSRDMA_HEADER_MIN + 8 * NFSRDMA_REPORT_FIELDS)

struct nfsrdma_report {
	__u64 field[NFSRDMA_REPORT_FIELDS];
};

void nfsrdma_report_encode(const struct nfsrdma_report *report, void *message);

/* False if @message is too short. A later version may add fields at the end. */
bool nfsrdma_report_decode(struct nfsrdma_report *report, const void *message,
			   __u32 length);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_REPORT_H */
