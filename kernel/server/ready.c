// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out what logic/share.c decides. A connection shows XPT_DATA only
 * while it is offered, so nfsd's own queue holds just those whose turn it is.
 */

#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "compat/sunrpc.h"
#include "server/ready.h"
#include "server/timing.h"

/* Offers that are made for one hold of the lock. */
#define BATCH 8

/* One for each network namespace, as nfsd is. */
struct nfsrdma_scheduler {
	spinlock_t lock; /* also guards each connection's ready calls */
	struct nfsrdma_shares shares;
	u32 timer_period; /* that the timer is set for; 0 if it is not */
	struct delayed_work timer;
};

static unsigned int scheduler_id;

/* Whether the replies that are held would fill the window again. */
static bool has_backlog(const struct nfsrdma_server_conn *sconn)
{
	/* The completion that changes the window offers the connection again. */
	u32 window = data_race(sconn->write_pacing.window);

	return READ_ONCE(sconn->held_bytes) >= window;
}

/* The oldest, except that others pass those whose replies would only be held. */
static struct nfsrdma_server_call *first_call(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_server_call *bulk, *other;

	bulk = list_first_entry_or_null(&sconn->ready_bulk,
					struct nfsrdma_server_call, node);
	other = list_first_entry_or_null(&sconn->ready,
					 struct nfsrdma_server_call, node);
	if (!bulk || !other)
		return bulk ?: other;
	return has_backlog(sconn) ||
			       !ktime_after(other->arrived, bulk->arrived) ?
		       other :
		       bulk;
}

/* A call with no credential and no arguments needs no privilege. */
static bool is_null_call(const struct nfsrdma_server_call *call)
{
	return call->layout.length <= NFSRDMA_NULL_CALL_SIZE;
}

/* A connection whose replies would have to wait gets no more of nfsd's threads. */
static bool is_clear(struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_server_call *call = first_call(sconn);

	return !atomic_read(&sconn->slot_waiters) &&
	       READ_ONCE(sconn->queue.sendq.free_slots) >=
		       sconn->queue.params.sizing.max_post &&
	       !(call->has_bulk_reply && has_backlog(sconn)) &&
	       (!READ_ONCE(sconn->awaits_verdict) || is_null_call(call));
}

/* Returns true, with a reference to the queue, if its first call can run now. */
static bool may_run(struct nfsrdma_server_conn *sconn)
{
	if (!nfsrdma_queue_get(&sconn->queue))
		return false;
	if (likely(is_clear(sconn)))
		return true;
	/* Pairs with nfsrdma_ready_resume(). */
	smp_store_mb(sconn->is_stalled, true);
	if (is_clear(sconn))
		return true;
	nfsrdma_queue_put(&sconn->queue);
	return false;
}

/* What the call moves if it fills its Write chunks. */
static u32 likely_bytes(const struct nfsrdma_server_call *call)
{
	const struct nfsrdma_header *header = &call->header;
	u64 i, results = 0;

	if (call->verdict || (is_null_call(call) && !header->write_count))
		return 0;
	for (i = 0; i < header->write_count; i++)
		results += header->write[i].length;
	return call->layout.length + min_t(u64, results, NFSRDMA_PAYLOAD_MAX);
}

/* Returns a connection that is now offered, with a reference to its queue. */
static struct nfsrdma_server_conn *
offer_next(struct nfsrdma_scheduler *scheduler, u64 now)
{
	struct nfsrdma_shares *shares = &scheduler->shares;
	struct nfsrdma_server_conn *sconn;
	struct nfsrdma_share_conn *share;

	lockdep_assert_held(&scheduler->lock);
	while ((share = nfsrdma_share_pick(shares, now))) {
		sconn = container_of(share, struct nfsrdma_server_conn, share);
		if (may_run(sconn)) {
			if (unlikely(sconn->stalled_since))
				nfsrdma_timing_stalled(sconn, false, now);
			nfsrdma_share_offer(shares, share,
					    likely_bytes(first_call(sconn)),
					    now);
			sconn->tcp_calls =
				nfsrdma_svc_tcp_calls(sconn->xprt.xpt_server);
			set_bit(XPT_DATA, &sconn->xprt.xpt_flags);
			return sconn;
		}
		nfsrdma_timing_stalled(sconn, true, now);
		nfsrdma_share_withdraw(shares, share, now);
	}
	return NULL;
}

