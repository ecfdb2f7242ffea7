// SPDX-License-Identifier: GPL-2.0
/* Posting to the send queue and retiring from it. */

#include "core/link.h"
#include "core/trace.h"

/* How far unsignalled Sends may run; this bounds the pieces that they hold. */
#define QUIET_REQUESTS 32
#define QUIET_BYTES SZ_256K

/* Full-size messages in flight that a link may allocate pieces for. */
#define MESSAGES_MAX 32

/* siw completes a Send or a Write ahead of an earlier Read, so Reads queue apart. */
static struct list_head *signals_of(struct nfsrdma_sendq *sendq,
				    enum nfsrdma_work work)
{
	return work == NFSRDMA_WORK_READ ? &sendq->read_signals :
					   &sendq->signals;
}

static struct nfsrdma_signal *retire(struct nfsrdma_sendq *sendq,
				     enum nfsrdma_work work)
{
	struct nfsrdma_piece *piece, *next;
	struct nfsrdma_signal *signal;

	lockdep_assert_held(&sendq->lock);
	signal = list_first_entry_or_null(signals_of(sendq, work),
					  struct nfsrdma_signal, node);
	if (WARN_ON_ONCE(!signal))
		return NULL;
	list_del(&signal->node);
	if ((s32)(signal->seq - sendq->retired) > 0) {
		sendq->room += signal->seq - sendq->retired;
		sendq->retired = signal->seq;
	}
	/* A probe that overtakes a Read must not hide that the Read has stalled. */
	if (work != NFSRDMA_WORK_KEEPALIVE || list_empty(&sendq->read_signals))
		sendq->completions++;

	list_for_each_entry_safe(piece, next, &sendq->posted_pieces, node) {
		if ((s32)(piece->seq - sendq->retired) > 0)
			break;
		list_move(&piece->node, &sendq->free_pieces);
		sendq->free_count++;
	}
	/* A piece's own signal is free for use as soon as the lock is dropped. */
	return signal->done ? signal : NULL;
}

static void send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nfsrdma_tag *tag =
		container_of(wc->wr_cqe, struct nfsrdma_tag, cqe);
	struct nfsrdma_link *link = cq->cq_context;
	struct nfsrdma_signal *signal;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		nfsrdma_link_fail_wc(link, wc, tag->work);
		return;
	}
	/* After a failure, successes may no longer match the list of signals. */
	if (!tag->signalled || !nfsrdma_link_enter(link))
		return;

	spin_lock(&link->sendq.lock);
	signal = retire(&link->sendq, tag->work);
	spin_unlock(&link->sendq.lock);

	/* An invalidation is the one request that the peer has no part in. */
	if (tag->work != NFSRDMA_WORK_INVALIDATE)
		WRITE_ONCE(link->watch.heard, jiffies);
	if (signal)
		signal->done(link, signal);
	link->ops->room(link);
	nfsrdma_link_leave(link);
}

void nfsrdma_sendq_init(struct nfsrdma_link *link)
{
	struct nfsrdma_sendq *sendq = &link->sendq;
	int work, signalled;

	spin_lock_init(&sendq->lock);
	INIT_LIST_HEAD(&sendq->signals);
	INIT_LIST_HEAD(&sendq->read_signals);
	INIT_LIST_HEAD(&sendq->free_pieces);
	INIT_LIST_HEAD(&sendq->posted_pieces);
	INIT_LIST_HEAD(&sendq->all_pieces);
	for (work = 0; work < NFSRDMA_WORK_COUNT; work++)
		for (signalled = 0; signalled < 2; signalled++)
			sendq->tags[work][signalled] = (struct nfsrdma_tag){
				.cqe.done = send_done,
				.work = work,
				.signalled = signalled,
			};
}

static bool add_piece(struct nfsrdma_link *link, gfp_t gfp)
{
	struct nfsrdma_piece *piece = kzalloc(sizeof(*piece), gfp);
	struct nfsrdma_sendq *sendq = &link->sendq;

	if (!piece)
		return false;
	piece->data = nfsrdma_piece_alloc(link, sendq->piece_shift,
					  DMA_TO_DEVICE, gfp, &piece->dma);
	if (!piece->data) {
		kfree(piece);
		return false;
	}
	spin_lock(&sendq->lock);
	list_add(&piece->all, &sendq->all_pieces);
	list_add(&piece->node, &sendq->free_pieces);
	sendq->free_count++;
	sendq->piece_count++;
	spin_unlock(&sendq->lock);
	return true;
}

