/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that a server reports to its client. */
#ifndef NFSRDMA_CORE_SPLIT_H
#define NFSRDMA_CORE_SPLIT_H

#include <nfsrdma/report.h>

#include "core/control/conn.h"

/* @field is one of the totals. */
static inline atomic64_t *nfsrdma_reported(struct nfsrdma_conn *conn,
					   enum nfsrdma_report_field field)
{
	static const u8 counters[NFSRDMA_REPORT_TOTALS] = {
		NFSRDMA_COUNTER_SPLIT_RPCS,    NFSRDMA_COUNTER_READS_US,
		NFSRDMA_COUNTER_LIMIT_WAIT_US, NFSRDMA_COUNTER_THREAD_WAIT_US,
		NFSRDMA_COUNTER_NFSD_US,       NFSRDMA_COUNTER_STORAGE_US,
	};

	return &conn->counters[counters[field]];
}

/* The time in the server. That in storage is part of nfsd's. */
static inline u64 nfsrdma_report_us(const struct nfsrdma_report *report)
{
	return report->field[NFSRDMA_REPORT_READS_US] +
	       report->field[NFSRDMA_REPORT_LIMIT_WAIT_US] +
	       report->field[NFSRDMA_REPORT_THREAD_WAIT_US] +
	       report->field[NFSRDMA_REPORT_NFSD_US];
}

#endif /* NFSRDMA_CORE_SPLIT_H */
