// SPDX-License-Identifier: GPL-2.0
/* The pool of regions, and what mapping one takes in every mode. */

#include <linux/sched/mm.h>

#include "client/client.h"
#include "core/scatter.h"

static size_t region_size(const struct nfsrdma_channel *channel)
{
	struct nfsrdma_region *region;

	return struct_size(region, sg, channel->link.facts.sizing.mr_pages);
}

/* Drivers allocate with GFP_KERNEL, and this is the writeback path. */
static struct nfsrdma_region *create_region(struct nfsrdma_channel *channel)
{
	unsigned int flags = memalloc_noio_save();
	struct nfsrdma_region *region;
	int err = -ENOMEM;

	region = kvzalloc(region_size(channel), GFP_KERNEL | __GFP_NOWARN);
	if (region)
		err = channel->memreg->create ?
			      channel->memreg->create(channel, region) :
			      0;
	memalloc_noio_restore(flags);
	if (err) {
		kvfree(region);
		return ERR_PTR(err);
	}

	sg_init_table(region->sg, channel->link.facts.sizing.mr_pages);
	region->direction = DMA_NONE;
	list_add(&region->all, &channel->all_regions);
	channel->region_count++;
	nfsrdma_link_charge(&channel->link, region_size(channel));
	nfsrdma_count(channel->link.conn, REGIONS_ALLOCATED, 1);
	return region;
}

int nfsrdma_regions_create(struct nfsrdma_channel *channel)
{
	const struct nfsrdma_sizing *sizing = &channel->link.facts.sizing;
	struct nfsrdma_region *region;

	if (sizing->memreg == NFSRDMA_MEMREG_FRWR)
		channel->memreg = &nfsrdma_memreg_frwr;
	else if (sizing->memreg == NFSRDMA_MEMREG_PHYSICAL)
		channel->memreg = &nfsrdma_memreg_physical;
	else
		channel->memreg = &nfsrdma_memreg_inline;

	while (channel->region_count < sizing->rpc_regions) {
		region = create_region(channel);
		if (IS_ERR(region))
			return PTR_ERR(region);
		list_add(&region->node, &channel->spare_regions);
	}
	return sizing->memreg == NFSRDMA_MEMREG_FRWR ?
		       nfsrdma_frwr_barrier_create(channel) :
		       0;
}

static void unmap_region(struct nfsrdma_channel *channel,
			 struct nfsrdma_region *region)
{
	if (region->direction != DMA_NONE)
		ib_dma_unmap_sg(channel->link.device, region->sg,
				region->entries, region->direction);
	region->direction = DMA_NONE;
}

void nfsrdma_regions_unmap(struct nfsrdma_channel *channel,
			   struct list_head *list)
{
	struct nfsrdma_region *region;

	list_for_each_entry(region, list, node)
		unmap_region(channel, region);
}

void nfsrdma_regions_destroy(struct nfsrdma_channel *channel)
{
	struct nfsrdma_region *region, *next;

	list_for_each_entry_safe(region, next, &channel->all_regions, all) {
		if (channel->memreg->destroy)
			channel->memreg->destroy(region);
		unmap_region(channel, region);
		kvfree(region);
	}
	if (channel->barrier_mr)
		ib_dereg_mr(channel->barrier_mr);
}

static struct nfsrdma_region *take_region(struct nfsrdma_channel *channel)
{
	struct nfsrdma_region *region;

	spin_lock(&channel->client->lock);
	region = list_first_entry_or_null(&channel->spare_regions,
					  struct nfsrdma_region, node);
	if (region)
		list_del(&region->node);
	spin_unlock(&channel->client->lock);

	if (region ||
	    channel->region_count >= channel->link.facts.sizing.max_regions)
		return region;
	region = create_region(channel);
	return IS_ERR(region) ? NULL : region;
}

/* A registration is one range of addresses: only its ends may be unaligned. */
static u32 gather(const struct nfsrdma_channel *channel,
		  struct nfsrdma_region *region, const struct xdr_buf *xdr,
		  u32 offset, u32 length)
{
	u32 max_pages = channel->link.facts.sizing.mr_pages;
	struct nfsrdma_run run = nfsrdma_xdr_run(xdr, offset, length);
	bool contiguous = channel->memreg->contiguous;
	struct scatterlist *sg = region->sg;
	u32 done = run.length, pages = 1;

	if (region->entries)
		sg_unmark_end(&sg[region->entries - 1]);
	sg_set_page(sg, run.page, run.length, run.offset);

	while (done < length && run.offset + run.length == PAGE_SIZE &&
	       (contiguous || pages < max_pages)) {
		run = nfsrdma_xdr_run(xdr, offset + done, length - done);
		if (!nfsrdma_sg_merge(sg, &run)) {
			if (contiguous || run.offset)
				break;
			sg_set_page(++sg, run.page, run.length, 0);
		}
		done += run.length;
		pages++;
	}
	sg_mark_end(sg);
	region->entries = sg - region->sg + 1;
	return done;
}

struct nfsrdma_region *nfsrdma_region_map(struct nfsrdma_channel *channel,
					  struct list_head *list,
					  const struct xdr_buf *xdr, u32 offset,
					  u32 length,
					  enum dma_data_direction direction)
{
	struct nfsrdma_region *region = take_region(channel);
	int mapped, err;

	if (!region)
		return ERR_PTR(-EAGAIN);
	list_add_tail(&region->node, list);

	region->segment.length = gather(channel, region, xdr, offset, length);
	mapped = ib_dma_map_sg(channel->link.device, region->sg,
			       region->entries, direction);
	if (!mapped)
		return ERR_PTR(-ENOBUFS);
	region->direction = direction;

	err = channel->memreg->describe(channel, region, mapped);
	return err ? ERR_PTR(err) : region;
}
