// SPDX-License-Identifier: GPL-2.0
/*
 * The RPCSEC_GSS sequence window (RFC 2203). nfsd closes the connection of a
 * call that is 128 sequence numbers behind the newest of its context. A client
 * may send one that is 127 behind, since small calls pass a large one while its
 * checksum is made. So a call is lost if one more passes it on the server: on
 * another connection, on another thread, or while it waits as a duplicate.
 *
 * This file follows each context's window as calls go to nfsd. The numbers are
 * not yet authenticated, so they are kept by client address, never decide more
 * than when a call runs, and are forgotten if nfsd finds them forged.
 */

#include <linux/jhash.h>
#include <linux/sunrpc/auth_gss.h>

#include "server/gss.h"

#define WINDOW 128
#define CONTEXTS 4096

/*
 * A thread can be preempted between the transport and nfsd's check, and only the
 * end of its call shows that it got there. Newer calls wait this long for that.
 */
#define HEAD_START msecs_to_jiffies(100)

/* The longest that a call waits in all, for those with lower numbers too. */
#define WAIT_LIMIT HZ

/* If every call is late for this long, the handle now means another context. */
#define LATE_LIMIT HZ

/* Words of a call with an RPCSEC_GSS credential. */
enum {
	PROCEDURE_WORD = NFSRDMA_FLAVOR_WORD + 3,
	SEQUENCE_WORD,
	HANDLE_LENGTH_WORD = SEQUENCE_WORD + 2,
	HANDLE_WORD,
};

/* A context that collides with another takes its entry over. */
struct nfsrdma_gss_context {
	spinlock_t lock; /* guards the rest; innermost */
	u32 key;
	u32 newest;
	/* Running calls that were in the older half of the window. */
	unsigned int at_risk_count;
	u32 oldest_at_risk;
	unsigned long at_risk_since; /* of the latest */
	unsigned long late_since; /* 0 if the last call was within the window */
	struct list_head waiters; /* by sequence number */
};

struct waiter {
	struct list_head node;
	struct task_struct *thread;
	u32 sequence;
};

static struct nfsrdma_gss_context contexts[CONTEXTS];

void nfsrdma_gss_init(void)
{
	struct nfsrdma_gss_context *context;

	for (context = contexts; context < contexts + CONTEXTS; context++) {
		spin_lock_init(&context->lock);
		INIT_LIST_HEAD(&context->waiters);
	}
}

static bool parse(const struct nfsrdma_server_conn *sconn,
		  const struct kvec *head, u32 *key, u32 *sequence)
{
	const __be32 *words = head->iov_base;
	const u8 *address;
	u32 length;

	if (head->iov_len < HANDLE_WORD * XDR_UNIT ||
	    words[NFSRDMA_FLAVOR_WORD] != cpu_to_be32(RPC_AUTH_GSS) ||
	    words[PROCEDURE_WORD] != cpu_to_be32(RPC_GSS_PROC_DATA))
		return false;
	length = be32_to_cpu(words[HANDLE_LENGTH_WORD]);
	if (length > head->iov_len - HANDLE_WORD * XDR_UNIT)
		return false;

	*sequence = be32_to_cpu(words[SEQUENCE_WORD]);
	*key = jhash(words + HANDLE_WORD, length,
		     (u32)sconn->conn.state->instance);
	length = nfsrdma_address_bytes(&sconn->conn.target, &address);
	*key = jhash(address, length, *key);
	return true;
}

/* What is left of the time that calls at risk have to themselves. */
static unsigned long head_start(const struct nfsrdma_gss_context *context)
{
	unsigned long elapsed = jiffies - context->at_risk_since;

	return context->at_risk_count && elapsed < HEAD_START ?
		       HEAD_START - elapsed :
		       0;
}

static bool is_late(struct nfsrdma_gss_context *context, u32 key, u32 sequence)
{
	lockdep_assert_held(&context->lock);
	if (context->key != key || (s32)(context->newest - sequence) < WINDOW)
		return false;
	if (!context->late_since)
		context->late_since = jiffies | 1;
	return time_before(jiffies, context->late_since + LATE_LIMIT);
}

/* Returns whether the call is at risk. */
static bool record(struct nfsrdma_gss_context *context, u32 key, u32 sequence)
{
	s32 behind = context->newest - sequence;

	lockdep_assert_held(&context->lock);
	context->late_since = 0;
	if (context->key != key || behind >= WINDOW || behind < 0) {
		context->key = key;
		context->newest = sequence;
		return false;
	}
	if (behind < WINDOW / 2)
		return false;

	if (!head_start(context) ||
	    (s32)(sequence - context->oldest_at_risk) < 0)
		context->oldest_at_risk = sequence;
	context->at_risk_since = jiffies;
	context->at_risk_count++;
	return true;
}

static void wake_first(struct nfsrdma_gss_context *context)
{
	struct waiter *first = list_first_entry_or_null(&context->waiters,
							struct waiter, node);

	if (first)
		wake_up_process(first->thread);
}

/* How long @self, which began to wait at @start, is still to wait. */
static long time_to_wait(const struct nfsrdma_gss_context *context,
			 const struct waiter *self, unsigned long start)
{
	if (!list_is_first(&self->node, &context->waiters))
		return start + WAIT_LIMIT - jiffies;
	if ((s32)(self->sequence - context->oldest_at_risk) < WINDOW)
		return 0;
	return min_t(long, head_start(context), start + HEAD_START - jiffies);
}

/*
 * Waiters leave in the order of their numbers, or the newest of them would push
 * the oldest out of the window. Drops the lock while it sleeps.
 */
static void wait_for_turn(struct nfsrdma_gss_context *context, u32 sequence)
{
	struct waiter *older,
		self = { .thread = current, .sequence = sequence };
	unsigned long start = jiffies;
	long wait;

	list_for_each_entry_reverse(older, &context->waiters, node)
		if ((s32)(sequence - older->sequence) >= 0)
			break;
	list_add(&self.node, &older->node);
	while ((wait = time_to_wait(context, &self, start)) > 0) {
		set_current_state(TASK_IDLE);
		spin_unlock(&context->lock);
		schedule_timeout(wait);
		spin_lock(&context->lock);
	}
	list_del(&self.node);
	wake_first(context);
}

bool nfsrdma_gss_begin(struct nfsrdma_server_call *call, struct svc_rqst *rqstp)
{
	struct nfsrdma_gss_context *context;
	u32 key, sequence;
	bool late;

	if (likely(!parse(call->sconn, rqstp->rq_arg.head, &key, &sequence)))
		return true;
	context = &contexts[key % CONTEXTS];
	/* sunrpc leaves the last call's verdict if it refuses this one unchecked. */
	rqstp->rq_auth_stat = rpc_autherr_badcred;

	spin_lock(&context->lock);
	if (context->key == key)
		wait_for_turn(context, sequence);
	late = is_late(context, key, sequence);
	if (!late) {
		call->gss_context = context;
		call->gss_sequence = sequence;
		call->is_at_risk = record(context, key, sequence);
	}
	spin_unlock(&context->lock);
	return !late;
}

void nfsrdma_gss_end(struct nfsrdma_server_call *call, bool is_forged)
{
	struct nfsrdma_gss_context *context = call->gss_context;

	if (likely(!context))
		return;
	call->gss_context = NULL;
	spin_lock(&context->lock);
	if (is_forged && context->newest == call->gss_sequence)
		context->key = 0;
	if (call->is_at_risk && !--context->at_risk_count)
		wake_first(context);
	spin_unlock(&context->lock);
}
