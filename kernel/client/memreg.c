// SPDX-License-Identifier: GPL-2.0
/* The pool of regions, and what mapping one takes in every mode. */

#include <linux/sched/mm.h>

#include "client/client.h"
#include "client/gpu/table.h"
#include "core/rdma/scatter.h"

static size_t region_size(const struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_region *region;

	return struct_size(region, sg, queue->base.params.sizing.mr_pages);
}

/* Drivers allocate with GFP_KERNEL, and this is the writeback path. */
static struct nfsrdma_region *create_region(struct nfsrdma_client_queue *queue)
{
	unsigned int flags = memalloc_noio_save();
	struct nfsrdma_region *region;
	int err = -ENOMEM;

	region = kvzalloc_node(region_size(queue), GFP_KERNEL | __GFP_NOWARN,
			       ibdev_to_node(queue->base.device));
	if (region)
		err = queue->memreg->create ?
			      queue->memreg->create(queue, region) :
			      0;
	memalloc_noio_restore(flags);
	if (err) {
		kvfree(region);
		return ERR_PTR(err);
	}

	sg_init_table(region->sg, queue->base.params.sizing.mr_pages);
	region->direction = DMA_NONE;
	list_add(&region->all, &queue->all_regions);
	queue->region_count++;
	nfsrdma_queue_charge(&queue->base, region_size(queue));
	nfsrdma_count(queue->base.conn, REGIONS_ALLOCATED, 1);
	return region;
}

int nfsrdma_regions_create(struct nfsrdma_client_queue *queue)
{
	const struct nfsrdma_sizing *sizing = &queue->base.params.sizing;
	struct nfsrdma_region *region;

	if (sizing->memreg == NFSRDMA_MEMREG_FRWR)
		queue->memreg =
			nfsrdma_has_quirk(&queue->base,
					  NFSRDMA_QUIRK_NO_LOCAL_INVALIDATE) ?
				&nfsrdma_memreg_frwr_dereg :
				&nfsrdma_memreg_frwr;
	else if (sizing->memreg == NFSRDMA_MEMREG_PHYSICAL)
		queue->memreg = &nfsrdma_memreg_physical;
	else
		queue->memreg = &nfsrdma_memreg_inline;

	while (queue->region_count < sizing->rpc_regions) {
		region = create_region(queue);
		if (IS_ERR(region))
			return PTR_ERR(region);
		list_add(&region->node, &queue->spare_regions);
	}
	return queue->memreg->invalidate ? nfsrdma_frwr_barrier_create(queue) :
					   0;
}

static void unmap_region(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_region *region)
{
	if (nfsrdma_gpu_in_use() && region->is_gpu) {
		nfsrdma_gpu_unmap(queue->base.device, region->sg,
				  region->entries, region->direction);
		region->is_gpu = false;
	} else if (region->direction != DMA_NONE) {
		ib_dma_unmap_sg(queue->base.device, region->sg, region->entries,
				region->direction);
	}
	region->direction = DMA_NONE;
}

void nfsrdma_regions_unmap(struct nfsrdma_client_queue *queue,
			   struct list_head *list)
{
	struct nfsrdma_region *region;

	list_for_each_entry(region, list, node)
		unmap_region(queue, region);
}

void nfsrdma_regions_destroy(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_region *region, *next;

	list_for_each_entry_safe(region, next, &queue->all_regions, all) {
		if (queue->memreg->destroy)
			queue->memreg->destroy(region);
		unmap_region(queue, region);
		kvfree(region);
	}
	if (queue->barrier_mr)
		ib_dereg_mr(queue->barrier_mr);
}

static struct nfsrdma_region *take_region(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_region *region;

	spin_lock(&queue->client->lock);
	region = list_first_entry_or_null(&queue->spare_regions,
					  struct nfsrdma_region, node);
	if (region)
		list_del(&region->node);
	spin_unlock(&queue->client->lock);

	if (region ||
	    queue->region_count >= queue->base.params.sizing.max_regions)
		return region;
	region = create_region(queue);
	return IS_ERR(region) ? NULL : region;
}

static bool may_add_entry(const struct nfsrdma_client_queue *queue,
			  const struct scatterlist *sg,
			  const struct nfsrdma_run *run)
{
	const struct nfsrdma_queue *base = &queue->base;

	return !queue->memreg->contiguous &&
	       (nfsrdma_has_quirk(base, NFSRDMA_QUIRK_GAP_REGIONS) ||
		nfsrdma_sg_continues(sg, run, nfsrdma_queue_bounces(base)));
}

