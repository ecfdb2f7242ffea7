// SPDX-License-Identifier: GPL-2.0
/* Copying an RPC message into a Send. */

#include <linux/highmem.h>

#include "core/scatter.h"
#include "core/sendq.h"

void nfsrdma_send_append(struct nfsrdma_send *send, const struct xdr_buf *xdr,
			 u32 offset, u32 length)
{
	u32 piece = BIT(send->piece_shift);

	while (length) {
		u32 within = send->written & (piece - 1);
		struct nfsrdma_run run = nfsrdma_xdr_run(
			xdr, offset, min(length, piece - within));
		void *to =
			send->pieces[send->written >> send->piece_shift]->data;

		memcpy_from_page(to + within, run.page, run.offset, run.length);
		send->written += run.length;
		offset += run.length;
		length -= run.length;
	}
}
EXPORT_SYMBOL_GPL(nfsrdma_send_append);
