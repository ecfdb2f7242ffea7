/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NFS calls that check a path. They ask about the root of each mounted
 * export, as uid 0 with AUTH_SYS, and change nothing:
 *
 *	GETATTR		which directory it is, and when it last changed
 *	ACCESS		what this address may do there
 *	SETATTR		of no attribute, which only a read-only export refuses
 *
 * NFSv4 calls go in a session of their own, unless the server has only NFSv4.0.
 * The answers are reduced to digests, to compare with those by another path.
 */
#ifndef NFSRDMA_CHECK_H
#define NFSRDMA_CHECK_H

#include <nfsrdma/types.h>

NFSRDMA_BEGIN_DECLS

#define NFSRDMA_MAX_EXPORTS 16
#define NFSRDMA_HANDLE_MAX 128
#define NFSRDMA_CHECK_CALL_MAX 320

/* Unused bytes are zero. */
struct nfsrdma_export {
	__u32 nfs_version;
	__u32 handle_length;
	__u8 handle[NFSRDMA_HANDLE_MAX];
};

struct nfsrdma_exports {
	__u32 count;
	struct nfsrdma_export list[NFSRDMA_MAX_EXPORTS];
};

struct nfsrdma_answers {
	__u64 server; /* NFSv4.1's server owner and scope; 0 if there is none */
	__u64 access; /* each refusal, and the rights that were granted */
	__u64 files; /* the fsid and fileid of each root */
	__u64 changed; /* the sum of their ctimes, which only rises */
	__u32 found; /* the roots that the server knew */
};

enum nfsrdma_check_step {
	NFSRDMA_CHECK_EXCHANGE_ID,
	NFSRDMA_CHECK_CREATE_SESSION,
	NFSRDMA_CHECK_GETATTR, /* on NFSv4 with the next two */
	NFSRDMA_CHECK_ACCESS,
	NFSRDMA_CHECK_SETATTR,
	NFSRDMA_CHECK_DESTROY_SESSION,
	NFSRDMA_CHECK_DESTROY_CLIENTID,
	NFSRDMA_CHECK_DONE,
	NFSRDMA_CHECK_FAILED, /* the server was busy, or its reply malformed */
};

struct nfsrdma_check {
	struct nfsrdma_exports exports;
	struct nfsrdma_answers answers;
	enum nfsrdma_check_step step;
	__u32 index; /* of the export */
	__u32 xid;
	__u64 nonce;

	__u32 minor_version;
	__u32 sequence;
	__u8 client_id[8];
	__u8 session_id[16];
	bool has_session;
};

/* @check is zeroed but for its exports. @nonce must be random. */
void nfsrdma_check_begin(struct nfsrdma_check *check, __u64 nonce);

/* Write the RPC message that is due, with @check->xid; returns its length. */
__u32 nfsrdma_check_call(const struct nfsrdma_check *check, void *message);

/* Take the RPC message that answers it, and go on to the next step. */
void nfsrdma_check_reply(struct nfsrdma_check *check, const void *message,
			 __u32 length);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_CHECK_H */
