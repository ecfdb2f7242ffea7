// SPDX-License-Identifier: GPL-2.0
/*
 * When an RPC is overdue.
 *
 * sunrpc starts an RPC's clock when the task gets a slot, which would charge a
 * healthy server for the length of its queue. Here the clock starts again at
 * the first Send, and whenever the server answers a call that was ahead in the
 * queue. Only so many calls are ahead, so one that the server has dropped still
 * times out, and so does every RPC once the server stops answering.
 *
 * These functions run in the context of the task whose clock they change.
 */

#include "client/call.h"
#include "client/timeout.h"
#include "compat/rpc_private.h"

/* Tasks beyond the slots wait in sunrpc's backlog, where no clock runs. */
#define MIN_SLOTS 128

/* A call that nfsd has dropped this often is resent only after a pause. */
#define PROMPT_RESENDS 2

void nfsrdma_timeout_size_slots(struct nfsrdma_client *client)
{
	u32 credits = nfsrdma_conn_live(&client->conn, NFSRDMA_KEY_CREDITS);

	nfsrdma_xprt_set_slots(&client->xprt, max_t(u32, credits, MIN_SLOTS));
}

/*
 * Without a connection, sunrpc counts the task's time in the backlog too, so
 * one reconnect would fail a soft mount's whole queue.
 */
void nfsrdma_timeout_start(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	struct nfsrdma_client *client = nfsrdma_client_of(rqst->rq_xprt);

	nfsrdma_rqst_restart(rqst, READ_ONCE(client->closed_at));
}

/* NFSv4 resends only on a new connection, and times out only for lack of one. */
static bool waits_while_connected(const struct rpc_task *task)
{
	return task->tk_flags & RPC_TASK_NO_RETRANS_TIMEOUT;
}

/* A connection that we closed to resend a call is no reason to fail NFSv4. */
static void allow_for_reconnect(struct nfsrdma_client *client,
				struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	if (waits_while_connected(task))
		nfsrdma_rqst_postpone(rqst, READ_ONCE(client->timed_out_at),
				      nfsrdma_rqst_timeo(rqst));
}

static void send_wait_ended(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	struct nfsrdma_client *client = nfsrdma_client_of(rqst->rq_xprt);
	unsigned long replied_at = READ_ONCE(client->replied_at);

	/* The reply that handed a call back must not keep that call alive. */
	if (!RPC_WAS_SENT(task))
		nfsrdma_rqst_restart(rqst, replied_at);
	else if (!nfsrdma_rqst_is_unsent(rqst))
		nfsrdma_rqst_postpone(rqst, replied_at,
				      nfsrdma_rqst_timeo(rqst));
	allow_for_reconnect(client, task);

	/*
	 * sunrpc checks the clock after either status. After -ETIMEDOUT it would
	 * also encode the call again, which another task may just have sent.
	 */
	if (task->tk_status == -ETIMEDOUT)
		task->tk_status = -EAGAIN;
}

void nfsrdma_timeout_await_send(struct rpc_task *task)
{
	nfsrdma_task_on_wake(task, send_wait_ended);
}

static void reply_wait_ended(struct rpc_task *task);

static unsigned long reply_deadline(struct rpc_rqst *rqst, unsigned long start)
{
	if (rqst->rq_ntrans == 1)
		nfsrdma_rqst_restart(rqst, start);
	return nfsrdma_rqst_deadline(rqst, start);
}

/* Whether the major timeout fails @task even though there is a connection. */
static bool may_expire(const struct rpc_task *task)
{
	return RPC_IS_SOFT(task) && !waits_while_connected(task);
}

static bool gives_up(const struct rpc_task *task)
{
	return READ_ONCE(task->tk_rpc_status) ||
	       (may_expire(task) && nfsrdma_rqst_expired(task->tk_rqstp));
}

/*
 * @task's timer has fired. Put it back to sleep if its call is not overdue, or
 * until the connection that it must leave has closed. No wake-up is lost: a
 * reply and a close both take the client's lock before they wake the task.
 */
static bool sleep_again(struct nfsrdma_client *client, struct rpc_task *task)
{
	struct rpc_wait_queue *pending = &client->xprt.pending;
	struct nfsrdma_client_call *call;
	unsigned long deadline;

	lockdep_assert_held(&client->lock);
	call = nfsrdma_call_of(client, task->tk_rqstp);
	if (!call || call->reply)
		return false;

	deadline = reply_deadline(task->tk_rqstp,
				  nfsrdma_call_turn(client->queue, call));
	if (!may_expire(task))
		deadline += nfsrdma_call_patience(client);
	if (time_before(jiffies, deadline)) {
		task->tk_status = 0;
		rpc_sleep_on_timeout(pending, task, reply_wait_ended, deadline);
		return true;
	}
	if (gives_up(task))
		return false;

	nfsrdma_call_overdue(client->queue, call,
			     nfsrdma_rqst_timeo(task->tk_rqstp));
	task->tk_status = 0;
	rpc_sleep_on(pending, task, reply_wait_ended);
	return true;
}

/*
 * A task that leaves here without a reply either ends or encodes its call
 * again, and under krb5p that frees the pages of the ciphertext. So no path
 * out skips the fence.
 */
static void reply_wait_ended(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	struct nfsrdma_client *client = nfsrdma_client_of(rqst->rq_xprt);
	bool timed_out = task->tk_status == -ETIMEDOUT, asleep;

	if (nfsrdma_task_exit_if_failed(task)) {
		nfsrdma_call_fence(client, rqst, timed_out);
		return;
	}
	if (unlikely(timed_out)) {
		spin_lock(&client->lock);
		asleep = sleep_again(client, task);
		spin_unlock(&client->lock);
		if (asleep)
			return;
	}
	if (unlikely(!READ_ONCE(rqst->rq_reply_bytes_recvd)))
		nfsrdma_call_fence(client, rqst, timed_out);

	if (likely(READ_ONCE(rqst->rq_reply_bytes_recvd))) {
		if (timed_out)
			task->tk_status = 0;
		return;
	}
	/* The close that the fence waited for may have failed the call. */
	if (nfsrdma_task_exit_if_failed(task))
		return;
	allow_for_reconnect(client, task);
	if (nfsrdma_rqst_is_unsent(rqst)) {
		nfsrdma_rqst_forget_connection(rqst);
		task->tk_status = rqst->rq_ntrans > PROMPT_RESENDS ? -ENOBUFS :
								     -EAGAIN;
	}
}

void nfsrdma_timeout_await_reply(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	unsigned long now = jiffies;

	if (nfsrdma_task_exit_if_failed(task))
		return;
	rpc_sleep_on_timeout(
		&rqst->rq_xprt->pending, task, reply_wait_ended,
		nfsrdma_rqst_is_unsent(rqst) ? now : reply_deadline(rqst, now));
}
