/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client is one rpc_xprt. It outlives its client queues, each of which is one
 * RDMA connection with the calls and regions that belong to it. Only the
 * client's worker makes, opens and frees them.
 */
#ifndef NFSRDMA_CLIENT_CLIENT_H
#define NFSRDMA_CLIENT_CLIENT_H

#include <linux/sunrpc/xprt.h>
#include <nfsrdma/report.h>

#include "client/group.h"
#include "client/memreg.h"
#include "core/rdma/queue.h"
#include "core/xprt.h"

#define NFSRDMA_CALL_BUCKETS 128

#define NFSRDMA_RESOLVE_TIMEOUT_MS 5000

enum nfsrdma_probe_outcome {
	NFSRDMA_PROBE_PENDING,
	NFSRDMA_PROBE_ANSWERED,
	NFSRDMA_PROBE_ANSWERED_ELSEWHERE, /* by another port than the request went to */
	NFSRDMA_PROBE_FAILED,
};

struct nfsrdma_client_queue {
	struct nfsrdma_queue base;
	struct nfsrdma_client *client;
	const struct nfsrdma_memreg_ops *memreg;
	bool server_gave_sizes; /* in private data */

	/* Fixed before it opens. */
	struct nfsrdma_ip identity; /* the address that the server takes it for */
	bool depends_on_check; /* see rails.c */
	u32 cleared_exports; /* the group's count that the machine has seen */

	/* Under the client's lock. */
	struct hlist_head calls_by_xid[NFSRDMA_CALL_BUCKETS];
	struct list_head calls; /* each holds a credit; oldest first */
	struct list_head spare_calls;
	unsigned int spare_count;
	/* So many of the spare calls have no receive posted for their reply. */
	unsigned int unposted_count;
	struct nfsrdma_buffer *unposted[NFSRDMA_RECEIVE_BATCH];
	struct list_head spare_regions;
	unsigned int in_flight;
	unsigned int abandoned;
	u32 grant;
	unsigned long last_sent;
	bool has_sent;
	bool has_replied; /* to a call other than the NULL call */
	struct nfsrdma_client_call *null_call; /* see needs_null_call() */
	u32 null_grant; /* the grant when the last one was sent */
	unsigned long null_answered;
	u64 unsplit_calls; /* answered, and not yet split by timing.c */
	u64 unsplit_us;
	struct nfsrdma_report report; /* the server's latest */

	unsigned long unranked_at; /* see gpu/steer.c; 0 for never */

	/* See timing.c. */
	u64 reported_early; /* the completions' */
	atomic_t owes_noted;
	bool times_next_send;

	/* The sender's; sunrpc lets one task send at a time. */
	struct list_head all_regions;
	unsigned int region_count;
	unsigned int call_count;
	bool lacked_memory; /* when it last tried to allocate a call */
	u32 registrations;
	struct ib_mr *barrier_mr; /* see nfsrdma_frwr_barrier() */
	struct ib_send_wr barrier;

	/* The worker's. */
	struct nfsrdma_path_key path;
	struct nfsrdma_lists lists; /* those of its settings */
	bool is_home;
	struct nfsrdma_ticket claim; /* the request may yet withdraw it */
	struct nfsrdma_client_check *check;
	struct rdma_cm_id *probe;
	bool was_retuned;
	u32 serial;

	/* News for the worker. */
	bool requested;
	bool established;
	enum nfsrdma_probe_outcome probe_outcome;
	struct nfsrdma_announcement *announcement;

	/* See queue_request(). */
	struct work_struct request_work;
	struct work_struct reap_work;
	struct list_head in_blocked;
	bool may_block;
	bool is_requesting; /* under the client's lock */
	bool reap_after_request; /* likewise */
};

struct nfsrdma_client {
	struct rpc_xprt xprt;
	struct nfsrdma_conn conn;

	/* Taken before the send queue's lock; never from an interrupt. */
	spinlock_t lock;
	struct nfsrdma_client_queue *queue; /* the open one */
	/* The worker reads this without the lock. */
	struct nfsrdma_client_group *group;
	/* Events for the worker: a mask of enum nfsrdma_input. */
	unsigned int requests;
	bool wanted_softly; /* the task that waits would rather hear of a failure */
	bool reconnect_is_due; /* from the administrator's request to the close */
	bool stopping;
	struct list_head
		blocked; /* attempts that were given up inside the provider */

	/* When these last happened; timeout.c reads them without the lock. */
	unsigned long replied_at;
	unsigned long timed_out_at;
	unsigned long closed_at;
	unsigned long replayed_at; /* see nfsrdma_frwr_note_ending() */

	/* Under the lock; see nfsrdma_call_patience(). */
	unsigned long patience;
	unsigned long patience_lasts; /* from timed_out_at */

	/* Under the lock; see isolate_deadly_call(). */
	unsigned int serial_calls; /* so many more go one at a time */
	u32 deadly_xid;
	unsigned int deadly_tries;

	/* Under the lock; see rails.c. */
	struct nfsrdma_ip awaited_source;
	unsigned long awaited_at;

	int node; /* where the mount was made */
	wait_queue_head_t fenced;
	atomic_t releases; /* of anything that a sender may be waiting for */
	atomic_t callbacks;
	bool has_backchannel; /* cleared under xprt.bc_pa_lock */

