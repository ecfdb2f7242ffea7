/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NFSRDMA_GPU_H
#define NFSRDMA_GPU_H

#include <linux/dma-direction.h>
#include <linux/mm.h>

#define GPU_POISON 0xdb

struct gpu_buffer;

struct gpu_page {
	struct gpu_buffer *buffer;
	struct page *placeholder;
	struct page *memory; /* where the data really is */
	/* Under gpu_lock: the mappings that exist, by direction. */
	unsigned int mappings[DMA_NONE];
	unsigned long devices; /* the sum of their devices' addresses */
};

struct gpu_buffer {
	unsigned int users; /* its file and each mapping; under gpu_lock */
	unsigned int gpu;
	unsigned int page_count;
	struct gpu_page pages[];
};

/* Keeps buffers from being freed. */
extern struct mutex gpu_lock;

/* buffer.c */
struct gpu_buffer *gpu_buffer_create(unsigned int page_count, unsigned int gpu);
void gpu_buffer_put(struct gpu_buffer *buffer);
bool gpu_buffers_exist(void);
struct gpu_page *gpu_page_find(struct page *placeholder);

/* table.c */
void gpu_table_register(void);
void gpu_table_unregister(void);
void gpu_table_abandon(void);

#endif
