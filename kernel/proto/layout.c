// SPDX-License-Identifier: GPL-2.0
/* Putting a reduced call back together. */

#include <nfsrdma/layout.h>

#include "bytes.h"

/* The XID and the message type, which no data chunk can displace. */
#define RPC_PREFIX_SIZE 8

static __u64 padded(__u64 length)
{
	return (length + 3) & ~3ULL;
}

enum nfsrdma_verdict nfsrdma_layout_init(struct nfsrdma_layout *layout,
					 const struct nfsrdma_header *header,
					 __u32 body, __u32 limit)
{
	bool is_long = header->proc == NFSRDMA_NOMSG;
	__u64 base = is_long ? 0 : body; /* what is left of it */
	struct nfsrdma_segment segment;
	__u32 i, position, chunk = 0;
	__u64 end = 0;

	*layout = (struct nfsrdma_layout){ .header = header };

	/* The decoder saw that positions ascend and lengths do not wrap. */
	for (i = 0; i < header->read_count; i++) {
		position = nfsrdma_read_entry(header, i, &segment);
		layout->read_bytes += segment.length;
		if (!position) {
			if (!is_long)
				return NFSRDMA_HEADER_BAD_POSITION;
			layout->base_entries++;
			base += segment.length;
			continue;
		}
		if (position != chunk) {
			end = padded(end);
			if (position < RPC_PREFIX_SIZE || position < end ||
			    position - end > base)
				return NFSRDMA_HEADER_BAD_POSITION;
			base -= position - end;
			end = position;
			chunk = position;
		}
		end += segment.length;
	}

	end = padded(end) + base;
	if (end < RPC_PREFIX_SIZE)
		return NFSRDMA_HEADER_BAD_BODY;
	if (end > limit)
		return NFSRDMA_HEADER_TOO_LARGE;
	layout->length = (__u32)end;
	layout->data_index = layout->base_entries;
	return NFSRDMA_HEADER_OK;
}
NFSRDMA_EXPORT(nfsrdma_layout_init);

/* Up to @length bytes of the base; none when it steps over a used segment. */
static void next_base(struct nfsrdma_layout *layout,
		      struct nfsrdma_extent *extent, __u32 length)
{
	struct nfsrdma_segment *source = &extent->source;

	if (!layout->base_entries) {
		extent->kind = NFSRDMA_EXTENT_INLINE;
		*source = (struct nfsrdma_segment){ 0, length,
						    layout->base_done };
		layout->base_done += length;
		return;
	}

	extent->kind = NFSRDMA_EXTENT_READ;
	nfsrdma_read_entry(layout->header, layout->base_index, source);
	source->offset += layout->base_done;
	source->length -= layout->base_done;
	if (source->length > length) {
		source->length = length;
		layout->base_done += length;
	} else {
		layout->base_index++;
		layout->base_done = 0;
	}
}

/* One step of the walk, which may yield an empty extent. */
static void step(struct nfsrdma_layout *layout, struct nfsrdma_extent *extent)
{
	bool more = layout->data_index < layout->header->read_count;
	__u32 next = layout->length;

	if (more)
		next = nfsrdma_read_entry(layout->header, layout->data_index,
					  &extent->source);

	if (layout->chunk_position &&
	    !(more && next == layout->chunk_position)) {
		extent->kind = NFSRDMA_EXTENT_PAD;
		extent->source =
			(struct nfsrdma_segment){ 0, -layout->position & 3, 0 };
		layout->chunk_position = 0;
	} else if (layout->position < next) {
		next_base(layout, extent, next - layout->position);
	} else {
		extent->kind = NFSRDMA_EXTENT_READ;
		layout->chunk_position = next;
		layout->data_index++;
	}
}

bool nfsrdma_layout_next(struct nfsrdma_layout *layout,
			 struct nfsrdma_extent *extent)
{
	while (layout->position < layout->length) {
		extent->position = layout->position;
		step(layout, extent);
		layout->position += extent->source.length;
		if (extent->source.length)
			return true;
	}
	return false;
}
NFSRDMA_EXPORT(nfsrdma_layout_next);
