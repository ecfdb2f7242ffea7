// SPDX-License-Identifier: GPL-2.0
/* Fast registration: each region has a key of its own, for one RPC. */

#include <linux/sizes.h>

#include "client/client.h"

#define WAIT_BYTES SZ_512K

static int frwr_create(struct nfsrdma_channel *channel,
		       struct nfsrdma_region *region)
{
	region->mr = ib_alloc_mr(channel->link.pd, IB_MR_TYPE_MEM_REG,
				 channel->link.facts.sizing.mr_pages);
	return PTR_ERR_OR_ZERO(region->mr);
}

static void frwr_destroy(struct nfsrdma_region *region)
{
	ib_dereg_mr(region->mr);
}

static int frwr_describe(struct nfsrdma_channel *channel,
			 struct nfsrdma_region *region, int mapped)
{
	struct ib_mr *mr = region->mr;

	if (ib_map_mr_sg(mr, region->sg, mapped, NULL, PAGE_SIZE) != mapped ||
	    mr->length != region->segment.length)
		return -EIO;

	/*
	 * The key has only eight bits that change, so the address changes too.
	 * That also keeps the DMA address, a kernel one on soft adapters, private.
	 */
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	mr->iova = (u64)(++channel->registrations & S32_MAX) << 32 |
		   offset_in_page(mr->iova);
	region->segment.handle = mr->rkey;
	region->segment.offset = mr->iova;
	return 0;
}

static struct ib_send_wr *frwr_open(struct nfsrdma_region *region,
				    struct ib_send_wr *next)
{
	region->registration = (struct ib_reg_wr){
		.wr.next = next,
		.wr.opcode = IB_WR_REG_MR,
		.mr = region->mr,
		.key = region->segment.handle,
		.access = region->direction == DMA_TO_DEVICE ?
				  IB_ACCESS_REMOTE_READ :
				  IB_ACCESS_REMOTE_WRITE |
					  IB_ACCESS_LOCAL_WRITE,
	};
	return &region->registration.wr;
}

static struct ib_send_wr *frwr_close(struct nfsrdma_region *region,
				     struct ib_send_wr *next)
{
	region->invalidation = (struct ib_send_wr){
		.next = next,
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = region->segment.handle,
	};
	return &region->invalidation;
}

/*
 * When rxe resends, it runs again every registration that is queued behind
 * the lost packet, which fails the queue pair or reopens a closed region. It
 * does hold an invalidation back until all before it is acknowledged, so one
 * of an unused region keeps registrations from getting into that position.
 */
int nfsrdma_frwr_barrier_create(struct nfsrdma_channel *channel)
{
	struct ib_mr *mr;

	if (channel->link.device->ops.driver_id != RDMA_DRIVER_RXE)
		return 0;
	mr = ib_alloc_mr(channel->link.pd, IB_MR_TYPE_MEM_REG, 1);
	if (!IS_ERR(mr))
		channel->barrier_mr = mr;
	return PTR_ERR_OR_ZERO(mr);
}

/* Waiting spares the request and costs a wake-up, which only large I/O can afford. */
struct nfsrdma_frwr_order nfsrdma_frwr_order(struct nfsrdma_channel *channel,
					     const struct list_head *regions)
{
	struct nfsrdma_frwr_order order = {};
	const struct nfsrdma_region *region;
	enum nfsrdma_sendq_state state;
	u32 bytes = 0;

	if (!channel->barrier_mr || list_empty(regions))
		return order;
	list_for_each_entry(region, regions, node)
		bytes += region->segment.length;
	order.signal = bytes >= WAIT_BYTES;
	if (!READ_ONCE(channel->in_flight) &&
	    !READ_ONCE(channel->link.watch.probing))
		return order;

	state = nfsrdma_sendq_state(&channel->link);
	order.wait = order.signal && state == NFSRDMA_SENDQ_DUE;
	order.barrier = state != NFSRDMA_SENDQ_DONE;
	return order;
}

struct ib_send_wr *nfsrdma_frwr_barrier(struct nfsrdma_channel *channel,
					struct ib_send_wr *next)
{
	channel->barrier = (struct ib_send_wr){
		.next = next,
		.opcode = IB_WR_LOCAL_INV,
		.ex.invalidate_rkey = channel->barrier_mr->rkey,
	};
	return &channel->barrier;
}

const struct nfsrdma_memreg_ops nfsrdma_memreg_frwr = {
	.requests = 1,
	.create = frwr_create,
	.destroy = frwr_destroy,
	.describe = frwr_describe,
	.open = frwr_open,
	.close = frwr_close,
};
