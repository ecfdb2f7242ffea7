// SPDX-License-Identifier: GPL-2.0
/* A server's report of its times, on the wire. */

#include <nfsrdma/report.h>

#include "bytes.h"

void nfsrdma_report_encode(const struct nfsrdma_report *report, void *message)
{
	__u8 *p = (__u8 *)message + nfsrdma_encode_own(message, NFSRDMA_REPORT);
	size_t i;

	for (i = 0; i < NFSRDMA_REPORT_FIELDS; i++)
		store64(p + 8 * i, report->field[i]);
}
NFSRDMA_EXPORT(nfsrdma_report_encode);

bool nfsrdma_report_decode(struct nfsrdma_report *report, const void *message,
			   __u32 length)
{
	size_t i;

	if (length < NFSRDMA_REPORT_SIZE)
		return false;
	for (i = 0; i < NFSRDMA_REPORT_FIELDS; i++)
		report->field[i] = load64((const __u8 *)message +
					  NFSRDMA_HEADER_MIN + 8 * i);
	return true;
}
NFSRDMA_EXPORT(nfsrdma_report_decode);
