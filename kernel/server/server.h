/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A server connection is an accepted svc_xprt with a single queue.
 *
 * The queue is closed by a worker as soon as it fails, whatever nfsd is doing,
 * so that a device can always be removed. The structure, and the calls that
 * nfsd still holds, last until the svc_xprt and the callback transport are gone.
 */
#ifndef NFSRDMA_SERVER_SERVER_H
#define NFSRDMA_SERVER_SERVER_H

#include <linux/sunrpc/svc_xprt.h>
#include <nfsrdma/layout.h>

#include "core/control/peer.h"
#include "core/rdma/queue.h"
#include "logic/pacing.h"

/* A reply with this much in chunks waits for room in the window. */
#define NFSRDMA_BULK_BYTES SZ_64K

/* Sinks that a connection may have besides those of its window. */
#define NFSRDMA_SINK_BYTES SZ_8M
#define NFSRDMA_SINK_ORDERS 9

struct nfsrdma_saved_pages;
struct nfsrdma_sink;

struct nfsrdma_payload {
	u32 offset;
	u32 length;
};

/* What a call has waited for, in nanoseconds. See timing.c. */
struct nfsrdma_waits {
	u64 held; /* as a duplicate, for its original */
	u64 reads;
	u64 limit;
	u64 link;
	u64 thread;
	u64 nfsd; /* when the call was taken, then since */
	unsigned long sleeps; /* of its thread; likewise */
};

/*
 * A call is the receive that it arrived in, and so is its own credit: it is
 * posted again just before the reply. It passes from the completion, through
 * the Read queue if it has chunks, to the ready list, and then to nfsd as
 * rq_xprt_ctxt, which a deferral takes along.
 */
struct nfsrdma_server_call {
	struct nfsrdma_buffer buffer;
	struct list_head node;
	struct nfsrdma_header header; /* points into the buffer */
	enum nfsrdma_verdict verdict;
	struct nfsrdma_server_conn *sconn;
	ktime_t arrived;
	struct nfsrdma_share_charge charge;
	bool is_kerberos; /* unless it is a long call */
	bool has_bulk_reply; /* going by its chunks */
	bool was_dropped; /* by nfsd, and the client is to be told */

	/* See timing.c. */
	struct list_head by_age;
	enum nfsrdma_stage stage;
	struct nfsrdma_waits waits;

	/* See gss.c. */
	struct nfsrdma_gss_context *gss_context;
	u32 gss_sequence;
	bool is_at_risk;

	/* See duplicate.c. */
	struct hlist_node by_xid;
	struct list_head duplicates;
	bool is_held;

	/* With Read chunks the message is put together in a sink. */
	struct nfsrdma_sink *sink;
	struct nfsrdma_sink *lent_sink; /* the same, while nfsd has the call */
	struct nfsrdma_paced paced;
	struct nfsrdma_layout layout;
	struct nfsrdma_extent extent; /* the next to Read; empty after the last */

	/* Without them, nfsd may read a long one where it arrived. */
	struct page *fragment_pages[NFSRDMA_MAX_SGE];

	struct nfsrdma_saved_pages *saved_pages; /* while nfsd has the call */

	unsigned int payload_count;
	struct nfsrdma_payload payloads[NFSRDMA_MAX_WRITE_CHUNKS];
};

struct nfsrdma_server_conn {
	struct svc_xprt xprt;
	struct kref ref;
	struct nfsrdma_conn conn;
	struct nfsrdma_queue queue;
	struct work_struct close_work;
	struct work_struct release_work;
	struct list_head pending; /* on the listener, until nfsd accepts it */
	u32 max_call;

	/* See peer.c. Changed under the namespace's lock. */
	bool has_reserved_port;
	bool is_privileged;
	bool awaits_verdict;
	unsigned long admitted;
	struct nfsrdma_offer answer; /* see identity.h */
	union nfsrdma_address
		service; /* of a rail: the address that was mounted */

	/* The timer's; see notice.c, announce.c and timing.c. */
	atomic_t awaits_noted; /* whoever sets it may post, and owns the next three */
	unsigned long reported_at;
	u64 reported_calls;
	u64 reported_latency;
	bool has_announced;
	int announced_epoch;
	u32 announced_digest;

