// SPDX-License-Identifier: GPL-2.0
/* Transport headers for the peer. */

#include <nfsrdma/header.h>

#include "bytes.h"

static void put_word(struct nfsrdma_encoder *enc, __u32 value)
{
	if (enc->length + 4 <= enc->size)
		store32(enc->buffer + enc->length, value);
	enc->length += 4;
}

static void put_segment(struct nfsrdma_encoder *enc,
			const struct nfsrdma_segment *segment)
{
	put_word(enc, segment->handle);
	put_word(enc, segment->length);
	put_word(enc, (__u32)(segment->offset >> 32));
	put_word(enc, (__u32)segment->offset);
}

void nfsrdma_encode_begin(struct nfsrdma_encoder *enc, void *buffer, __u32 size,
			  __u32 xid, __u32 credits, enum nfsrdma_proc proc)
{
	enc->buffer = buffer;
	enc->size = size;
	enc->length = 0;
	put_word(enc, xid);
	put_word(enc, NFSRDMA_RPCRDMA_VERSION);
	put_word(enc, credits);
	put_word(enc, proc);
}
NFSRDMA_EXPORT(nfsrdma_encode_begin);

void nfsrdma_encode_read(struct nfsrdma_encoder *enc, __u32 position,
			 const struct nfsrdma_segment *segment)
{
	put_word(enc, 1);
	put_word(enc, position);
	put_segment(enc, segment);
}
NFSRDMA_EXPORT(nfsrdma_encode_read);

void nfsrdma_encode_chunk(struct nfsrdma_encoder *enc,
			  const struct nfsrdma_segment *segments, __u32 count)
{
	__u32 i;

	put_word(enc, 1);
	put_word(enc, count);
	for (i = 0; i < count; i++)
		put_segment(enc, &segments[i]);
}
NFSRDMA_EXPORT(nfsrdma_encode_chunk);

void nfsrdma_encode_echo(struct nfsrdma_encoder *enc,
			 const struct nfsrdma_chunk *chunk, __u32 written)
{
	struct nfsrdma_segment segment;
	__u32 i;

	put_word(enc, 1);
	put_word(enc, chunk->count);
	for (i = 0; i < chunk->count; i++) {
		nfsrdma_chunk_segment(chunk, i, &segment);
		segment.length = least(segment.length, written);
		written -= segment.length;
		put_segment(enc, &segment);
	}
}
NFSRDMA_EXPORT(nfsrdma_encode_echo);

void nfsrdma_encode_end_list(struct nfsrdma_encoder *enc)
{
	put_word(enc, 0);
}
NFSRDMA_EXPORT(nfsrdma_encode_end_list);

__u32 nfsrdma_encode_plain(void *buffer, __u32 xid, __u32 credits)
{
	struct nfsrdma_encoder enc;

	nfsrdma_encode_begin(&enc, buffer, NFSRDMA_HEADER_MIN, xid, credits,
			     NFSRDMA_MSG);
	nfsrdma_encode_end_list(&enc);
	nfsrdma_encode_end_list(&enc);
	nfsrdma_encode_end_list(&enc);
	return enc.length;
}
NFSRDMA_EXPORT(nfsrdma_encode_plain);

__u32 nfsrdma_encode_error(void *buffer, __u32 xid, __u32 version,
			   __u32 credits, enum nfsrdma_errcode error)
{
	struct nfsrdma_encoder enc = { buffer, NFSRDMA_HEADER_MIN, 0 };

	/* The version is the call's own (RFC 8166, section 4.5). */
	put_word(&enc, xid);
	put_word(&enc, version);
	put_word(&enc, credits);
	put_word(&enc, NFSRDMA_ERROR);
	put_word(&enc, error);
	if (error == NFSRDMA_ERR_VERS) {
		put_word(&enc, NFSRDMA_RPCRDMA_VERSION);
		put_word(&enc, NFSRDMA_RPCRDMA_VERSION);
	}
	return enc.length;
}
NFSRDMA_EXPORT(nfsrdma_encode_error);

__u32 nfsrdma_encode_own(void *buffer, enum nfsrdma_proc proc)
{
	struct nfsrdma_encoder enc;

	nfsrdma_encode_begin(&enc, buffer, NFSRDMA_HEADER_MIN, 0, 0, proc);
	while (enc.length < NFSRDMA_HEADER_MIN)
		nfsrdma_encode_end_list(&enc);
	return enc.length;
}
NFSRDMA_EXPORT(nfsrdma_encode_own);
