/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where each byte of a call with Read chunks comes from (RFC 8166, sections
 * 3.4.5 and 3.5.3). The extents tile the unreduced RPC message in order.
 */
#ifndef NFSRDMA_LAYOUT_H
#define NFSRDMA_LAYOUT_H

#include <nfsrdma/header.h>

NFSRDMA_BEGIN_DECLS

enum nfsrdma_extent_kind {
	NFSRDMA_EXTENT_INLINE, /* source.offset counts from the end of the header */
	NFSRDMA_EXTENT_READ,
	NFSRDMA_EXTENT_PAD, /* zeros */
};

struct nfsrdma_extent {
	enum nfsrdma_extent_kind kind;
	__u32 position;
	struct nfsrdma_segment source; /* never empty */
};

struct nfsrdma_layout {
	__u32 length; /* of the unreduced message */
	__u32 read_bytes;

	/* The walk. The base is the inline body or the position-zero chunk. */
	const struct nfsrdma_header *header;
	__u32 position;
	__u32 base_entries;
	__u32 base_index;
	__u32 base_done;
	__u32 data_index;
	__u32 chunk_position; /* of the data chunk being walked, or 0 */
};

/* @body bytes follow the header in the Send; the message may have @limit. */
enum nfsrdma_verdict nfsrdma_layout_init(struct nfsrdma_layout *layout,
					 const struct nfsrdma_header *header,
					 __u32 body, __u32 limit);
bool nfsrdma_layout_next(struct nfsrdma_layout *layout,
			 struct nfsrdma_extent *extent);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_LAYOUT_H */
