// SPDX-License-Identifier: GPL-2.0
/* The receive queue. */

#include <linux/highmem.h>

#include "core/link.h"

void *nfsrdma_piece_alloc(struct nfsrdma_link *link, unsigned int shift,
			  enum dma_data_direction direction, gfp_t gfp,
			  u64 *dma)
{
	/*
	 * Zeroed, because a peer can make a completion claim bytes that it never
	 * sent; compound, because siw takes references to the pages inside.
	 */
	struct page *page = alloc_pages_node(ibdev_to_node(link->device),
					     gfp | __GFP_ZERO | __GFP_COMP,
					     shift - PAGE_SHIFT);

	if (!page)
		return NULL;
	*dma = ib_dma_map_page(link->device, page, 0, BIT(shift), direction);
	if (ib_dma_mapping_error(link->device, *dma)) {
		__free_pages(page, shift - PAGE_SHIFT);
		return NULL;
	}
	nfsrdma_conn_charge(link->conn, BIT(shift));
	return page_address(page);
}

void nfsrdma_piece_unmap(struct nfsrdma_link *link, unsigned int shift,
			 enum dma_data_direction direction, u64 dma)
{
	ib_dma_unmap_page(link->device, dma, BIT(shift), direction);
	nfsrdma_conn_charge(link->conn, -(long)BIT(shift));
}

void nfsrdma_piece_free(void *data, unsigned int shift)
{
	free_pages((unsigned long)data, shift - PAGE_SHIFT);
}

void nfsrdma_buffers_init(struct nfsrdma_link *link)
{
	INIT_LIST_HEAD(&link->buffers.all);
}

void nfsrdma_buffers_set_size(struct nfsrdma_link *link, u32 size)
{
	u32 piece = nfsrdma_piece_size(size, link->facts.sizing.recv_sge,
				       PAGE_SIZE);

	link->buffers.piece_shift = ilog2(piece);
	link->buffers.pieces = DIV_ROUND_UP(size, piece);
}

static unsigned int pieces_filled(const struct nfsrdma_buffer *buffer)
{
	return (buffer->length + BIT(buffer->piece_shift) - 1) >>
	       buffer->piece_shift;
}

static void receive_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nfsrdma_buffer *buffer =
		container_of(wc->wr_cqe, struct nfsrdma_buffer, cqe);
	struct nfsrdma_link *link = cq->cq_context;
	unsigned int i;

	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		nfsrdma_link_fail_wc(link, wc, NFSRDMA_WORK_RECEIVE);
		return;
	}
	if (!nfsrdma_link_enter_late(link))
		return;

	/* An RDMA Write with immediate data takes a buffer and leaves it empty. */
	buffer->length = wc->opcode == IB_WC_RECV ? wc->byte_len : 0;
	if (unlikely(buffer->length > buffer->pieces << buffer->piece_shift))
		buffer->length = 0;
	for (i = 0; i < pieces_filled(buffer); i++)
		ib_dma_sync_single_for_cpu(link->device, buffer->sge[i].addr,
					   buffer->sge[i].length,
					   DMA_FROM_DEVICE);

	WRITE_ONCE(link->watch.heard, jiffies);
	WRITE_ONCE(link->watch.has_received, true);
	link->ops->receive(link, buffer, wc);
	nfsrdma_link_leave(link);
}

void nfsrdma_buffer_post(struct nfsrdma_link *link,
			 struct nfsrdma_buffer *buffer)
{
	struct ib_recv_wr wr = {
		.wr_cqe = &buffer->cqe,
		.sg_list = buffer->sge,
		.num_sge = buffer->pieces,
	};
	unsigned int i;
	int err;

	for (i = 0; i < pieces_filled(buffer); i++)
		ib_dma_sync_single_for_device(link->device, buffer->sge[i].addr,
					      buffer->sge[i].length,
					      DMA_FROM_DEVICE);
	err = ib_post_recv(link->qp, &wr, NULL);
	if (unlikely(err))
		nfsrdma_link_fail_post(link, err);
}
EXPORT_SYMBOL_GPL(nfsrdma_buffer_post);

static void unmap_buffer(struct nfsrdma_link *link,
			 struct nfsrdma_buffer *buffer)
{
	unsigned int i;

