// SPDX-License-Identifier: GPL-2.0
/*
 * The worker that keeps a client connected. Other contexts leave a flag and kick
 * it. It turns each flag into an event for the machine in logic/, and has
 * actions.c carry out the result. It never needs the transport's send lock.
 */

#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sunrpc/addr.h>
#include <rdma/ib_cm.h>

#include "client/check.h"
#include "client/discovery.h"
#include "client/probe.h"
#include "compat/rpc_private.h"
#include "core/clock.h"

#define POLICY_RETRY_MS 20

static void add_conditions(struct nfsrdma_client *client,
			   struct nfsrdma_machine_event *event)
{
	u16 port = rpc_get_port((struct sockaddr *)&client->xprt.addr);
	struct nfsrdma_conn *conn = &client->conn;

	if (port)
		WRITE_ONCE(client->port, port);
	event->now = nfsrdma_now();
	event->reconnect_min =
		nfsrdma_conn_live(conn, NFSRDMA_KEY_RECONNECT_MIN);
	event->reconnect_max =
		nfsrdma_conn_live(conn, NFSRDMA_KEY_RECONNECT_MAX);
	event->port = client->port;
	event->node = client->node;
	event->has_backchannel = READ_ONCE(client->has_backchannel);
	if (!client->queue)
		return;
	event->heard = nfsrdma_time_of(
		READ_ONCE(client->queue->base.keepalive.heard), event->now);
	if (event->type == NFSRDMA_ON_LISTED ||
	    event->type == NFSRDMA_ON_ESTABLISHED ||
	    event->type == NFSRDMA_ON_CHECKED)
		event->has_resends = nfsrdma_xprt_has_resends(&client->xprt);
}

/* Step the machine through @event, and through those that answer its actions. */
static void feed(struct nfsrdma_client *client,
		 struct nfsrdma_machine_event *event)
{
	struct nfsrdma_actions *actions = &client->actions;
	bool is_answered;
	unsigned int i;

	do {
		add_conditions(client, event);
		spin_lock(&client->group->lock);
		nfsrdma_machine_step(&client->machine, event, actions);
		client->seen_exports = client->group->shared.exports;
		spin_unlock(&client->group->lock);
		WARN_ON_ONCE(actions->is_faulty);
		kfree(event->listing);

		is_answered = false;
		for (i = 0; i < actions->count; i++)
			is_answered |= nfsrdma_action_run(
				client, &actions->list[i], event);
	} while (is_answered);
}

static void feed_plain(struct nfsrdma_client *client, enum nfsrdma_input type)
{
	struct nfsrdma_machine_event event = { .type = type };

	feed(client, &event);
}

static bool take_request(struct nfsrdma_client *client,
			 struct nfsrdma_machine_event *event)
{
	unsigned int place;
	bool found;

	spin_lock(&client->lock);
	found = client->requests;
	if (found) {
		event->type = __ffs(client->requests);
		event->is_soft = client->wanted_softly;
		client->requests &= ~BIT(event->type);
	}
	spin_unlock(&client->lock);

	/* An attempt that nothing has come of yet gives way to new settings. */
	if (found && event->type == NFSRDMA_ON_RETUNED && !client->queue)
		for (place = 0; place < NFSRDMA_ATTEMPTS; place++)
			if (client->attempts[place])
				client->attempts[place]->was_retuned = true;
	return found;
}

static void describe_established(struct nfsrdma_client_queue *attempt,
				 struct nfsrdma_machine_event *event)
{
	const struct nfsrdma_queue_params *params = &attempt->base.params;

	event->type = NFSRDMA_ON_ESTABLISHED;
	event->instance = params->peer_offer.instance;
	event->payload = params->negotiated.max_payload;
	nfsrdma_discovery_describe(attempt, event);
}

