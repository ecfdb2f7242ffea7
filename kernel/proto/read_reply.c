// SPDX-License-Identifier: GPL-2.0
/* Walking the reply to a READ as far as its data. */

#include <nfsrdma/read_reply.h>

#include "nfs.h"
#include "reader.h"

#define ATTRIBUTES2_SIZE 68
#define ATTRIBUTES3_SIZE 84
#define SEQUENCE4_RESULT_SIZE 36

/* Linux sends SEQUENCE if it has a session, then PUTFH, then READ. */
static bool reach_read4(struct reader *reader)
{
	__u32 operation;

	take(reader, take_word(reader)); /* the tag */
	take_word(reader); /* the number of results */
	do {
		operation = take_word(reader);
		if (take_word(reader))
			return false;
		if (operation == OP4_SEQUENCE)
			take(reader, SEQUENCE4_RESULT_SIZE);
	} while (operation == OP4_SEQUENCE || operation == OP4_PUTFH);
	return operation == OP4_READ;
}

bool nfsrdma_read_reply_locate(const void *reply, __u32 length,
			       __u32 nfs_version,
			       struct nfsrdma_read_data *data)
{
	struct reader reader = { .next = reply, .left = length };
	__u32 status = take_status(&reader);

	if (nfs_version == 4) {
		/* NFS goes by the status of each operation, not of the COMPOUND. */
		if (status == STATUS_REFUSED || !reach_read4(&reader))
			return false;
		take_word(&reader); /* the end-of-file flag */
	} else if (status) {
		return false;
	} else if (nfs_version == 3) {
		if (take_word(&reader))
			take(&reader, ATTRIBUTES3_SIZE);
		take(&reader, 2 * 4); /* the count and the end-of-file flag */
	} else {
		take(&reader, ATTRIBUTES2_SIZE);
	}
	data->length = take_word(&reader);
	data->position = length - reader.left;
	return !reader.is_short;
}
