/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NFSRDMA_CORE_QUIRKS_H
#define NFSRDMA_CORE_QUIRKS_H

#include <nfsrdma/quirks.h>
#include <rdma/rdma_cm.h>

/* A mask of enum nfsrdma_quirk, for an @id that is bound to a device. Any context. */
u32 nfsrdma_quirks_of(const struct rdma_cm_id *id);
bool nfsrdma_is_soft_provider(const struct ib_device *device);
/* Whether a port's hardware counter of this name rises when packets are lost. */
bool nfsrdma_counts_losses(const char *counter);

#endif /* NFSRDMA_CORE_QUIRKS_H */
