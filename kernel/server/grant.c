// SPDX-License-Identifier: GPL-2.0
/* The credits that a client is granted, and the receives that back them. */

#include "core/trace.h"
#include "server/timing.h"

#define MAPPING_MEMORY HZ

/* How often the round trip is measured while the grant may grow. */
#define TIMING_INTERVAL (HZ / 20)

/* The part of the memory limit that one peer's grants may take. */
#define PEER_SHARE 8

/* With one credit, a slow call would hold up all of a limited peer's others. */
#define LIMITED_GRANT_MIN 2

/* rpcrdma.ko reuses the credit of a call that it gives up. */
#define EXCESS_CALLS 128

/*
 * The calls of a limited peer should wait at the client, where they time out
 * less readily and take none of our memory. Our client answers each change of
 * the grant with a NULL call, hence the rounding.
 */
static u32 within_limits(const struct nfsrdma_peer *peer)
{
	/* A reader that meets a change of the rule is corrected at the next reply. */
	u32 calls = data_race(nfsrdma_share_calls_a_second(&peer->share));

	if (likely(calls == U32_MAX))
		return calls;
	return rounddown_pow_of_two(max_t(
		u32, calls / READ_ONCE(peer->conn_count), LIMITED_GRANT_MIN));
}

static u32 ceiling(struct nfsrdma_server_conn *sconn,
		   const struct nfsrdma_server_call *call)
{
	const struct nfsrdma_queue_params *params = &sconn->queue.params;
	u32 policy = min(nfsrdma_conn_live(&sconn->conn, NFSRDMA_KEY_CREDITS),
			 within_limits(sconn->conn.peer));
	u32 sized = params->sizing.credits;
	u32 asked = max(call->header.credits, 1U);

	if (asked < min(policy, sized))
		sconn->grant_limiter = NFSRDMA_LIMITER_PEER;
	else if (sized < policy &&
		 sized < params->settings.value[NFSRDMA_KEY_CREDITS])
		sconn->grant_limiter = NFSRDMA_LIMITER_ADAPTER;
	else
		sconn->grant_limiter = NFSRDMA_LIMITER_POLICY;
	return min3(policy, sized, asked);
}

static void count_growth(struct nfsrdma_server_conn *sconn, int receives)
{
	WRITE_ONCE(sconn->grown, sconn->grown + receives);
	atomic_long_add(
		receives * nfsrdma_buffer_bytes(&sconn->queue.buffers.kind),
		&sconn->conn.peer->granted_bytes);
}

void nfsrdma_grant_destroy(struct nfsrdma_server_conn *sconn)
{
	count_growth(sconn, -sconn->grown);
}

/*
 * A grant cannot be taken back from an idle connection. So one whose siblings have
 * the peer's whole share may still grow to an equal part of it, up to twice the
 * share in all.
 */
static bool is_within_share(const struct nfsrdma_server_conn *sconn)
{
	const struct nfsrdma_peer *peer = sconn->conn.peer;
	unsigned long granted = atomic_long_read(&peer->granted_bytes);
	unsigned long share =
		READ_ONCE(sconn->conn.state->server_memory_limit) / PEER_SHARE;

	return granted < share ||
	       (granted < 2 * share &&
		sconn->grown * nfsrdma_buffer_bytes(
				       &sconn->queue.buffers.kind) <
			share / READ_ONCE(peer->conn_count));
}

/* Receives are posted before the grant that they back. */
static u32 grow(struct nfsrdma_server_conn *sconn, u32 target)
{
	struct nfsrdma_queue *queue = &sconn->queue;

	while (queue->buffers.count < target + NFSRDMA_SPARE_RECEIVES) {
		if (nfsrdma_conn_pressed(&sconn->conn,
					 NFSRDMA_PRESSURE_NO_GROWTH) ||
		    sconn->cannot_grow || !is_within_share(sconn))
			break;
		/* Do not search fragmented memory again for every reply. */
		if (!nfsrdma_buffer_add(queue, NFSRDMA_GFP_TRY)) {
			sconn->cannot_grow =
				queue->buffers.kind.fragment_shift > PAGE_SHIFT;
			break;
		}
		count_growth(sconn, 1);
	}
	return min(target, queue->buffers.count - NFSRDMA_SPARE_RECEIVES);
}

