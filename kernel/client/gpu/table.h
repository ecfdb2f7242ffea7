/* SPDX-License-Identifier: GPL-2.0 */
/* The table that nvidia-fs registers, and every call into it. All may sleep. */
#ifndef NFSRDMA_CLIENT_GPU_TABLE_H
#define NFSRDMA_CLIENT_GPU_TABLE_H

#include <linux/jump_label.h>
#include <rdma/ib_verbs.h>

#define NFSRDMA_GPU_UNKNOWN UINT_MAX

enum nfsrdma_page_kind {
	NFSRDMA_HOST_PAGES,
	NFSRDMA_GPU_PAGES,
	NFSRDMA_MIXED_PAGES,
};

DECLARE_STATIC_KEY_FALSE(nfsrdma_gpu_key);

/* Whether a table is registered, or an RPC on GPU memory has outlasted one. */
static __always_inline bool nfsrdma_gpu_in_use(void)
{
	return static_branch_unlikely(&nfsrdma_gpu_key);
}

int nfsrdma_gpu_init(void);
void nfsrdma_gpu_exit(void);

enum nfsrdma_page_kind nfsrdma_gpu_claim(struct page **pages,
					 unsigned int count);
void nfsrdma_gpu_release(void);

int nfsrdma_gpu_map(struct ib_device *device, struct scatterlist *list,
		    unsigned int count, enum dma_data_direction direction);
void nfsrdma_gpu_unmap(struct ib_device *device, struct scatterlist *list,
		       unsigned int count, enum dma_data_direction direction);

/* Both give NFSRDMA_GPU_UNKNOWN for want of an answer. The lowest rank is nearest. */
unsigned int nfsrdma_gpu_of(struct page *page);
unsigned int nfsrdma_gpu_rank(struct ib_device *device, unsigned int gpu);

#endif /* NFSRDMA_CLIENT_GPU_TABLE_H */