static void set_timer(struct nfsrdma_scheduler *scheduler)
{
	u32 period = nfsrdma_share_timer(&scheduler->shares);

	if (likely(!period) ||
	    (scheduler->timer_period && scheduler->timer_period <= period))
		return;
	scheduler->timer_period = period;
	mod_delayed_work(nfsrdma_wq, &scheduler->timer,
			 DIV_ROUND_DOWN_ULL((u64)period * HZ, NSEC_PER_SEC) ?:
									      1);
}

/* Returns the time, which is read under the lock so that it never goes back. */
static u64 lock(struct nfsrdma_scheduler *scheduler)
	__acquires(&scheduler->lock)
{
	spin_lock(&scheduler->lock);
	return ktime_get_ns();
}

/* Make the offers that are due. Threads are woken with the lock dropped. */
static void offer_and_unlock(struct nfsrdma_scheduler *scheduler, u64 now)
	__releases(&scheduler->lock)
{
	struct nfsrdma_server_conn *offered[BATCH];
	unsigned int i, count;

	while (true) {
		for (count = 0; count < BATCH; count++) {
			offered[count] = offer_next(scheduler, now);
			if (!offered[count])
				break;
		}
		set_timer(scheduler);
		spin_unlock(&scheduler->lock);

		for (i = 0; i < count; i++) {
			svc_xprt_enqueue(&offered[i]->xprt);
			nfsrdma_queue_put(&offered[i]->queue);
		}
		if (count < BATCH)
			return;
		now = lock(scheduler);
	}
}

static void want_turn(struct nfsrdma_server_conn *sconn)
{
	lockdep_assert_held(&sconn->scheduler->lock);
	if (first_call(sconn))
		nfsrdma_share_want(&sconn->scheduler->shares, &sconn->share);
}

void nfsrdma_call_ready(struct nfsrdma_server_conn *sconn,
			struct nfsrdma_server_call *call)
{
	u64 now = lock(sconn->scheduler);

	nfsrdma_timing_ready(call, now);
	/* Kerberos calls keep their order; see gss.c. */
	list_add_tail(&call->node, call->has_bulk_reply && !call->is_kerberos ?
					   &sconn->ready_bulk :
					   &sconn->ready);
	want_turn(sconn);
	offer_and_unlock(sconn->scheduler, now);
}

void nfsrdma_ready_resume(struct nfsrdma_server_conn *sconn)
{
	u64 now;

	smp_mb(); /* pairs with may_run() */
	if (likely(!READ_ONCE(sconn->is_stalled)))
		return;
	now = lock(sconn->scheduler);
	WRITE_ONCE(sconn->is_stalled, false);
	nfsrdma_timing_stalled(sconn, false, now);
	want_turn(sconn);
	offer_and_unlock(sconn->scheduler, now);
}

/*
 * How many offers may wait in nfsd's queue without holding any peer back: one for
 * each thread that could start at once, and as many as TCP had ahead of this one.
 * Otherwise clients over TCP would get the turns that held peers leave.
 */
static u32 spare_offers(const struct nfsrdma_server_conn *sconn,
			const struct svc_rqst *rqstp)
{
	s32 tcp_calls =
		nfsrdma_svc_tcp_calls(rqstp->rq_server) - sconn->tcp_calls;

	return max(tcp_calls, 0) +
	       (nfsrdma_svc_has_idle_thread(rqstp) ? num_online_cpus() - 1 : 0);
}

