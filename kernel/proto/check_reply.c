// SPDX-License-Identifier: GPL-2.0
/* The replies to a path check, and the order of its steps. */

#include <nfsrdma/check.h>

#include "nfs.h"
#include "reader.h"

#define FNV_PRIME 0x100000001b3ULL

static void take_into(struct reader *reader, void *to, __u32 length)
{
	const __u8 *bytes = take(reader, length);

	if (bytes)
		memcpy(to, bytes, length);
}

static void fold(__u64 *digest, __u32 value)
{
	*digest = (*digest ^ value) * FNV_PRIME + 1;
}

static void fold_bytes(__u64 *digest, struct reader *reader, __u32 length)
{
	const __u8 *bytes = take(reader, length);

	while (bytes && length--)
		fold(digest, *bytes++);
}

static void add_ctime(struct nfsrdma_answers *answers, struct reader *reader)
{
	answers->changed += take_word(reader) * 1000000000ULL;
	answers->changed += take_word(reader);
}

/* Whether the next operation of a COMPOUND succeeded. */
static bool take_operation(struct reader *reader)
{
	take_word(reader);
	return !take_word(reader) && !reader->is_short;
}

static void go_to_export(struct nfsrdma_check *check, __u32 index)
{
	check->index = index;
	if (index < check->exports.count)
		check->step = NFSRDMA_CHECK_GETATTR;
	else if (check->has_session)
		check->step = NFSRDMA_CHECK_DESTROY_SESSION;
	else
		check->step = NFSRDMA_CHECK_DONE;
}

static void take_exchange_id(struct nfsrdma_check *check, struct reader *reader,
			     __u32 status)
{
	__u64 *server = &check->answers.server;

	if (status == STATUS_MINOR_VERS_MISMATCH && check->minor_version == 1) {
		check->minor_version = 2;
		return;
	}
	if (status) {
		check->minor_version = 0;
		go_to_export(check, 0);
		return;
	}
	take_operation(reader);
	take_into(reader, check->client_id, sizeof(check->client_id));
	check->sequence = take_word(reader);
	take(reader, 2 * 4); /* flags, and no state protection */
	fold_bytes(server, reader, 8); /* the owner's minor id */
	fold_bytes(server, reader, take_word(reader)); /* its major id */
	fold_bytes(server, reader, take_word(reader)); /* the scope */
	check->step = NFSRDMA_CHECK_CREATE_SESSION;
}

static void take_create_session(struct nfsrdma_check *check,
				struct reader *reader, __u32 status)
{
	if (status) {
		check->step = NFSRDMA_CHECK_FAILED;
		return;
	}
	take_operation(reader);
	take_into(reader, check->session_id, sizeof(check->session_id));
	check->has_session = true;
	check->sequence = 1;
	go_to_export(check, 0);
}

static void take_attributes4(struct nfsrdma_answers *answers,
			     struct reader *reader)
{
	__u32 length, words = take_word(reader);
	const __u8 *mask = take(reader, least(words, 1024) * 4);
	bool has_ctime = mask && words > 1 &&
			 load32(mask + 4) & ATTR4_TIME_METADATA;

	length = take_word(reader);
	fold_bytes(&answers->files, reader, length - (has_ctime ? 12 : 0));
	if (has_ctime) {
		take_word(reader); /* the seconds have 64 bits */
		add_ctime(answers, reader);
	}
	answers->found++;
}

static void take_answers4(struct nfsrdma_check *check, struct reader *reader,
			  __u32 status)
{
	struct nfsrdma_answers *answers = &check->answers;

	/* The export is there for this address, but only under Kerberos. */
	answers->found += status == STATUS_WRONGSEC;
	fold(&answers->access, status);
	if (status == STATUS_REFUSED || status == STATUS_MINOR_VERS_MISMATCH)
		return;
	if (check->has_session) {
		if (!take_operation(reader))
			return;
		take(reader, 9 * 4);
		check->sequence++;
	}
	if (!take_operation(reader)) /* PUTFH */
		return;
	if (!take_operation(reader)) /* GETATTR */
		return;
	take_attributes4(answers, reader);
	if (take_operation(reader)) /* ACCESS */
		fold_bytes(&answers->access, reader, 2 * 4);
}

