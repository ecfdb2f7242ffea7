/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Regions: an RPC's memory, registered for the server as one segment of a chunk.
 * A region is mapped from the encoding of its call until the server can no
 * longer reach it, and only then is the memory the caller's again.
 */
#ifndef NFSRDMA_CLIENT_MEMREG_H
#define NFSRDMA_CLIENT_MEMREG_H

#include <linux/sunrpc/xdr.h>
#include <nfsrdma/header.h>
#include <nfsrdma/sizing.h>
#include <rdma/ib_verbs.h>

struct nfsrdma_client_queue;

struct nfsrdma_region {
	struct list_head node; /* spare, or a call's */
	struct list_head all;
	struct nfsrdma_segment segment;
	enum dma_data_direction direction; /* DMA_NONE: not mapped */
	bool is_gpu; /* mapped through nvidia-fs */
	unsigned int entries;
	struct ib_mr *mr;
	struct ib_reg_wr registration;
	struct ib_send_wr invalidation;
	struct scatterlist sg[];
};

struct nfsrdma_memreg_ops {
	/* Send-queue requests to register a region, and as many again to invalidate it. */
	unsigned int requests;
	/* A region is one stretch of physical memory, however long. */
	bool contiguous;

	/* Optional. */
	int (*create)(struct nfsrdma_client_queue *queue,
		      struct nfsrdma_region *region);
	void (*destroy)(struct nfsrdma_region *region);
	/*
	 * Fill in the segment of a region that is mapped as @mapped entries.
	 * -ERANGE: they have a gap. NULL: no chunks.
	 */
	int (*describe)(struct nfsrdma_client_queue *queue,
			struct nfsrdma_region *region, int mapped);
	/* Chain a request in front of @next. */
	struct ib_send_wr *(*reg)(struct nfsrdma_region *region,
				  struct ib_send_wr *next);
	struct ib_send_wr *(*invalidate)(struct nfsrdma_region *region,
					 struct ib_send_wr *next);
	/*
	 * In place of invalidate(), once the reply has come; may sleep. With
	 * neither, only a disconnect revokes access.
	 */
	int (*revoke)(struct nfsrdma_region *region);
};

extern const struct nfsrdma_memreg_ops nfsrdma_memreg_frwr;
extern const struct nfsrdma_memreg_ops nfsrdma_memreg_frwr_dereg;
extern const struct nfsrdma_memreg_ops nfsrdma_memreg_inline;
extern const struct nfsrdma_memreg_ops nfsrdma_memreg_physical;

int nfsrdma_frwr_barrier_create(struct nfsrdma_client_queue *queue);
/* For a queue that has closed. */
void nfsrdma_frwr_note_ending(struct nfsrdma_client_queue *queue);

/* How a call keeps its registrations from following an unacknowledged request. */
struct nfsrdma_frwr_order {
	bool wait; /* for a completion, and ask again */
	bool barrier; /* post nfsrdma_frwr_barrier() ahead of them */
	bool signalled; /* its Send, so that they are known to have retired */
};

struct nfsrdma_frwr_order nfsrdma_frwr_order(struct nfsrdma_client_queue *queue,
					     const struct list_head *regions);
struct ib_send_wr *nfsrdma_frwr_barrier(struct nfsrdma_client_queue *queue,
					struct ib_send_wr *next);

/* Choose the mode's operations, and allocate enough for one worst RPC. */
int nfsrdma_regions_create(struct nfsrdma_client_queue *queue);
void nfsrdma_regions_destroy(struct nfsrdma_client_queue *queue);

/*
 * Map bytes of @xdr from @offset as one region at the end of @list, as many
 * of @length as fit. -EAGAIN: no region is spare. With @has_gpu_pages, the pages
 * of @xdr are placeholders, and the errors of nfsrdma_gpu_map() are possible.
 */
struct nfsrdma_region *
nfsrdma_region_map(struct nfsrdma_client_queue *queue, struct list_head *list,
		   const struct xdr_buf *xdr, u32 offset, u32 length,
		   enum dma_data_direction direction, bool has_gpu_pages);
void nfsrdma_regions_unmap(struct nfsrdma_client_queue *queue,
			   struct list_head *list);

#endif /* NFSRDMA_CLIENT_MEMREG_H */