bool nfsrdma_sendq_create(struct nfsrdma_link *link)
{
	const struct nfsrdma_sizing *sizing = &link->facts.sizing;
	u32 size = link->facts.terms.inline_send;
	struct nfsrdma_sendq *sendq = &link->sendq;
	u32 piece = nfsrdma_piece_size(
		size, min_t(u32, sizing->send_sge, NFSRDMA_MAX_PIECES),
		PAGE_SIZE);

	sendq->room = sizing->sq_depth - NFSRDMA_SQ_RESERVED;
	sendq->piece_shift = ilog2(piece);
	sendq->message_pieces = DIV_ROUND_UP(size, piece);
	sendq->piece_limit =
		QUIET_BYTES / piece +
		sendq->message_pieces *
			min_t(u32, sizing->credits + 1, MESSAGES_MAX);

	/*
	 * siw lends the pages of a long unsignalled Send to TCP, which may still
	 * be reading them when a later request completes. So it signals all.
	 */
	sendq->is_siw = link->facts.adapter.reads_need_mr &&
			ib_uses_virt_dma(link->device);

	while (sendq->piece_count < sendq->message_pieces)
		if (!add_piece(link, GFP_NOIO | __GFP_NOWARN))
			return false;
	return true;
}

void nfsrdma_sendq_destroy(struct nfsrdma_link *link)
{
	struct nfsrdma_sendq *sendq = &link->sendq;
	struct nfsrdma_piece *piece, *next;

	list_for_each_entry_safe(piece, next, &sendq->all_pieces, all) {
		nfsrdma_piece_unmap(link, sendq->piece_shift, DMA_TO_DEVICE,
				    piece->dma);
		nfsrdma_piece_free(piece->data, sendq->piece_shift);
		kfree(piece);
	}
}

bool nfsrdma_sendq_take(struct nfsrdma_link *link, u32 requests)
{
	struct nfsrdma_sendq *sendq = &link->sendq;
	bool enough;

	WARN_ON_ONCE(requests > link->facts.sizing.max_post);
	spin_lock(&sendq->lock);
	enough = requests <= sendq->room;
	if (enough)
		sendq->room -= requests;
	spin_unlock(&sendq->lock);
	return enough;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_take);

void nfsrdma_sendq_give(struct nfsrdma_link *link, u32 requests)
{
	spin_lock(&link->sendq.lock);
	link->sendq.room += requests;
	spin_unlock(&link->sendq.lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_give);

/* Keep a full message to spare, so that this Send can go unsignalled. */
static void grow_pieces(struct nfsrdma_link *link, u32 wanted)
{
	struct nfsrdma_sendq *sendq = &link->sendq;

	while (READ_ONCE(sendq->free_count) < wanted + sendq->message_pieces &&
	       READ_ONCE(sendq->piece_count) < READ_ONCE(sendq->piece_limit) &&
	       !nfsrdma_conn_pressed(link->conn, NFSRDMA_PRESSURE_NO_GROWTH)) {
		if (add_piece(link, NFSRDMA_GFP_TRY))
			continue;
		/* Do not search fragmented memory again for every message. */
		if (sendq->piece_shift > PAGE_SHIFT)
			WRITE_ONCE(sendq->piece_limit, 0);
		break;
	}
}

bool nfsrdma_send_alloc(struct nfsrdma_link *link, struct nfsrdma_send *send,
			u32 header, u32 body)
{
	struct nfsrdma_sendq *sendq = &link->sendq;
	u32 piece_size = BIT(sendq->piece_shift), left = header + body;
	u32 i, count = (left + piece_size - 1) >> sendq->piece_shift;

	if (WARN_ON_ONCE(count > sendq->message_pieces ||
			 header > piece_size)) {
		nfsrdma_link_fail_errno(link, "build a message", -EMSGSIZE);
		return false;
	}
	grow_pieces(link, count);

	spin_lock(&sendq->lock);
	if (sendq->free_count < count) {
		sendq->starved = true;
		spin_unlock(&sendq->lock);
		return false;
	}
	sendq->free_count -= count;
	for (i = 0; i < count; i++) {
		send->pieces[i] = list_first_entry(&sendq->free_pieces,
						   struct nfsrdma_piece, node);
		list_del(&send->pieces[i]->node);
	}
	spin_unlock(&sendq->lock);

	for (i = 0; i < count; i++, left -= piece_size) {
		send->sge[i] = (struct ib_sge){
			.addr = send->pieces[i]->dma,
			.length = min(left, piece_size),
			.lkey = link->pd->local_dma_lkey,
		};
		ib_dma_sync_single_for_cpu(link->device, send->sge[i].addr,
					   send->sge[i].length, DMA_TO_DEVICE);
	}
	send->wr = (struct ib_send_wr){
		.opcode = IB_WR_SEND,
		.sg_list = send->sge,
		.num_sge = count,
	};
	send->written = header;
	send->piece_shift = sendq->piece_shift;
	return true;
}
EXPORT_SYMBOL_GPL(nfsrdma_send_alloc);

static enum nfsrdma_work work_of(const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
		return wr->num_sge ? NFSRDMA_WORK_WRITE :
				     NFSRDMA_WORK_KEEPALIVE;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		return NFSRDMA_WORK_READ;
	case IB_WR_REG_MR:
		return NFSRDMA_WORK_REGISTER;
	case IB_WR_LOCAL_INV:
		return NFSRDMA_WORK_INVALIDATE;
	default:
		return NFSRDMA_WORK_SEND;
	}
}

