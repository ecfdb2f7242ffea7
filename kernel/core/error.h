/* SPDX-License-Identifier: GPL-2.0 */
/* A cause with its evidence, and how the RDMA core's reports become one. */
#ifndef NFSRDMA_CORE_ERROR_H
#define NFSRDMA_CORE_ERROR_H

#include <linux/printk.h>
#include <nfsrdma/causes.h>
#include <rdma/rdma_cm.h>

enum nfsrdma_work {
	NFSRDMA_WORK_NONE,
	NFSRDMA_WORK_RECEIVE,
	NFSRDMA_WORK_SEND,
	NFSRDMA_WORK_WRITE,
	NFSRDMA_WORK_READ,
	NFSRDMA_WORK_REGISTER,
	NFSRDMA_WORK_INVALIDATE,
	NFSRDMA_WORK_KEEPALIVE,
	NFSRDMA_WORK_COUNT,
};

struct nfsrdma_error {
	enum nfsrdma_cause cause;
	u64 time;
	int errno; /* positive, or 0 */
	u32 reject_reason;
	bool has_cm_event;
	bool has_xid;
	enum rdma_cm_event_type cm_event;
	u32 xid;

	/* The failed work request. If it is set, the next two are valid. */
	enum nfsrdma_work work;
	enum ib_wc_status wc_status;
	u32 vendor_code;

	char detail[176];
};

/* These overwrite all of @error. */
__printf(3, 0) void nfsrdma_error_vset(struct nfsrdma_error *error,
				       enum nfsrdma_cause cause,
				       const char *format, va_list args);
__printf(3, 4) void nfsrdma_error_set(struct nfsrdma_error *error,
				      enum nfsrdma_cause cause,
				      const char *format, ...);
void nfsrdma_error_from_errno(struct nfsrdma_error *error, const char *action,
			      int err);
void nfsrdma_error_from_wc(struct nfsrdma_error *error, const struct ib_wc *wc,
			   enum nfsrdma_work work);

/*
 * These return false, and leave @error alone, if the event does not end the
 * connection.
 */
bool nfsrdma_error_from_cm(struct nfsrdma_error *error, struct rdma_cm_id *id,
			   struct rdma_cm_event *event, bool connected);
bool nfsrdma_error_from_async(struct nfsrdma_error *error,
			      enum ib_event_type event);

void nfsrdma_error_from_address(struct nfsrdma_error *error, int err);
void nfsrdma_error_from_route(struct nfsrdma_error *error,
			      const struct rdma_cm_id *id, int err);

const char *nfsrdma_work_name(enum nfsrdma_work work);

#endif /* NFSRDMA_CORE_ERROR_H */
