// SPDX-License-Identifier: GPL-2.0
/* The calls of a path check. */

#include <nfsrdma/check.h>

#include "bytes.h"
#include "nfs.h"

/* A channel's limits: a server refuses a session whose callbacks would not fit. */
#define MESSAGE_LIMIT 4096
#define OPERATION_LIMIT 8

static __u8 *put_word(__u8 *p, __u32 word)
{
	store32(p, word);
	return p + 4;
}

static __u8 *put_zeros(__u8 *p, size_t words)
{
	memset(p, 0, 4 * words);
	return p + 4 * words;
}

/* @bytes is padded with zeros to whole words. */
static __u8 *put_bytes(__u8 *p, const void *bytes, __u32 length)
{
	size_t padded = (size_t)divide_up(length, 4) * 4;

	memcpy(p, bytes, padded);
	return p + padded;
}

static __u8 *put_handle(__u8 *p, const struct nfsrdma_check *check)
{
	const struct nfsrdma_export *root = &check->exports.list[check->index];

	p = put_word(p, root->handle_length);
	return put_bytes(p, root->handle, root->handle_length);
}

static __u8 *put_header(__u8 *p, const struct nfsrdma_check *check,
			__u32 version, __u32 procedure)
{
	p = put_word(p, check->xid);
	p = put_word(p, 0); /* a call */
	p = put_word(p, 2); /* of RPC version 2 */
	p = put_word(p, PROGRAM_NFS);
	p = put_word(p, version);
	p = put_word(p, procedure);
	/* No stamp or machine name, uid and gid 0, no groups, and no verifier. */
	p = put_word(p, FLAVOR_SYS);
	p = put_word(p, 5 * 4);
	return put_zeros(p, 5 + 2);
}

static __u8 *put_compound(__u8 *p, const struct nfsrdma_check *check,
			  __u32 count, __u32 first)
{
	p = put_header(p, check, 4, PROC4_COMPOUND);
	p = put_word(p, 0); /* no tag */
	p = put_word(p, check->minor_version);
	p = put_word(p, count);
	return put_word(p, first);
}

static __u8 *put_exchange_id(__u8 *p, const struct nfsrdma_check *check)
{
	static const char name[16] = "nfsrdma check   ";
	__u8 nonce[8];

	store64(nonce, check->nonce);
	p = put_compound(p, check, 1, OP4_EXCHANGE_ID);
	p = put_bytes(p, nonce, sizeof(nonce)); /* the verifier */
	p = put_word(p, sizeof(name) + sizeof(nonce));
	p = put_bytes(p, name, sizeof(name));
	p = put_bytes(p, nonce, sizeof(nonce));
	/* No flags, state protection or implementation id. */
	return put_zeros(p, 3);
}

static __u8 *put_channel(__u8 *p)
{
	p = put_word(p, 0); /* header padding */
	p = put_word(p, MESSAGE_LIMIT); /* a call */
	p = put_word(p, MESSAGE_LIMIT); /* a reply */
	p = put_word(p, MESSAGE_LIMIT / 4); /* a cached reply */
	p = put_word(p, OPERATION_LIMIT);
	p = put_word(p, 1); /* slots */
	return put_word(p, 0); /* no RDMA attributes */
}

static __u8 *put_create_session(__u8 *p, const struct nfsrdma_check *check)
{
	p = put_compound(p, check, 1, OP4_CREATE_SESSION);
	p = put_bytes(p, check->client_id, sizeof(check->client_id));
	p = put_word(p, check->sequence);
	p = put_word(p, 0); /* flags */
	p = put_channel(put_channel(p));
	p = put_word(p, 0); /* the callback program */
	p = put_word(p, 1); /* one flavour for it: AUTH_NONE */
	return put_word(p, 0);
}

static __u8 *put_questions4(__u8 *p, const struct nfsrdma_check *check)
{
	if (check->has_session) {
		p = put_compound(p, check, 5, OP4_SEQUENCE);
		p = put_bytes(p, check->session_id, sizeof(check->session_id));
		p = put_word(p, check->sequence);
		p = put_zeros(p, 3); /* slot 0, the only one; not cached */
		p = put_word(p, OP4_PUTFH);
	} else {
		p = put_compound(p, check, 4, OP4_PUTFH);
	}
	p = put_handle(p, check);
	p = put_word(p, OP4_GETATTR);
	p = put_word(p, 2);
	p = put_word(p, ATTR4_FSID | ATTR4_FILEID);
	p = put_word(p, ATTR4_TIME_METADATA);
	p = put_word(p, OP4_ACCESS);
	p = put_word(p, ACCESS_DIRECTORY);
	p = put_word(p, OP4_SETATTR);
	/* The anonymous stateid, an empty mask and no values. */
	return put_zeros(p, 4 + 2);
}

static __u8 *put_question3(__u8 *p, const struct nfsrdma_check *check)
{
	if (check->step == NFSRDMA_CHECK_GETATTR)
		return put_handle(put_header(p, check, 3, PROC3_GETATTR),
				  check);
	if (check->step == NFSRDMA_CHECK_ACCESS) {
		p = put_handle(put_header(p, check, 3, PROC3_ACCESS), check);
		return put_word(p, ACCESS_DIRECTORY);
	}
	p = put_handle(put_header(p, check, 3, PROC3_SETATTR), check);
	p = put_zeros(p, 6); /* no attribute */
	/* And only if the ctime is 1970, lest a server count this as a change. */
	return put_zeros(put_word(p, 1), 2);
}

static __u8 *put_call(__u8 *p, const struct nfsrdma_check *check)
{
	switch (check->step) {
	case NFSRDMA_CHECK_EXCHANGE_ID:
		return put_exchange_id(p, check);
	case NFSRDMA_CHECK_CREATE_SESSION:
		return put_create_session(p, check);
	case NFSRDMA_CHECK_DESTROY_SESSION:
		return put_bytes(put_compound(p, check, 1, OP4_DESTROY_SESSION),
				 check->session_id, sizeof(check->session_id));
	case NFSRDMA_CHECK_DESTROY_CLIENTID:
		return put_bytes(put_compound(p, check, 1,
					      OP4_DESTROY_CLIENTID),
				 check->client_id, sizeof(check->client_id));
	default:
		return check->exports.list[check->index].nfs_version == 3 ?
			       put_question3(p, check) :
			       put_questions4(p, check);
	}
}

__u32 nfsrdma_check_call(const struct nfsrdma_check *check, void *message)
{
	return (__u32)(put_call(message, check) - (__u8 *)message);
}
