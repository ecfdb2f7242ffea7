// SPDX-License-Identifier: GPL-2.0
/* Fast registration: each region has a key of its own, for one RPC. */

#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "client/client.h"

#define WAIT_BYTES SZ_512K
#define BARRIER_LIFETIME (600 * HZ)

static int frwr_create(struct nfsrdma_client_queue *queue,
		       struct nfsrdma_region *region)
{
	bool has_gaps =
		nfsrdma_has_quirk(&queue->base, NFSRDMA_QUIRK_GAP_REGIONS);
	struct ib_mr *mr =
		ib_alloc_mr(queue->base.pd,
			    has_gaps ? IB_MR_TYPE_SG_GAPS : IB_MR_TYPE_MEM_REG,
			    queue->base.params.sizing.mr_pages);

	if (!IS_ERR(mr))
		region->mr = mr;
	return PTR_ERR_OR_ZERO(mr);
}

static void frwr_destroy(struct nfsrdma_region *region)
{
	if (region->mr)
		ib_dereg_mr(region->mr);
}

static int frwr_describe(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_region *region, int mapped)
{
	struct ib_mr *mr = region->mr;
	int registered = ib_map_mr_sg(mr, region->sg, mapped, NULL, PAGE_SIZE);

	/* hns allocates here, and maps nothing if that fails. */
	if (!registered)
		return -ENOBUFS;
	if (registered != mapped || mr->length != region->segment.length)
		return -ERANGE;

	/*
	 * The key has only eight bits that change, so the address changes too.
	 * That also keeps the DMA address, a kernel one on soft adapters, private.
	 */
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	mr->iova = (u64)(++queue->registrations & S32_MAX) << 32 |
		   offset_in_page(mr->iova);
	region->segment.handle = mr->rkey;
	region->segment.offset = mr->iova;
	return 0;
}

static struct ib_send_wr *frwr_register(struct nfsrdma_region *region,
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

static struct ib_send_wr *frwr_invalidate(struct nfsrdma_region *region,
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
 * When rxe resends, it runs again every registration that is queued behind the
 * lost packet. That makes an invalid MR valid, which take_reply() guards against,
 * or fails the queue pair. rxe does hold an invalidation back until all before it
 * is acknowledged, so one of an unused region keeps registrations from getting
 * into that position. This barrier allows one registration for each round trip,
 * so it is used only after such a failure, and behind a keepalive.
 */
int nfsrdma_frwr_barrier_create(struct nfsrdma_client_queue *queue)
{
	struct ib_mr *mr;

	if (!nfsrdma_has_quirk(&queue->base,
			       NFSRDMA_QUIRK_REPLAYS_REGISTRATIONS))
		return 0;
	mr = ib_alloc_mr(queue->base.pd, IB_MR_TYPE_MEM_REG, 1);
	if (!IS_ERR(mr))
		queue->barrier_mr = mr;
	return PTR_ERR_OR_ZERO(mr);
}

/*
 * Depending on its version, rxe names the registration, only flushes it, or stops
 * completing work. A path that has a standby is given up too soon to tell.
 */
void nfsrdma_frwr_note_ending(struct nfsrdma_client_queue *queue)
{
	const struct nfsrdma_error *error = &queue->base.error;

	if (queue->registrations &&
	    (error->cause == NFSRDMA_CAUSE_ADAPTER_ERROR ||
	     error->work == NFSRDMA_WORK_REGISTER ||
	     (error->cause == NFSRDMA_CAUSE_PEER_SILENT && !error->work &&
	      !READ_ONCE(queue->base.keepalive.has_standby))))
		WRITE_ONCE(queue->client->replayed_at, jiffies);
}

static bool may_meet_resend(const struct nfsrdma_client_queue *queue)
{
	return READ_ONCE(queue->base.keepalive.is_in_flight) ||
	       (READ_ONCE(queue->in_flight) &&
		jiffies - READ_ONCE(queue->client->replayed_at) <
			BARRIER_LIFETIME);
}

/*
 * Waiting for the send queue to empty saves the barrier's invalidation. It costs
 * a wake-up, which only large I/O can afford.
 */
struct nfsrdma_frwr_order nfsrdma_frwr_order(struct nfsrdma_client_queue *queue,
					     const struct list_head *regions)
{
	struct nfsrdma_frwr_order order = {
		.signalled = queue->barrier_mr && !list_empty(regions),
	};
	const struct nfsrdma_region *region;
	enum nfsrdma_sendq_state state;
	u32 bytes = 0;

	if (!order.signalled || !may_meet_resend(queue))
		return order;
	list_for_each_entry(region, regions, node)
		bytes += region->segment.length;
	state = nfsrdma_sendq_state(&queue->base);
	order.wait = bytes >= WAIT_BYTES && state == NFSRDMA_SENDQ_DUE;
	order.barrier = state != NFSRDMA_SENDQ_DONE;
	return order;
}

struct ib_send_wr *nfsrdma_frwr_barrier(struct nfsrdma_client_queue *queue,
					struct ib_send_wr *next)
{
	queue->barrier = (struct ib_send_wr){
		.next = next,
		.opcode = IB_WR_LOCAL_INV,
		/* Older rxe holds an invalidation back only with this. */
		.send_flags = IB_SEND_FENCE,
		.ex.invalidate_rkey = queue->barrier_mr->rkey,
	};
	return &queue->barrier;
}

const struct nfsrdma_memreg_ops nfsrdma_memreg_frwr = {
	.requests = 1,
	.create = frwr_create,
	.destroy = frwr_destroy,
	.describe = frwr_describe,
	.reg = frwr_register,
	.invalidate = frwr_invalidate,
};

/*
 * Without LOCAL_INV, a region that the server has not invalidated is closed by
 * deregistering it, and gets a new MR for its next call. Both are firmware
 * commands, which a READ or WRITE with its one region does not need.
 */
static int frwr_deregister(struct nfsrdma_region *region)
{
	unsigned int flags = memalloc_noio_save();
	int err = ib_dereg_mr(region->mr);

	memalloc_noio_restore(flags);
	if (!err)
		region->mr = NULL;
	return err;
}

static int frwr_renew_and_describe(struct nfsrdma_client_queue *queue,
				   struct nfsrdma_region *region, int mapped)
{
	unsigned int flags = memalloc_noio_save();
	int err = -ENOBUFS;

	if (region->mr || !frwr_create(queue, region))
		err = frwr_describe(queue, region, mapped);
	memalloc_noio_restore(flags);
	return err;
}

const struct nfsrdma_memreg_ops nfsrdma_memreg_frwr_dereg = {
	.requests = 1,
	.create = frwr_create,
	.destroy = frwr_destroy,
	.describe = frwr_renew_and_describe,
	.reg = frwr_register,
	.revoke = frwr_deregister,
};