/* An IOMMU's mapping leaves a flag in the list if it has bounced. */
static inline void clear_list(struct nfsrdma_region *region)
{
	if (region->entries) {
		sg_init_table(region->sg, region->entries);
		sg_unmark_end(&region->sg[region->entries - 1]);
	}
}

static u32 gather(const struct nfsrdma_client_queue *queue,
		  struct nfsrdma_region *region, const struct xdr_buf *xdr,
		  u32 offset, u32 length)
{
	u32 max_pages = queue->base.params.sizing.mr_pages;
	struct nfsrdma_run run = nfsrdma_xdr_run(xdr, offset, length);
	struct scatterlist *sg = region->sg;
	u32 done = run.length, pages = 1;

	clear_list(region);
	sg_set_page(sg, run.page, run.length, run.offset);

	while (done < length &&
	       (queue->memreg->contiguous || pages < max_pages)) {
		run = nfsrdma_xdr_run(xdr, offset + done, length - done);
		if (!nfsrdma_sg_merge(sg, &run)) {
			if (!may_add_entry(queue, sg, &run))
				break;
			sg_set_page(++sg, run.page, run.length, run.offset);
		}
		done += run.length;
		pages++;
	}
	sg_mark_end(sg);
	region->entries = sg - region->sg + 1;
	return done;
}

static int map_region(struct nfsrdma_client_queue *queue,
		      struct nfsrdma_region *region, const struct xdr_buf *xdr,
		      u32 offset, u32 length, enum dma_data_direction direction)
{
	int mapped;

	region->segment.length = gather(queue, region, xdr, offset, length);
	mapped = ib_dma_map_sg(queue->base.device, region->sg, region->entries,
			       direction);
	if (!mapped)
		return -ENOBUFS;
	region->direction = direction;
	return queue->memreg->describe(queue, region, mapped);
}

/*
 * Placeholders that are adjacent say nothing of the GPU's memory, so each has an
 * entry of its own. GPU memory never bounces.
 */
static int map_gpu_region(struct nfsrdma_client_queue *queue,
			  struct nfsrdma_region *region,
			  const struct xdr_buf *xdr, u32 offset, u32 length,
			  enum dma_data_direction direction)
{
	u32 max_pages = queue->memreg->contiguous ?
				1 :
				queue->base.params.sizing.mr_pages;
	struct nfsrdma_run run;
	u32 done = 0, pages = 0;
	int err;

	clear_list(region);
	while (done < length && pages < max_pages) {
		run = nfsrdma_xdr_run(xdr, offset + done, length - done);
		sg_set_page(&region->sg[pages++], run.page, run.length,
			    run.offset);
		done += run.length;
	}
	sg_mark_end(&region->sg[pages - 1]);
	region->entries = pages;
	region->segment.length = done;

	err = nfsrdma_gpu_map(queue->base.device, region->sg, pages, direction);
	if (err)
		return err;
	region->is_gpu = true;
	region->direction = direction;
	return queue->memreg->describe(queue, region, pages);
}

struct nfsrdma_region *
nfsrdma_region_map(struct nfsrdma_client_queue *queue, struct list_head *list,
		   const struct xdr_buf *xdr, u32 offset, u32 length,
		   enum dma_data_direction direction, bool has_gpu_pages)
{
	struct nfsrdma_region *region = take_region(queue);
	int err;

	if (!region)
		return ERR_PTR(-EAGAIN);
	list_add_tail(&region->node, list);

	/* A region is all GPU memory or all host memory. */
	if (nfsrdma_gpu_in_use() && has_gpu_pages) {
		u32 start = xdr->head[0].iov_len, end = start + xdr->page_len;

		if (offset < start) {
			length = min(length, start - offset);
		} else if (offset < end) {
			err = map_gpu_region(queue, region, xdr, offset,
					     min(length, end - offset),
					     direction);
			return err ? ERR_PTR(err) : region;
		}
	}

	err = map_region(queue, region, xdr, offset, length, direction);
	if (unlikely(err == -ERANGE) && !nfsrdma_queue_bounces(&queue->base)) {
		nfsrdma_queue_set_bounces(&queue->base);
		unmap_region(queue, region);
		err = map_region(queue, region, xdr, offset, length, direction);
	}
	return err ? ERR_PTR(err == -ERANGE ? -EIO : err) : region;
}