	/* Under the scheduler's lock; see ready.c. */
	struct nfsrdma_scheduler *scheduler;
	struct nfsrdma_share_conn share;
	struct list_head ready;
	struct list_head ready_bulk; /* those that other calls may pass */
	u32 tcp_calls; /* nfsd's count, at the offer */
	bool is_stalled; /* it has calls that cannot run just now */
	u64 stalled_since;
	u64 stalled_ns;

	/* The timer's; see idle.c. */
	u64 rpcs_at_tick;
	unsigned long last_busy;

	/* Innermost. */
	spinlock_t lock;
	struct list_head unanswered; /* oldest first */
	struct list_head released; /* duplicates whose original has finished */
	struct list_head writes; /* posted transfers, in queue order */
	struct list_head
		held; /* replies; to remove one needs send_lock as well */
	u32 held_bytes;
	struct nfsrdma_pacing write_pacing;
	struct list_head spare_sinks[NFSRDMA_SINK_ORDERS];
	u32 spare_bytes;
	atomic_t calls; /* received and not yet answered */

	/* Replies post in turn under this, so the grants in them arrive in order. */
	struct mutex send_lock;
	u32 grant;
	enum nfsrdma_limiter grant_limiter;
	u32 grown; /* receives that it has beyond its first */
	bool cannot_grow;
	ktime_t round_began; /* see credits_in_use() */
	u32 round_replies;
	unsigned long timed_reply_at;
	wait_queue_head_t slot_wait;
	atomic_t slot_waiters;
	atomic_t slot_returns;

	/* Hints without a lock: times, or 0 for none. See transfer.c. */
	unsigned long mapping_failed; /* last */
	unsigned long unmapped_since; /* the first failure since a success */

	struct mutex read_lock;
	struct list_head to_read; /* calls; only the first can have begun */
	struct list_head reading; /* calls with every Read posted */
	struct list_head staged; /* transfers that wait for send-queue slots */
	u32 staged_requests;
	struct list_head reads; /* posted transfers, in queue order */
	struct nfsrdma_pacing read_pacing;
	u32 sink_bytes; /* in calls that nfsd has not yet taken */
	unsigned long spares_freed_at;
	bool reads_over_limit;
};

static inline struct nfsrdma_server_conn *
nfsrdma_server_conn_of(struct svc_xprt *xprt)
{
	return container_of(xprt, struct nfsrdma_server_conn, xprt);
}

static inline struct nfsrdma_server_conn *
nfsrdma_server_conn_of_queue(struct nfsrdma_queue *queue)
{
	return container_of(queue, struct nfsrdma_server_conn, queue);
}

static inline void nfsrdma_server_conn_free(struct kref *ref)
{
	struct nfsrdma_server_conn *sconn =
		container_of(ref, struct nfsrdma_server_conn, ref);

	nfsrdma_buffers_free_pinned(&sconn->queue);
	kfree(sconn);
}

static inline void nfsrdma_server_conn_put(struct nfsrdma_server_conn *sconn)
{
	kref_put(&sconn->ref, nfsrdma_server_conn_free);
}

/* listener.c */
struct svc_xprt *nfsrdma_listener_create(struct svc_xprt_class *class,
					 struct svc_serv *serv, struct net *net,
					 struct sockaddr *address, int length);
struct svc_xprt *nfsrdma_listener_accept(struct svc_xprt *xprt);
void nfsrdma_listener_detach(struct svc_xprt *xprt);
void nfsrdma_listener_free(struct svc_xprt *xprt);

/* accept.c: takes over the request's id unless it returns an error. NULL: it was rejected. */
struct nfsrdma_request;
struct nfsrdma_server_conn *
nfsrdma_server_conn_accept(struct svc_xprt *listener,
			   struct nfsrdma_request *request, bool backlog_full);

/* conn.c */
struct nfsrdma_server_conn *
nfsrdma_server_conn_alloc(struct svc_xprt *listener,
			  const struct sockaddr *peer);
void nfsrdma_server_conn_detach(struct svc_xprt *xprt);