static void mark_signalled(struct nfsrdma_sendq *sendq, struct ib_send_wr *wr,
			   struct nfsrdma_signal *signal)
{
	wr->send_flags |= IB_SEND_SIGNALED;
	wr->wr_cqe = &sendq->tags[work_of(wr)][true].cqe;
	signal->seq = sendq->posted;
	list_add_tail(&signal->node, signals_of(sendq, work_of(wr)));
	sendq->quiet_requests = 0;
	sendq->quiet_pieces = 0;
	sendq->starved = false;
}

static bool needs_signal(const struct nfsrdma_link *link)
{
	const struct nfsrdma_sendq *sendq = &link->sendq;

	return sendq->room < link->facts.sizing.max_post ||
	       sendq->free_count < sendq->message_pieces ||
	       sendq->quiet_requests >= QUIET_REQUESTS ||
	       sendq->quiet_pieces >= QUIET_BYTES >> sendq->piece_shift ||
	       sendq->starved || sendq->is_siw;
}

u32 nfsrdma_sendq_post(struct nfsrdma_link *link, struct ib_send_wr *chain,
		       struct nfsrdma_send *send, struct nfsrdma_signal *signal)
{
	struct nfsrdma_sendq *sendq = &link->sendq;
	int i, pieces = send ? send->wr.num_sge : 0;
	struct ib_send_wr *wr, *last = chain;
	u32 seq, requests = 0;
	int err;

	for (wr = chain; wr; last = wr, wr = wr->next, requests++) {
		wr->send_flags &= ~IB_SEND_SIGNALED;
		wr->wr_cqe = &sendq->tags[work_of(wr)][false].cqe;
	}
	for (i = 0; i < pieces; i++)
		ib_dma_sync_single_for_device(link->device, send->sge[i].addr,
					      send->sge[i].length,
					      DMA_TO_DEVICE);

	spin_lock(&sendq->lock);
	sendq->posted += requests;
	seq = sendq->posted;
	sendq->quiet_requests += requests;
	sendq->quiet_pieces += pieces;
	for (i = 0; i < pieces; i++) {
		send->pieces[i]->seq = sendq->posted;
		list_add_tail(&send->pieces[i]->node, &sendq->posted_pieces);
	}
	if (!signal && needs_signal(link))
		signal = nfsrdma_send_signal(send);
	if (signal)
		mark_signalled(sendq, last, signal);
	trace_nfsrdma_post(link->conn->id, requests, sendq->room, signal);

	/* Fail before unlocking, so that no later post can pass for this one. */
	err = ib_post_send(link->qp, chain, NULL);
	if (unlikely(err))
		nfsrdma_link_fail_post(link, err);
	spin_unlock(&sendq->lock);
	return seq;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_post);

bool nfsrdma_sendq_has_done(struct nfsrdma_link *link, u32 seq)
{
	return (s32)(READ_ONCE(link->sendq.retired) - seq) >= 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_has_done);

void nfsrdma_sendq_post_probe(struct nfsrdma_link *link,
			      struct nfsrdma_signal *signal)
{
	struct ib_rdma_wr probe = { .wr.opcode = IB_WR_RDMA_WRITE };
	int err;

	/* It has no sequence number of its own, and so returns no room. */
	spin_lock(&link->sendq.lock);
	mark_signalled(&link->sendq, &probe.wr, signal);
	err = ib_post_send(link->qp, &probe.wr, NULL);
	if (err)
		nfsrdma_link_fail_post(link, err);
	spin_unlock(&link->sendq.lock);
}

enum nfsrdma_sendq_state nfsrdma_sendq_state(struct nfsrdma_link *link)
{
	enum nfsrdma_sendq_state state = NFSRDMA_SENDQ_DUE;
	struct nfsrdma_sendq *sendq = &link->sendq;

	spin_lock(&sendq->lock);
	if (sendq->quiet_requests)
		state = NFSRDMA_SENDQ_UNKNOWN;
	else if (list_empty(&sendq->signals) &&
		 list_empty(&sendq->read_signals))
		state = NFSRDMA_SENDQ_DONE;
	spin_unlock(&sendq->lock);
	return state;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_state);

bool nfsrdma_sendq_awaits(struct nfsrdma_link *link, u32 *completions)
{
	bool awaits;

	spin_lock(&link->sendq.lock);
	awaits = !list_empty(&link->sendq.signals) ||
		 !list_empty(&link->sendq.read_signals);
	*completions = link->sendq.completions;
	spin_unlock(&link->sendq.lock);
	return awaits;
}
EXPORT_SYMBOL_GPL(nfsrdma_sendq_awaits);
