/* SPDX-License-Identifier: GPL-2.0 */
/* Where soft-RoCE differs from one kernel to the next. */
#ifndef NFSRDMA_COMPAT_RXE_H
#define NFSRDMA_COMPAT_RXE_H

#include <linux/delay.h>
#include <rdma/ib_verbs.h>

/*
 * Call this before destroying a queue pair. Linux 5.15's rxe lets one be freed while
 * a packet in the net device's queue still refers to it, and nothing tells when the
 * last has left. No header shows the fix, so a change of the same period stands in.
 */
static inline void nfsrdma_rxe_let_packets_leave(const struct ib_qp *qp)
{
#ifndef HAVE_KERNEL_CAP_FLAGS
	if (qp->device->ops.driver_id == RDMA_DRIVER_RXE)
		msleep(100);
#endif
}

#endif /* NFSRDMA_COMPAT_RXE_H */
