/* SPDX-License-Identifier: GPL-2.0 */
/* Reading an RPC reply from its start. */
#ifndef NFSRDMA_PROTO_READER_H
#define NFSRDMA_PROTO_READER_H

#include "bytes.h"

/* Stands for the NFS status of a call that the RPC layer refused. */
#define STATUS_REFUSED 0x7fffffff

/* Reading past the end gives zeros. */
struct reader {
	const __u8 *next;
	__u32 left;
	bool is_short;
};

/* Returns NULL if there are not so many. */
static inline const __u8 *take(struct reader *reader, __u32 length)
{
	const __u8 *bytes = reader->next;

	if (length > reader->left - reader->left % 4) {
		reader->is_short = true;
		return NULL;
	}
	length = divide_up(length, 4) * 4;
	reader->next += length;
	reader->left -= length;
	return bytes;
}

static inline __u32 take_word(struct reader *reader)
{
	const __u8 *bytes = take(reader, 4);

	return bytes ? load32(bytes) : 0;
}

static inline __u32 take_status(struct reader *reader)
{
	take(reader, 2 * 4); /* the XID and the direction */
	if (take_word(reader))
		return STATUS_REFUSED;
	take_word(reader); /* the verifier's flavour */
	take(reader, take_word(reader));
	return take_word(reader) ? STATUS_REFUSED : take_word(reader);
}

#endif /* NFSRDMA_PROTO_READER_H */