	for (i = 0; i < buffer->pieces; i++)
		nfsrdma_piece_unmap(link, buffer->piece_shift, DMA_FROM_DEVICE,
				    buffer->sge[i].addr);
	nfsrdma_conn_charge(link->conn, -(long)link->ops->buffer_size);
}

static void free_buffer(struct nfsrdma_link *link,
			struct nfsrdma_buffer *buffer)
{
	unsigned int i;

	for (i = 0; i < buffer->pieces; i++)
		nfsrdma_piece_free(buffer->data[i], buffer->piece_shift);
	list_del(&buffer->node);
	link->buffers.count--;
	kfree(buffer);
}

void nfsrdma_buffer_remove(struct nfsrdma_link *link,
			   struct nfsrdma_buffer *buffer)
{
	unmap_buffer(link, buffer);
	free_buffer(link, buffer);
}
EXPORT_SYMBOL_GPL(nfsrdma_buffer_remove);

bool nfsrdma_buffer_add(struct nfsrdma_link *link, gfp_t gfp)
{
	struct nfsrdma_buffers *buffers = &link->buffers;
	struct nfsrdma_buffer *buffer;

	if (WARN_ON_ONCE(buffers->count + NFSRDMA_RQ_RESERVED >=
			 link->facts.sizing.rq_depth))
		return false;
	buffer = kzalloc_node(link->ops->buffer_size, gfp,
			      ibdev_to_node(link->device));
	if (!buffer)
		return false;
	nfsrdma_conn_charge(link->conn, link->ops->buffer_size);
	buffer->cqe.done = receive_done;
	buffer->piece_shift = buffers->piece_shift;
	list_add(&buffer->node, &buffers->all);
	buffers->count++;

	for (; buffer->pieces < buffers->pieces; buffer->pieces++) {
		struct ib_sge *sge = &buffer->sge[buffer->pieces];
		void *data = nfsrdma_piece_alloc(link, buffer->piece_shift,
						 DMA_FROM_DEVICE, gfp,
						 &sge->addr);

		if (!data) {
			nfsrdma_buffer_remove(link, buffer);
			return false;
		}
		buffer->data[buffer->pieces] = data;
		sge->length = BIT(buffer->piece_shift);
		sge->lkey = link->pd->local_dma_lkey;
	}
	nfsrdma_buffer_post(link, buffer);
	return true;
}
EXPORT_SYMBOL_GPL(nfsrdma_buffer_add);

void nfsrdma_buffers_destroy(struct nfsrdma_link *link)
{
	struct nfsrdma_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, &link->buffers.all, node) {
		unmap_buffer(link, buffer);
		if (!buffer->pinned)
			free_buffer(link, buffer);
	}
}

void nfsrdma_buffers_free_pinned(struct nfsrdma_link *link)
{
	struct nfsrdma_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, &link->buffers.all, node)
		free_buffer(link, buffer);
}
EXPORT_SYMBOL_GPL(nfsrdma_buffers_free_pinned);

void nfsrdma_buffer_read(const struct nfsrdma_buffer *buffer, u32 offset,
			 void *to, u32 length)
{
	u32 piece = BIT(buffer->piece_shift);

	while (length) {
		u32 within = offset & (piece - 1);
		u32 bytes = min(length, piece - within);

		memcpy(to, buffer->data[offset >> buffer->piece_shift] + within,
		       bytes);
		to += bytes;
		offset += bytes;
		length -= bytes;
	}
}
EXPORT_SYMBOL_GPL(nfsrdma_buffer_read);

void nfsrdma_buffer_read_pages(const struct nfsrdma_buffer *buffer, u32 offset,
			       struct page **pages, u32 page_offset, u32 length)
{
	pages += page_offset >> PAGE_SHIFT;
	page_offset = offset_in_page(page_offset);
	for (; length; pages++, page_offset = 0) {
		u32 bytes = min_t(u32, length, PAGE_SIZE - page_offset);
		void *to = kmap_local_page(*pages);

		nfsrdma_buffer_read(buffer, offset, to + page_offset, bytes);
		kunmap_local(to);
		flush_dcache_page(*pages);
		offset += bytes;
		length -= bytes;
	}
}
EXPORT_SYMBOL_GPL(nfsrdma_buffer_read_pages);
