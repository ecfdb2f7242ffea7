/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A call is an RPC on the wire. It holds a credit, a receive and its regions
 * from its Send until its reply or the end of the queue, even if the task
 * gives up first: the server may still answer, and must not find the keys of
 * the abandoned call serving another.
 */
#ifndef NFSRDMA_CLIENT_CALL_H
#define NFSRDMA_CLIENT_CALL_H

#include <linux/sunrpc/auth.h>

#include "client/client.h"

/* An XID, a message type and a reply status. */
#define NFSRDMA_RPC_REPLY_MIN 12

enum nfsrdma_reply_form {
	NFSRDMA_REPLY_INLINE,
	NFSRDMA_REPLY_UNBOUNDED, /* inline for want of chunks; it may not fit */
	NFSRDMA_REPLY_WRITE_CHUNK,
	NFSRDMA_REPLY_REPLY_CHUNK,
};

struct nfsrdma_client_call {
	struct hlist_node by_xid;
	struct list_head node;
	u32 xid;
	u32 tries; /* times that this RPC has been sent */
	unsigned long timeo; /* of the NULL call, which has no task */
	u32 sent_seq; /* in the send queue */
	ktime_t sent_at;
	bool connects_softly;
	unsigned long abandoned_at;

	/* Under the client's lock. */
	struct rpc_rqst *rqst; /* NULL once the task's memory is its own again */
	struct nfsrdma_buffer *reply;
	unsigned long turn; /* its Send, or the reply to the call before it */
	bool exposed; /* the server can reach the regions */
	bool invalidating; /* invalidations are posted */

	struct list_head regions;
	u32 held_slots; /* in the send queue, for the invalidations */
	struct nfsrdma_signalled_request invalidation;

	enum nfsrdma_reply_form reply_form;
	u32 offered_count;
	struct nfsrdma_segment offered[NFSRDMA_CHUNK_SEGMENTS];

	/* From the reply's header. */
	int error; /* -EAGAIN: the server wants the call again */
	bool is_long_reply;
	u32 body_offset;
	u32 chunk_bytes;
};

/*
 * Integrity and privacy cover the whole message, so nothing may leave it.
 * sunrpc allocates a GSS flavour's flags uncleared, so unless the kernel zeroes
 * every allocation, plain krb5 may have this one by chance.
 */
static inline bool nfsrdma_auth_touches_data(const struct rpc_auth *auth)
{
	return auth->au_flavor != RPC_AUTH_GSS_KRB5 &&
	       test_bit(RPCAUTH_AUTH_DATATOUCH, &auth->au_flags);
}

/* A spare call with a receive posted for its reply, or NULL if memory is short. */
struct nfsrdma_client_call *
nfsrdma_call_alloc(struct nfsrdma_client_queue *queue);
/* For a call that was never sent. */
void nfsrdma_call_discard(struct nfsrdma_client_queue *queue,
			  struct nfsrdma_client_call *call);
void nfsrdma_calls_destroy(struct nfsrdma_client_queue *queue);

/* These seven need the client's lock. */
/* The call that carries @rqst on the open queue, if there is one. */
struct nfsrdma_client_call *nfsrdma_call_of(struct nfsrdma_client *client,
					    struct rpc_rqst *rqst);
/* The later of @call's Send and the last reply to a call that was sent before it. */
unsigned long nfsrdma_call_turn(struct nfsrdma_client_queue *queue,
				const struct nfsrdma_client_call *call);
/* What recent timeouts add to the wait for a reply. */
unsigned long nfsrdma_call_patience(const struct nfsrdma_client *client);
/* Close the connection, since only a new one can carry @call again. */
void nfsrdma_call_overdue(struct nfsrdma_client_queue *queue,
			  const struct nfsrdma_client_call *call,
			  unsigned long timeo);
struct nfsrdma_client_call *
nfsrdma_call_find(struct nfsrdma_client_queue *queue, u32 xid);
void nfsrdma_call_insert(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_client_call *call);
/* Invalidate the regions but @spared; false if none needs it. */
bool nfsrdma_call_invalidate(struct nfsrdma_client_queue *queue,
			     struct nfsrdma_client_call *call,
			     const struct nfsrdma_region *spared);

/* The reply has come and the MRs are invalid: deliver it, and free the credit. */
void nfsrdma_call_finish(struct nfsrdma_client_queue *queue,
			 struct nfsrdma_client_call *call);

/*
 * On return neither the server nor this module will touch @rqst's memory. If
 * @urgent, a path that holds the invalidation up costs the connection.
 */
void nfsrdma_call_fence(struct nfsrdma_client *client, struct rpc_rqst *rqst,
			bool urgent);

/* Reconnect if calls that no task waits for keep their credits for too long. */
void nfsrdma_calls_check(struct nfsrdma_client_queue *queue);

/* ending.c: for a queue that is closed. */
struct nfsrdma_ending
nfsrdma_ending_describe(struct nfsrdma_client_queue *queue);
/* Record the ending, and let sunrpc resend the calls. */
void nfsrdma_ending_release(struct nfsrdma_client_queue *queue,
			    const struct nfsrdma_verdict_on_ending *verdict);

/* reply.c */
void nfsrdma_reply_receive(struct nfsrdma_queue *base,
			   struct nfsrdma_buffer *buffer,
			   const struct ib_wc *wc);

/* deliver.c */
/* Returns the length of the RPC message now in @rqst, or an error. */
int nfsrdma_reply_deliver(struct nfsrdma_client_call *call,
			  struct rpc_rqst *rqst);
int nfsrdma_reply_populate(struct xdr_buf *xdr, u32 page_bytes);

#endif /* NFSRDMA_CLIENT_CALL_H */