	/* The worker's. */
	struct delayed_work work;
	struct nfsrdma_machine machine; /* changed under the group's lock */
	struct nfsrdma_actions actions;
	/* The machine's state, for readers without that lock. */
	enum nfsrdma_substate substate;
	struct nfsrdma_client_queue *attempts[NFSRDMA_ATTEMPTS];
	struct nfsrdma_settings next_settings; /* for the next attempt */
	struct nfsrdma_lists next_lists;
	u32 next_epoch;
	u32 seen_exports; /* the group's count, at the machine's last step */
	u16 port; /* the last one that the transport's address had */
	bool has_old_policy; /* that of its previous address */
	u32 serial;
	atomic_t reaping; /* attempts that are given up and not yet closed */
};

static inline struct nfsrdma_client *nfsrdma_client_of(struct rpc_xprt *xprt)
{
	return container_of(xprt, struct nfsrdma_client, xprt);
}

static inline struct nfsrdma_client_queue *
nfsrdma_client_queue_of(struct nfsrdma_queue *base)
{
	return container_of(base, struct nfsrdma_client_queue, base);
}

static inline u32
nfsrdma_credits_asked(const struct nfsrdma_client_queue *queue)
{
	return min(queue->base.params.sizing.credits,
		   nfsrdma_conn_live(queue->base.conn, NFSRDMA_KEY_CREDITS));
}

static inline u32
nfsrdma_credits_usable(const struct nfsrdma_client_queue *queue)
{
	if (unlikely(queue->client->serial_calls))
		return 1;
	return min(queue->grant, nfsrdma_credits_asked(queue));
}

/* Something came free: let a sender that was turned away try again. */
static inline void nfsrdma_client_released(struct nfsrdma_client *client)
{
	atomic_inc(&client->releases);
	smp_mb__after_atomic(); /* pairs with the barrier in turn_away() */
	xprt_write_space(&client->xprt);
}

/* For the worker. NULL if there is none. */
static inline struct nfsrdma_client_queue *
nfsrdma_queue_in(struct nfsrdma_client *client, enum nfsrdma_place place)
{
	return place == NFSRDMA_OPEN ? client->queue : client->attempts[place];
}

/* Make the worker look for news. Any context. */
static inline void nfsrdma_client_kick(struct nfsrdma_client *client)
{
	if (!READ_ONCE(client->stopping))
		mod_delayed_work(nfsrdma_wq, &client->work, 0);
}

/* Have the worker give its machine an event of this @type. */
static inline void nfsrdma_client_ask(struct nfsrdma_client *client,
				      enum nfsrdma_input type)
{
	spin_lock(&client->lock);
	client->requests |= BIT(type);
	client->reconnect_is_due |= type == NFSRDMA_ON_RECONNECT;
	spin_unlock(&client->lock);
	nfsrdma_client_kick(client);
}

/* worker.c */
int nfsrdma_worker_init(struct nfsrdma_client *client, struct net *net);
void nfsrdma_worker_stop(struct nfsrdma_client *client);

/* actions.c: true if it has filled in @answer, which must be the next event. */
bool nfsrdma_action_run(struct nfsrdma_client *client,
			const struct nfsrdma_action *action,
			struct nfsrdma_machine_event *answer);

/* queue.c */
extern struct workqueue_struct *nfsrdma_request_wq;
/* With client->next_settings. NULL if memory is short. */
struct nfsrdma_client_queue *
nfsrdma_client_queue_alloc(struct nfsrdma_client *client);
/* Give it the path and the claim that the machine has chosen. */
void nfsrdma_client_queue_aim(struct nfsrdma_client_queue *queue,
			      const struct nfsrdma_queue_state *state);
/* Connect. The worker is kicked when there is an outcome. */
void nfsrdma_client_queue_start(struct nfsrdma_client_queue *queue);
/* Close and free an attempt; in the background if that may block. */
void nfsrdma_client_queue_discard(struct nfsrdma_client_queue *queue);
/* For one that is closed. */
void nfsrdma_client_queue_free(struct nfsrdma_client_queue *queue);
bool nfsrdma_client_queue_prepare(struct nfsrdma_client_queue *queue);
/* The open queue with a reference, -ENOTCONN, or -EAGAIN while it closes. */
struct nfsrdma_client_queue *
nfsrdma_client_queue_get(struct nfsrdma_client *client);

/* send.c */
int nfsrdma_send_request(struct rpc_rqst *rqst);

/* task.c */
void nfsrdma_xprt_complete(struct rpc_rqst *rqst, int result);
void nfsrdma_xprt_fail(struct rpc_xprt *xprt, u32 xid, int err);

/* backchannel.c */
void nfsrdma_callback_receive(struct nfsrdma_client_queue *queue,
			      struct nfsrdma_buffer *buffer,
			      const struct nfsrdma_header *header);
void nfsrdma_callback_make_way(struct rpc_rqst *rqst);
int nfsrdma_callback_reply(struct nfsrdma_client_queue *queue,
			   struct rpc_rqst *rqst);
int nfsrdma_callback_setup(struct rpc_xprt *xprt, unsigned int requests);
void nfsrdma_callback_withdraw(struct rpc_xprt *xprt, unsigned int requests);
size_t nfsrdma_callback_max_payload(struct rpc_xprt *xprt);
unsigned int nfsrdma_callback_slots(struct rpc_xprt *xprt);
void nfsrdma_callback_free(struct rpc_rqst *rqst);

/* status.c */
extern const struct nfsrdma_conn_ops nfsrdma_client_conn_ops;
void nfsrdma_print_stats(struct rpc_xprt *xprt, struct seq_file *seq);

#endif /* NFSRDMA_CLIENT_CLIENT_H */