/* Returns whether there is more to ask about this export. */
static bool take_answer3(struct nfsrdma_check *check, struct reader *reader,
			 __u32 status)
{
	struct nfsrdma_answers *answers = &check->answers;

	if (check->step == NFSRDMA_CHECK_LINK) {
		fold(&answers->access, status == STATUS_ROFS);
		return false;
	}
	fold(&answers->access, status);
	if (status)
		return false;
	if (check->step == NFSRDMA_CHECK_ACCESS) {
		take(reader, take_word(reader) ? 21 * 4 : 0); /* attributes */
		fold(&answers->access, take_word(reader));
		check->step = NFSRDMA_CHECK_LINK;
		return true;
	}
	take(reader, 11 * 4); /* from the type to rdev */
	fold_bytes(&answers->files, reader, 2 * 8);
	take(reader, 4 * 4); /* atime and mtime */
	add_ctime(answers, reader);
	answers->found++;
	check->step = NFSRDMA_CHECK_ACCESS;
	return true;
}

static void take_compound(struct nfsrdma_check *check, struct reader *reader,
			  __u32 status)
{
	if (status != STATUS_REFUSED) {
		take(reader, take_word(reader)); /* the tag */
		take_word(reader); /* the number of results */
	}
	switch (check->step) {
	case NFSRDMA_CHECK_EXCHANGE_ID:
		take_exchange_id(check, reader, status);
		break;
	case NFSRDMA_CHECK_CREATE_SESSION:
		take_create_session(check, reader, status);
		break;
	case NFSRDMA_CHECK_DESTROY_SESSION:
		check->step = NFSRDMA_CHECK_DESTROY_CLIENTID;
		break;
	case NFSRDMA_CHECK_DESTROY_CLIENTID:
		check->step = NFSRDMA_CHECK_DONE;
		break;
	default:
		take_answers4(check, reader, status);
		go_to_export(check, check->index + 1);
	}
}

static bool is_nfs3_step(const struct nfsrdma_check *check)
{
	return check->step >= NFSRDMA_CHECK_GETATTR &&
	       check->step <= NFSRDMA_CHECK_LINK &&
	       check->exports.list[check->index].nfs_version == 3;
}

void nfsrdma_check_reply(struct nfsrdma_check *check, const void *message,
			 __u32 length)
{
	struct reader reader = { message, length, false };
	bool was_asking = check->step <= NFSRDMA_CHECK_LINK;
	__u32 status = take_status(&reader);

	check->xid++;
	if (!is_nfs3_step(check))
		take_compound(check, &reader, status);
	else if (!take_answer3(check, &reader, status))
		go_to_export(check, check->index + 1);
	if (!reader.is_short && status != STATUS_DELAY) {
		if (check->has_failed && check->step == NFSRDMA_CHECK_DONE)
			check->step = NFSRDMA_CHECK_FAILED;
		return;
	}
	/* A session that is left behind would cost the server memory for a lease. */
	check->has_failed = true;
	check->step = check->has_session && was_asking ?
			      NFSRDMA_CHECK_DESTROY_SESSION :
			      NFSRDMA_CHECK_FAILED;
}

void nfsrdma_check_begin(struct nfsrdma_check *check, __u64 nonce)
{
	__u32 i;

	check->nonce = nonce;
	check->xid = (__u32)nonce;
	check->minor_version = 1;
	go_to_export(check, 0);
	for (i = 0; i < check->exports.count; i++)
		if (check->exports.list[i].nfs_version == 4)
			check->step = NFSRDMA_CHECK_EXCHANGE_ID;
}