/* peer.c: joining fails the queue if it returns false. */
bool nfsrdma_peer_join(struct nfsrdma_server_conn *sconn);
void nfsrdma_peer_leave(struct nfsrdma_server_conn *sconn);
/* Follow new settings. The caller holds the namespace's lock. */
void nfsrdma_peer_retune(struct nfsrdma_server_conn *sconn);
void nfsrdma_peer_tick(struct nfsrdma_server_conn *sconn);

/* idle.c: returns whether there is memory to give back at a later tick. */
bool nfsrdma_idle_tick(struct nfsrdma_server_conn *sconn);

/* notice.c: returns whether it needs another tick soon. */
bool nfsrdma_notice_tick(struct nfsrdma_server_conn *sconn);
/* For a thread that has posted a reply, and holds the queue. */
void nfsrdma_notice_replied(struct nfsrdma_server_conn *sconn);

/* receive.c */
void nfsrdma_call_receive(struct nfsrdma_queue *queue,
			  struct nfsrdma_buffer *buffer,
			  const struct ib_wc *wc);
void nfsrdma_calls_release(struct work_struct *work);
void nfsrdma_set_secure(struct svc_rqst *rqstp);
int nfsrdma_recvfrom(struct svc_rqst *rqstp);
void nfsrdma_release_call(struct svc_xprt *xprt, void *context);

/* read.c */
void nfsrdma_read_queue(struct nfsrdma_server_conn *sconn,
			struct nfsrdma_server_call *call);
void nfsrdma_read_resume(struct nfsrdma_server_conn *sconn);
/* Take the sink from a call that is whole. It may join the queue again. */
void nfsrdma_read_undo(struct nfsrdma_server_conn *sconn,
		       struct nfsrdma_server_call *call);
/* Lend @call's sink to nfsd; returns its pages. */
struct page **nfsrdma_read_hand_over(struct nfsrdma_server_conn *sconn,
				     struct nfsrdma_server_call *call);
void nfsrdma_read_tick(struct nfsrdma_server_conn *sconn);
void nfsrdma_read_destroy(struct nfsrdma_server_conn *sconn);

/* reply.c */
int nfsrdma_result_payload(struct svc_rqst *rqstp, unsigned int offset,
			   unsigned int length);
int nfsrdma_sendto(struct svc_rqst *rqstp);
/* Answer @call with an RDMA_ERROR. The caller has a reference to the queue. */
void nfsrdma_reply_error(struct nfsrdma_server_conn *sconn,
			 struct nfsrdma_server_call *call,
			 enum nfsrdma_errcode error);

/* flow.c. The waits end in false if the queue fails. */
bool nfsrdma_flow_take(struct nfsrdma_server_conn *sconn, u32 requests);
bool nfsrdma_flow_alloc(struct nfsrdma_server_conn *sconn,
			struct nfsrdma_send *send, u32 header, u32 body);
bool nfsrdma_flow_await_mapping(struct nfsrdma_server_conn *sconn);
void nfsrdma_flow_slots_freed(struct nfsrdma_server_conn *sconn);

/* grant.c */
#define NFSRDMA_FIRST_GRANT 4
#define NFSRDMA_SPARE_RECEIVES \
	(NFSRDMA_EXCESS_CREDITS + NFSRDMA_BACKCHANNEL_CREDITS)
/* Give up @call, whose reply is about to go; returns the grant to put in it. */
u32 nfsrdma_grant_answer(struct nfsrdma_server_conn *sconn,
			 struct nfsrdma_server_call *call);
/* Whether to signal the reply that is about to go, to learn the round trip. */
bool nfsrdma_grant_times_reply(struct nfsrdma_server_conn *sconn);
/* Returns false, and fails the queue, if @calls are more than it may have. */
bool nfsrdma_grant_covers(struct nfsrdma_server_conn *sconn, u32 calls);
void nfsrdma_grant_destroy(struct nfsrdma_server_conn *sconn);

/* backchannel.c */
extern struct xprt_class nfsrdma_callback_class;
void nfsrdma_callback_receive(struct nfsrdma_server_conn *sconn,
			      const struct nfsrdma_server_call *call);

#endif /* NFSRDMA_SERVER_SERVER_H */