static bool take_news_of_probe(struct nfsrdma_client_queue *attempt,
			       struct nfsrdma_machine_event *event)
{
	switch (nfsrdma_probe_collect(attempt)) {
	case NFSRDMA_PROBE_ANSWERED:
		event->type = NFSRDMA_ON_PROBE_ANSWERED;
		return true;
	case NFSRDMA_PROBE_ANSWERED_ELSEWHERE:
		event->type = NFSRDMA_ON_OUTDATED;
		return true;
	default:
		return false;
	}
}

/* Only this worker writes the machine's queues, so it reads them without the lock. */
static bool take_news_of_attempt(struct nfsrdma_client_queue *attempt,
				 struct nfsrdma_machine_event *event)
{
	struct nfsrdma_client *client = attempt->client;
	enum nfsrdma_progress progress =
		client->machine.queues[event->place].progress;
	struct nfsrdma_queue *base = &attempt->base;
	/* Pairs with request(). */
	bool is_requested = smp_load_acquire(&attempt->requested);
	/* Pairs with take_answer(). */
	bool is_ready = smp_load_acquire(&attempt->established) &&
			progress < NFSRDMA_CHECKING &&
			!nfsrdma_queue_failed(base) &&
			nfsrdma_client_queue_prepare(attempt);

	/* After the slow part: the first to be accepted fixes the I/O size of its mounts. */
	if (nfsrdma_conn_outdates(&client->conn, &base->params,
				  attempt->was_retuned)) {
		event->type = NFSRDMA_ON_OUTDATED;
	} else if (nfsrdma_queue_failed(base)) {
		event->type = NFSRDMA_ON_FAILED;
		event->cause = nfsrdma_queue_settle_error(base)->cause;
		event->is_stale = base->error.reject_reason ==
				  IB_CM_REJ_STALE_CONN;
	} else if (is_ready) {
		nfsrdma_probe_cancel(attempt);
		describe_established(attempt, event);
	} else if (progress == NFSRDMA_CHECKING) {
		return nfsrdma_check_collect(attempt, event);
	} else if (progress == NFSRDMA_RESOLVING && is_requested) {
		event->type = NFSRDMA_ON_REQUESTED;
		event->can_probe = !READ_ONCE(attempt->may_block);
	} else {
		return take_news_of_probe(attempt, event);
	}
	return true;
}

static bool take_news(struct nfsrdma_client *client,
		      struct nfsrdma_machine_event *event)
{
	*event = (struct nfsrdma_machine_event){ .place = NFSRDMA_OPEN };
	if (take_request(client, event))
		return true;

	event->type = NFSRDMA_ON_ANNOUNCED;
	if (client->queue && nfsrdma_announcement_collect(client->queue))
		return true;
	event->type = NFSRDMA_ON_FAILED;
	if (client->queue && nfsrdma_queue_failed(&client->queue->base))
		return true;
	for (event->place = 0; event->place < NFSRDMA_ATTEMPTS;
	     event->place++) {
		struct nfsrdma_client_queue *attempt =
			client->attempts[event->place];

		if (attempt && take_news_of_attempt(attempt, event))
			return true;
		if (!attempt && nfsrdma_has(&client->machine, event->place)) {
			event->cause = NFSRDMA_CAUSE_OUT_OF_MEMORY;
			return true;
		}
	}
	return false;
}

/*
 * The address of a transport can be rewritten through sysfs at any moment. Text
 * that is no address leaves it without a family or a port; the client then goes
 * on with the old ones.
 */
static void follow_address(struct nfsrdma_client *client)
{
	struct nfsrdma_client_group *group, *old = client->group;
	struct sockaddr_storage copy = client->xprt.addr;
	const struct sockaddr *address = (struct sockaddr *)&copy;

	barrier(); /* so that every check below is of the copy */
	if (client->queue || !nfsrdma_sockaddr_size(address) ||
	    rpc_cmp_addr(address, &old->address.sa))
		return;
	group = nfsrdma_group_get(client->conn.net, address);
	if (!group)
		return;
	feed_plain(client, NFSRDMA_ON_RETARGETED);
	nfsrdma_group_leave(old, &client->machine);
	nfsrdma_group_join(group, &client->machine);
	spin_lock(&group->lock);
	group->shared.payload =
		max(group->shared.payload, nfsrdma_group_payload(old));
	spin_unlock(&group->lock);

	spin_lock(&client->lock);
	client->group = group;
	spin_unlock(&client->lock);
	nfsrdma_group_put(old);
	client->has_old_policy = !nfsrdma_conn_retarget(&client->conn, address);
}

