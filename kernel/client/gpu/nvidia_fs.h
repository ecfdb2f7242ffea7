/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binary interface of NVIDIA's nvidia-fs module, as of its version 2.28.
 *
 * cuFile does direct I/O on placeholders: pages of host memory that stand for GPU
 * memory and do not hold the data. nvidia-fs looks up the two functions below by
 * name whenever a program opens it. It unregisters when the last program and the
 * last buffer have gone, unless an unmap freed that buffer, and holds this module
 * in between.
 */
#ifndef NFSRDMA_CLIENT_GPU_NVIDIA_FS_H
#define NFSRDMA_CLIENT_GPU_NVIDIA_FS_H

#include <linux/dma-direction.h>
#include <linux/scatterlist.h>

struct device;

#define NVIDIA_FS_MAPS BIT_ULL(1)
#define NVIDIA_FS_KNOWS_PAGES BIT_ULL(2)
#define NVIDIA_FS_RANKS BIT_ULL(3)
/*
 * Ours, for the stand-in of the tests: the table is given the RDMA device itself.
 * nvidia-fs takes any device for a PCI one, and would crash on a soft provider's.
 */
#define NVIDIA_FS_TAKES_ANY_DEVICE BIT_ULL(63)

/* Any of the functions may sleep. More members follow, which NFS has no use for. */
struct nvidia_fs_table {
	u64 features;
	void *for_block_requests;
	/*
	 * Returns @count, -2 for ordinary pages, or -1. It takes each entry to be
	 * contiguous in GPU memory, and does not undo the entries before one that fails.
	 */
	int (*map)(struct device *device, struct scatterlist *list, int count,
		   enum dma_data_direction direction, unsigned long attributes);
	/* Stops at an entry whose I/O has failed. */
	int (*unmap)(struct device *device, struct scatterlist *list, int count,
		     enum dma_data_direction direction);
	/* Never true of a page that has a mapping. */
	bool (*is_placeholder)(struct page *page);
	/* UINT_MAX if it is not known. */
	unsigned int (*gpu_of)(struct page *placeholder);
	/* The lower, the nearer; UINT_MAX if it is not known. */
	unsigned int (*rank)(struct device *device, unsigned int gpu);
};

int rpcrdma_register_nvfs_dma_ops(struct nvidia_fs_table *table);
void rpcrdma_unregister_nvfs_dma_ops(void);

#endif /* NFSRDMA_CLIENT_GPU_NVIDIA_FS_H */