struct nfsrdma_server_call *nfsrdma_call_take_ready(struct svc_rqst *rqstp)
{
	struct nfsrdma_server_conn *sconn =
		nfsrdma_server_conn_of(rqstp->rq_xprt);
	struct nfsrdma_scheduler *scheduler = sconn->scheduler;
	struct nfsrdma_server_call *call = NULL;
	u64 now = lock(scheduler);

	clear_bit(XPT_DATA, &sconn->xprt.xpt_flags);
	/* sunrpc also comes here if a deferred request has gone meanwhile. */
	if (likely(sconn->share.is_offered)) {
		nfsrdma_share_taken(&scheduler->shares, &sconn->share,
				    spare_offers(sconn, rqstp), now);
		if (nfsrdma_queue_get(&sconn->queue)) {
			call = first_call(sconn);
			list_del(&call->node);
			call->charge = sconn->share.charge;
			nfsrdma_timing_taken(call, now);
			want_turn(sconn);
		}
	}
	offer_and_unlock(scheduler, now);
	return call;
}

void nfsrdma_ready_settle(struct nfsrdma_server_conn *sconn,
			  const struct nfsrdma_share_charge *charge,
			  ktime_t time, u32 bytes)
{
	spin_lock(&sconn->scheduler->lock);
	nfsrdma_share_settle(sconn->share.peer, charge, time, bytes);
	spin_unlock(&sconn->scheduler->lock);
}

void nfsrdma_ready_retune(struct nfsrdma_server_conn *sconn)
{
	const u64 *settings = sconn->conn.settings.value;
	const struct nfsrdma_share_rule rule = {
		.weight = settings[NFSRDMA_KEY_WEIGHT],
		.max_rpcs = settings[NFSRDMA_KEY_MAX_RPCS],
		.max_bandwidth = settings[NFSRDMA_KEY_MAX_BANDWIDTH],
	};
	u64 now;

	lockdep_assert_held(&sconn->conn.state->lock);
	now = lock(sconn->scheduler);
	nfsrdma_share_set_rule(&sconn->scheduler->shares, sconn->share.peer,
			       &rule, now);
	offer_and_unlock(sconn->scheduler, now);
}

void nfsrdma_ready_start(struct nfsrdma_server_conn *sconn)
{
	sconn->scheduler = net_generic(sconn->conn.net, scheduler_id);
	nfsrdma_share_conn_init(&sconn->share, &sconn->conn.peer->share);
	nfsrdma_ready_retune(sconn);
}

void nfsrdma_ready_stop(struct nfsrdma_server_conn *sconn)
{
	u64 now = lock(sconn->scheduler);

	nfsrdma_share_withdraw(&sconn->scheduler->shares, &sconn->share, now);
	offer_and_unlock(sconn->scheduler, now);
}

static void run_timer(struct work_struct *work)
{
	struct nfsrdma_scheduler *scheduler =
		container_of(work, struct nfsrdma_scheduler, timer.work);
	u64 now = lock(scheduler);

	scheduler->timer_period = 0;
	nfsrdma_share_tick(&scheduler->shares, now);
	offer_and_unlock(scheduler, now);
}

static int __net_init scheduler_init(struct net *net)
{
	struct nfsrdma_scheduler *scheduler = net_generic(net, scheduler_id);

	spin_lock_init(&scheduler->lock);
	nfsrdma_shares_init(&scheduler->shares);
	INIT_DELAYED_WORK(&scheduler->timer, run_timer);
	return 0;
}

/* No connection is left to set the timer again. */
static void __net_exit scheduler_exit(struct net *net)
{
	struct nfsrdma_scheduler *scheduler = net_generic(net, scheduler_id);

	cancel_delayed_work_sync(&scheduler->timer);
}

static struct pernet_operations scheduler_ops = {
	.init = scheduler_init,
	.exit = scheduler_exit,
	.id = &scheduler_id,
	.size = sizeof(struct nfsrdma_scheduler),
};

int nfsrdma_schedulers_init(void)
{
	return register_pernet_subsys(&scheduler_ops);
}

void nfsrdma_schedulers_exit(void)
{
	unregister_pernet_subsys(&scheduler_ops);
}