/* Rather than wait for the policy's lock, the worker connects with the settings it has. */
static void catch_up_with_policy(struct nfsrdma_client *client)
{
	if (!client->has_old_policy ||
	    !nfsrdma_conn_retarget(&client->conn, &client->group->address))
		return;
	client->has_old_policy = false;
	nfsrdma_client_ask(client, NFSRDMA_ON_RETUNED);
}

/* By now the queue drains, if a new mount must not use it. */
static void clear_queue(struct nfsrdma_client *client)
{
	struct nfsrdma_client_queue *queue = client->queue;

	if (!queue || queue->cleared_exports == client->seen_exports)
		return;
	/* Pairs with nfsrdma_clear_slowly(). */
	smp_store_release(&queue->cleared_exports, client->seen_exports);
	nfsrdma_client_released(client);
}

static void work(struct work_struct *item)
{
	struct nfsrdma_client *client =
		container_of(item, struct nfsrdma_client, work.work);
	struct nfsrdma_machine_event event;
	unsigned int flags;
	u64 timer, now;

	if (READ_ONCE(client->stopping))
		return;
	flags = memalloc_noio_save();
	catch_up_with_policy(client);
	for (follow_address(client); take_news(client, &event);
	     follow_address(client)) {
		feed(client, &event);
		cond_resched();
	}
	feed_plain(client, NFSRDMA_ON_TIMER);
	memalloc_noio_restore(flags);
	clear_queue(client);

	spin_lock(&client->lock);
	client->reconnect_is_due = client->requests &
					   BIT(NFSRDMA_ON_RECONNECT) ||
				   client->machine.must_reconnect;
	spin_unlock(&client->lock);

	now = nfsrdma_now();
	timer = max(client->actions.timer, now);
	if (client->has_old_policy)
		timer = min(timer, now + POLICY_RETRY_MS);
	if (timer != NFSRDMA_NEVER)
		queue_delayed_work(nfsrdma_wq, &client->work,
				   msecs_to_jiffies(timer - now));
}

int nfsrdma_worker_init(struct nfsrdma_client *client, struct net *net)
{
	client->group = nfsrdma_group_get(net, &client->xprt.addr);
	if (!client->group)
		return -ENOMEM;
	INIT_DELAYED_WORK(&client->work, work);
	nfsrdma_machine_init(&client->machine, get_random_u32());
	nfsrdma_group_join(client->group, &client->machine);
	return 0;
}

/* No task is left, and sunrpc's wait queues are empty for good. */
void nfsrdma_worker_stop(struct nfsrdma_client *client)
{
	struct nfsrdma_machine_event event;

	WRITE_ONCE(client->stopping, true);
	cancel_delayed_work_sync(&client->work);
	client->requests = 0;
	feed_plain(client, NFSRDMA_ON_STOP);
	while (take_news(client, &event))
		feed(client, &event);
	WARN_ON_ONCE(client->machine.state != NFSRDMA_SUBSTATE_STOPPED);
	nfsrdma_group_leave(client->group, &client->machine);
	nfsrdma_group_put(client->group);
	nfsrdma_lists_assign(&client->next_lists, NULL);

	/* In steps, since a blocked request can outlast the hung task detector's patience. */
	while (atomic_read_acquire(&client->reaping))
		wait_var_event_timeout(&client->reaping,
				       !atomic_read(&client->reaping), 10 * HZ);
	/* A kick that saw "stopping" unset came from a queue or a sibling, and has finished. */
	cancel_delayed_work_sync(&client->work);
}
