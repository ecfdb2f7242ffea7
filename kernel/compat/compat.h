/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every source file. The sources are written for the newest
 * kernel; what an older one lacks is found by compiling the files in probes/,
 * each of which defines HAVE_ and its name if it compiles.
 */
#ifndef NFSRDMA_COMPAT_COMPAT_H
#define NFSRDMA_COMPAT_COMPAT_H

#define pr_fmt(format) "nfsrdma: " format

#include "compat/probed.h"

/* These are macros, so that a file includes no more headers than it needs. */

/* With an older compiler, one version of this macro cannot read what is const. */
#ifndef HAVE_DATA_RACE_CONST
#include <linux/compiler.h>
#undef data_race
#define data_race(expression) (expression) /* as without KCSAN */
#endif

#ifndef HAVE_GENL_REQ_ATTR_CHECK
#define GENL_REQ_ATTR_CHECK(info, type) (!(info)->attrs[type])
#endif

/* A worker that waited for memory could hold up the writes that would free some. */
#ifndef HAVE_RPC_TASK_GFP_MASK
#define rpc_task_gfp_mask() \
	(GFP_KERNEL | (current_work() ? __GFP_NORETRY | __GFP_NOWARN : 0))
#endif

/* Before folios, the head of a compound page held the references to all of it. */
#ifndef HAVE_FOLIO
#define folio page
#define page_folio compound_head
#define folio_pfn page_to_pfn
#define folio_nr_pages compound_nr
#define folio_get get_page
#define folio_put put_page
#endif

#ifdef HAVE_HW_STATS_DESCS
#define nfsrdma_hw_stat_name(stats, index) ((stats)->descs[index].name)
#else
#define nfsrdma_hw_stat_name(stats, index) ((stats)->names[index])
#endif

#ifndef HAVE_FREE_HW_STATS
#define rdma_free_hw_stats_struct kfree
#endif

/* One word used to hold the capabilities for the kernel and those for userspace. */
#ifndef HAVE_KERNEL_CAP_FLAGS
#define kernel_cap_flags device_cap_flags
#define IBK_SG_GAPS_REG IB_DEVICE_SG_GAPS_REG
#endif

#endif /* NFSRDMA_COMPAT_COMPAT_H */
