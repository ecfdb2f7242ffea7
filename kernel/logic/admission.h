/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the connection requests that wait for a server it builds next. */
#ifndef NFSRDMA_LOGIC_ADMISSION_H
#define NFSRDMA_LOGIC_ADMISSION_H

#include <nfsrdma/types.h>

/* Requests beyond these are rejected. Each holds a few KiB in the CM. */
#define NFSRDMA_REQUESTS_MAX 16384

/* Some clients withdraw a request after 6 s. */
#define NFSRDMA_FRESH_REQUEST_MS 4000

/*
 * In order of arrival, a long queue would offer only requests that impatient
 * clients are about to withdraw. So once the oldest has waited long, it takes
 * turns with the newest. A patient client keeps its place, since only a slow
 * accept tells it to put off its migrations.
 */
static inline bool nfsrdma_admit_newest(bool took_newest_last,
					__u64 oldest_wait_ms,
					bool newest_is_patient)
{
	return !took_newest_last && !newest_is_patient &&
	       oldest_wait_ms > NFSRDMA_FRESH_REQUEST_MS;
}

#endif /* NFSRDMA_LOGIC_ADMISSION_H */
