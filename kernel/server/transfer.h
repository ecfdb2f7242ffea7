/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A transfer is one rdma_rw context: RDMA Reads or Writes between some pages
 * and one segment of a chunk. A Write holds references to its folios, so nfsd
 * may release them; a Read's pages belong to its call.
 */
#ifndef NFSRDMA_SERVER_TRANSFER_H
#define NFSRDMA_SERVER_TRANSFER_H

#include <rdma/rw.h>

#include "server/server.h"

struct nfsrdma_transfer {
	struct list_head node;
	struct nfsrdma_signalled_request signalled;
	struct nfsrdma_paced paced; /* in the last Write of a bulk batch */
	ktime_t posted_at; /* of a reply's last Write */
	struct rdma_rw_ctx context;
	enum dma_data_direction direction;
	bool ends_call; /* the last Read of one */
	u32 length;
	u32 requests;
	unsigned int entries;
	struct scatterlist sg[];
};

/*
 * Prepare to move bytes of @xdr from @offset, as many of @remote's length as
 * fit in @budget requests. -EAGAIN: not until some transfer has been posted
 * or has completed. -ENOBUFS: there is no room for a DMA mapping just now.
 */
struct nfsrdma_transfer *
nfsrdma_transfer_build(struct nfsrdma_server_conn *sconn,
		       const struct xdr_buf *xdr, u32 offset,
		       const struct nfsrdma_segment *remote,
		       enum dma_data_direction direction, u32 budget);

/* The caller holds the lock of @pacing, which is one of @sconn's two. */
void nfsrdma_transfer_finish_paced(struct nfsrdma_server_conn *sconn,
				   struct nfsrdma_pacing *pacing,
				   const struct nfsrdma_paced *paced);

/* The requests of @batch in order, followed by @next. */
struct ib_send_wr *nfsrdma_transfers_chain(struct nfsrdma_server_conn *sconn,
					   struct list_head *batch,
					   struct ib_send_wr *next);
void nfsrdma_transfers_free(struct nfsrdma_server_conn *sconn,
			    struct list_head *list);

#endif /* NFSRDMA_SERVER_TRANSFER_H */