/* Receive buffers stay mapped, so a lower grant leaves more room for transfers. */
static bool lacks_mappings(const struct nfsrdma_server_conn *sconn)
{
	unsigned long failed = READ_ONCE(sconn->mapping_failed);

	return unlikely(failed) && jiffies - failed < MAPPING_MEMORY;
}

/*
 * A reply holds its credit until it has reached the client and the next call has
 * come back. On a long link most credits are there, and not in calls that we have.
 */
static u32 credits_in_use(struct nfsrdma_server_conn *sconn,
			  const struct nfsrdma_server_call *call)
{
	if (ktime_sub(call->arrived, sconn->round_began) >
	    READ_ONCE(sconn->queue.sendq.round_trip)) {
		sconn->round_began = call->arrived;
		sconn->round_replies = 0;
	}
	return atomic_read(&sconn->calls) + sconn->round_replies++;
}

bool nfsrdma_grant_times_reply(struct nfsrdma_server_conn *sconn)
{
	lockdep_assert_held(&sconn->send_lock);
	if (sconn->grant_limiter != NFSRDMA_LIMITER_DEMAND ||
	    jiffies - sconn->timed_reply_at < TIMING_INTERVAL)
		return false;
	sconn->timed_reply_at = jiffies;
	return true;
}

static u32 next_grant(struct nfsrdma_server_conn *sconn,
		      const struct nfsrdma_server_call *call)
{
	u32 in_use = credits_in_use(sconn, call);
	u32 limit = ceiling(sconn, call);
	u32 grant = min(sconn->grant, limit);
	u32 wanted = grant;

	if (nfsrdma_conn_pressed(&sconn->conn, NFSRDMA_PRESSURE_SHRINK) ||
	    lacks_mappings(sconn)) {
		sconn->grant_limiter = NFSRDMA_LIMITER_MEMORY;
		return max(grant / 2, 1U);
	}
	if (grant < limit && 2 * in_use >= grant) {
		wanted = min(2 * grant, limit);
		grant = grow(sconn, wanted);
	}
	if (grant < limit)
		sconn->grant_limiter = grant < wanted ? NFSRDMA_LIMITER_MEMORY :
							NFSRDMA_LIMITER_DEMAND;
	return grant;
}

/*
 * A posted receive cannot be withdrawn, but one that a call has used need not
 * go back. The reply that carries the lower grant also ends one call, so the
 * client never has more on the way than there are receives.
 */
u32 nfsrdma_grant_answer(struct nfsrdma_server_conn *sconn,
			 struct nfsrdma_server_call *call)
{
	struct nfsrdma_queue *queue = &sconn->queue;
	u32 grant = sconn->grant;

	lockdep_assert_held(&sconn->send_lock);
	if (!call->verdict)
		grant = next_grant(sconn, call);
	if (grant != sconn->grant) {
		sconn->grant = grant;
		trace_nfsrdma_grant(sconn->conn.id, grant);
	}

	nfsrdma_timing_answered(call);
	call->buffer.pinned = false;
	atomic_dec(&sconn->calls);
	if (queue->buffers.count <= grant + NFSRDMA_SPARE_RECEIVES) {
		nfsrdma_buffer_post(queue, &call->buffer);
		return grant;
	}
	nfsrdma_buffer_remove(queue, &call->buffer);
	if (sconn->grown)
		count_growth(sconn, -1);
	return grant;
}

/* A queue with receives of its own holds its client to them by itself. */
bool nfsrdma_grant_covers(struct nfsrdma_server_conn *sconn, u32 calls)
{
	/* The spare receives cover a reply that changes this meanwhile. */
	u32 receives = data_race(sconn->queue.buffers.count);

	if (likely(calls <= receives) ||
	    (calls <= receives + EXCESS_CALLS &&
	     !nfsrdma_conn_pressed(&sconn->conn, NFSRDMA_PRESSURE_RECLAIM)))
		return true;
	nfsrdma_queue_fail(&sconn->queue, NFSRDMA_CAUSE_PROTOCOL_ERROR,
			   "the client has %u calls in flight, with %u credits",
			   calls, READ_ONCE(sconn->grant));
	return false;
}
