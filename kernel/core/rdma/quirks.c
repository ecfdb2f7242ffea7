// SPDX-License-Identifier: GPL-2.0
/* Which driver has which quirks. No other file names a driver. */

#include <linux/pci_ids.h>

#include "core/rdma/quirks.h"

#define MELLANOX_OUI 0x0002c9

/* A device has the quirks of every row whose set fields all match it. */
static const struct quirk_rule {
	enum rdma_driver_id driver;
	u32 vendor;
	u64 capability;
	bool is_iwarp;
	u32 quirks;
} rules[] = {
	{ .driver = RDMA_DRIVER_RXE,
	  .quirks = NFSRDMA_QUIRK_REPLAYS_REGISTRATIONS |
		    NFSRDMA_QUIRK_SPARSE_ACKS },
	{ .driver = RDMA_DRIVER_SIW,
	  .quirks = NFSRDMA_QUIRK_LENDS_SEND_PAGES |
		    NFSRDMA_QUIRK_INVALIDATES_EARLY },
	{ .driver = RDMA_DRIVER_CXGB4,
	  .quirks = NFSRDMA_QUIRK_REFUSES_BY_RESET },
	{ .driver = RDMA_DRIVER_IRDMA,
	  .is_iwarp = true,
	  .quirks = NFSRDMA_QUIRK_REFUSES_BY_RESET },
	{ .driver = RDMA_DRIVER_BNXT_RE,
	  .quirks = NFSRDMA_QUIRK_VAGUE_ACCESS_ERRORS },
	/* hns, by its vendor, which the lab's adapter can imitate. */
	{ .vendor = PCI_VENDOR_ID_HUAWEI,
	  .quirks = NFSRDMA_QUIRK_NO_LOCAL_INVALIDATE },
	{ .is_iwarp = true,
	  .quirks = NFSRDMA_QUIRK_NO_STAG_ZERO |
		    NFSRDMA_QUIRK_PORT_READS_INIT },
	{ .capability = IBK_SG_GAPS_REG, .quirks = NFSRDMA_QUIRK_GAP_REGIONS },
	/*
	 * mlx5, by its vendor and a capability, since the lab cannot fake a driver's
	 * id. mlx4 ignores IB_SEND_INLINE, and would read from a wrong bus address.
	 */
	{ .vendor = MELLANOX_OUI,
	  .capability = IBK_SG_GAPS_REG,
	  .quirks = NFSRDMA_QUIRK_INLINE_SENDS },
};

static bool matches(const struct quirk_rule *rule, const struct rdma_cm_id *id)
{
	const struct ib_device *device = id->device;

	return (!rule->driver || rule->driver == device->ops.driver_id) &&
	       (!rule->vendor || rule->vendor == device->attrs.vendor_id) &&
	       !(rule->capability & ~device->attrs.kernel_cap_flags) &&
	       (!rule->is_iwarp || rdma_protocol_iwarp(device, id->port_num));
}

u32 nfsrdma_quirks_of(const struct rdma_cm_id *id)
{
	const struct quirk_rule *rule;
	u32 quirks = 0;

	for (rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (matches(rule, id))
			quirks |= rule->quirks;
	return quirks;
}

bool nfsrdma_is_soft_provider(const struct ib_device *device)
{
	return device->ops.driver_id == RDMA_DRIVER_RXE ||
	       device->ops.driver_id == RDMA_DRIVER_SIW;
}

bool nfsrdma_counts_losses(const char *counter)
{
	/* Of each driver: gaps in what arrives, and packets that it sent again. */
	static const char *const names[] = {
		/* mlx5 */
		"out_of_sequence",
		"packet_seq_err",
		"local_ack_timeout_err",
		"roce_adp_retrans",
		/* bnxt_re */
		"oos_drop_count",
		"seq_err_naks_rcvd",
		"to_retransmits",
		/* irdma */
		"tcpRetransSegs",
		/* rxe */
		"out_of_seq_request",
		"completer_retry_err",
	};

	return counter && match_string(names, ARRAY_SIZE(names), counter) >= 0;
}
