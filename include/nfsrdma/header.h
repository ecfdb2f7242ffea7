/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RPC-over-RDMA version 1 transport header (RFC 8166, section 4).
 *
 * Decoding checks a header once and leaves the segments where they are, so a
 * decoded header is good only as long as the buffer it came from.
 */
#ifndef NFSRDMA_HEADER_H
#define NFSRDMA_HEADER_H

#include <nfsrdma/types.h>

NFSRDMA_BEGIN_DECLS

#define NFSRDMA_RPCRDMA_VERSION 1

/* A header with no chunks, and the longest that is accepted. */
#define NFSRDMA_HEADER_MIN 28
#define NFSRDMA_HEADER_MAX 4096
#define NFSRDMA_CREDITS_OFFSET 8

/* Six words of RPC header, an empty credential and an empty verifier. */
#define NFSRDMA_NULL_CALL_SIZE 40

/* The one valid message that is shorter still. */
#define NFSRDMA_ERR_CHUNK_SIZE 20

/* Bytes on the wire: a segment, a Read list entry, the start of a Write chunk. */
#define NFSRDMA_SEGMENT_SIZE 16
#define NFSRDMA_READ_ENTRY_SIZE 24
#define NFSRDMA_CHUNK_START_SIZE 8

#define NFSRDMA_MAX_WRITE_CHUNKS 8

enum nfsrdma_proc {
	NFSRDMA_MSG = 0,
	NFSRDMA_NOMSG = 1,
	NFSRDMA_MSGP = 2,
	NFSRDMA_DONE = 3,
	NFSRDMA_ERROR = 4,
	/* Our own; see announcement.h. Decoding refuses it. The value is "nfsr". */
	NFSRDMA_ANNOUNCE = 0x6e667372,
};

enum nfsrdma_errcode {
	NFSRDMA_ERR_VERS = 1,
	NFSRDMA_ERR_CHUNK = 2,
	/*
	 * Our own, and only for a client whose private data allows it: nfsd has
	 * dropped the call, so send it again. The value is "nfsr".
	 */
	NFSRDMA_ERR_DROPPED = 0x6e667372,
};

enum nfsrdma_verdict {
	NFSRDMA_HEADER_OK,
	NFSRDMA_HEADER_SHORT, /* not even the XID can be trusted */
	NFSRDMA_HEADER_BAD_VERSION,
	NFSRDMA_HEADER_BAD_PROC, /* RDMA_MSGP, or unknown */
	NFSRDMA_HEADER_DONE, /* RDMA_DONE, which is dropped */
	NFSRDMA_HEADER_BAD_LIST, /* truncated, too long, or not XDR */
	NFSRDMA_HEADER_BAD_LENGTH, /* a segment or a sum wraps */
	NFSRDMA_HEADER_BAD_POSITION,
	NFSRDMA_HEADER_BAD_BODY, /* no RPC message, or one with another XID */
	NFSRDMA_HEADER_TOO_LARGE,
};

struct nfsrdma_segment {
	__u32 handle;
	__u32 length;
	__u64 offset;
};

/* A Write or Reply chunk. */
struct nfsrdma_chunk {
	const __u8 *wire;
	__u32 count;
	__u32 length; /* of all its segments */
};

struct nfsrdma_header {
	__u32 xid; /* host order, like every field here */
	__u32 version;
	__u32 credits;
	__u32 proc;
	__u32 size; /* the RPC message, if inline, starts here */

	const __u8 *read_wire;
	__u32 read_count;
	__u32 write_count;
	struct nfsrdma_chunk write[NFSRDMA_MAX_WRITE_CHUNKS];
	bool has_reply;
	struct nfsrdma_chunk reply;

	/* RDMA_MSG: the direction of the RPC message (RFC 8167, section 4). */
	bool is_reply;

	/* RDMA_ERROR */
	__u32 error;
	__u32 version_low;
	__u32 version_high;
};

/*
 * @message holds the first @length bytes of a Send: all of it, or at least
 * NFSRDMA_HEADER_MAX. The first four fields are set unless the verdict is SHORT.
 */
enum nfsrdma_verdict nfsrdma_header_decode(struct nfsrdma_header *header,
					   const void *message, __u32 length);
const char *nfsrdma_verdict_text(enum nfsrdma_verdict verdict);

static inline bool
nfsrdma_header_has_chunks(const struct nfsrdma_header *header)
{
	return header->read_count || header->write_count || header->has_reply;
}

/* Entry @index of the Read list; returns its position. */
__u32 nfsrdma_read_entry(const struct nfsrdma_header *header, __u32 index,
			 struct nfsrdma_segment *segment);
void nfsrdma_chunk_segment(const struct nfsrdma_chunk *chunk, __u32 index,
			   struct nfsrdma_segment *segment);

/*
 * Whether @chunk, from a reply, returns the @count segments @offered: filled in
 * order, with no hole and no more than there was room for. Its handles and
 * offsets do not matter, since the data can only be in the memory offered.
 */
bool nfsrdma_chunk_answers(const struct nfsrdma_chunk *chunk,
			   const struct nfsrdma_segment *offered, __u32 count);

/*
 * Encoding goes in wire order: begin, Read entries, end of list, Write chunks,
 * end of list, and a Reply chunk or a third end of list. Nothing is written
 * past @size; @length goes on counting, so one test at the end finds overflow.
 */
struct nfsrdma_encoder {
	__u8 *buffer;
	__u32 size;
	__u32 length;
};

void nfsrdma_encode_begin(struct nfsrdma_encoder *enc, void *buffer, __u32 size,
			  __u32 xid, __u32 credits, enum nfsrdma_proc proc);
void nfsrdma_encode_read(struct nfsrdma_encoder *enc, __u32 position,
			 const struct nfsrdma_segment *segment);
void nfsrdma_encode_chunk(struct nfsrdma_encoder *enc,
			  const struct nfsrdma_segment *segments, __u32 count);
/* Return @chunk to its sender with the first @written bytes marked as used. */
void nfsrdma_encode_echo(struct nfsrdma_encoder *enc,
			 const struct nfsrdma_chunk *chunk, __u32 written);
void nfsrdma_encode_end_list(struct nfsrdma_encoder *enc);

/* Whole headers, for NFSRDMA_HEADER_MIN bytes of room; return their length. */
__u32 nfsrdma_encode_plain(void *buffer, __u32 xid, __u32 credits);
__u32 nfsrdma_encode_error(void *buffer, __u32 xid, __u32 version,
			   __u32 credits, enum nfsrdma_errcode error);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_HEADER_H */
