// SPDX-License-Identifier: GPL-2.0
/* Carrying out what the machine in logic/ decides. All of it runs in the client's worker. */

#include <linux/sunrpc/addr.h>
#include <nfsrdma/values.h>

#include "client/call.h"
#include "client/check.h"
#include "client/listing.h"
#include "client/probe.h"
#include "client/rails.h"
#include "core/trace.h"

static void enter(struct nfsrdma_client *client,
		  const struct nfsrdma_action *action)
{
	trace_nfsrdma_state(client->conn.id, action->from, action->to);
	WRITE_ONCE(client->substate, action->to);
	if (action->from == NFSRDMA_SUBSTATE_IDLE ||
	    action->from == NFSRDMA_SUBSTATE_CLOSING)
		client->xprt.stat.connect_start = jiffies;

	if (action->to == NFSRDMA_SUBSTATE_QUEUED ||
	    action->to == NFSRDMA_SUBSTATE_CONNECTING)
		nfsrdma_conn_set_phase(&client->conn, NFSRDMA_STATE_CONNECTING);
	else if (action->to == NFSRDMA_SUBSTATE_IDLE)
		nfsrdma_conn_set_phase(&client->conn, NFSRDMA_STATE_CLOSED);
}

static void list_paths(struct nfsrdma_client *client,
		       enum nfsrdma_settings_source source,
		       struct nfsrdma_machine_event *answer)
{
	struct nfsrdma_settings *settings = &client->next_settings;
	struct nfsrdma_lists *lists = &client->next_lists;
	struct nfsrdma_conn *conn = &client->conn;

	client->next_epoch = nfsrdma_conn_get_settings(conn, settings, lists);
	if (source == NFSRDMA_FROM_PROVEN) {
		nfsrdma_group_fall_back(client->group, settings, lists);
	} else if (source == NFSRDMA_FROM_OPEN_QUEUE) {
		*settings = client->queue->base.params.settings;
		nfsrdma_lists_assign(lists, &client->queue->lists);
	}
	*answer = (struct nfsrdma_machine_event){
		.type = NFSRDMA_ON_LISTED,
		.listing = nfsrdma_list_group_paths(client->group, settings,
						    lists),
		.changed_keys = nfsrdma_group_unproven(client->group, settings),
		.bytes = nfsrdma_counted(conn, BYTES_SENT) +
			 nfsrdma_counted(conn, BYTES_RECEIVED),
		.awaited_source = nfsrdma_awaited_source(client),
	};
}

static void describe_no_answer(struct nfsrdma_error *error)
{
	nfsrdma_error_set(
		error, NFSRDMA_CAUSE_RDMA_BLOCKED,
		"no answer to the connection request in %u s; is the server up, and does the fabric pass RDMA?",
		NFSRDMA_ATTEMPT_LIMIT / 1000);
}

static void fail(struct nfsrdma_client_queue *queue,
		 enum nfsrdma_objection objection)
{
	struct nfsrdma_client_group *group = queue->client->group;
	struct nfsrdma_queue *base = &queue->base;
	struct nfsrdma_error error;

	switch (objection) {
	case NFSRDMA_NO_PATH:
		nfsrdma_address_set(&base->params.peer,
				    &queue->client->xprt.addr);
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_NO_RDMA_ROUTE,
			"local-addrs names no address that this machine has");
		break;
	case NFSRDMA_NO_ANSWER:
		if (queue->check)
			nfsrdma_error_set(
				&error, NFSRDMA_CAUSE_RPC_TIMEOUT,
				"nfsd did not finish the check of this path in %u s; it will be asked again",
				NFSRDMA_ATTEMPT_LIMIT / 1000);
		else
			describe_no_answer(&error);
		nfsrdma_queue_fail_with(base, &error);
		break;
	case NFSRDMA_NO_ANSWER_BEFORE_STOP:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_RDMA_BLOCKED,
			"no answer to the connection request before the mount gave up; is the server up, and does the fabric pass RDMA?");
		break;
	case NFSRDMA_OTHER_SERVER:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_WRONG_SERVER,
			queue->check ?
				"it does not have the files that %pISc has; correct remote-addrs" :
				"it cannot prove to be the server at %pISc; unless that has just restarted, correct remote-addrs",
			&group->address);
		break;
	case NFSRDMA_OTHER_ACCESS:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_NOT_EXPORTED,
			"a mounted export refuses %pISc or gives it other rights; export to it with the same options",
			&base->params.local);
		break;
	case NFSRDMA_CANNOT_CHECK:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_WRONG_SERVER,
			"this path cannot be checked until %pISc answers",
			&group->address);
		break;
	case NFSRDMA_SMALLER_PAYLOAD:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL,
			"mounts of this server rely on I/O of %u bytes, and this connection carries %u; restore the settings, or unmount them",
			nfsrdma_group_payload(group),
			base->params.negotiated.max_payload);
		break;
	case NFSRDMA_PATH_LOST:
		nfsrdma_queue_fail(base, NFSRDMA_CAUSE_PEER_SILENT,
				   "another connection found this path dead");
		break;
	case NFSRDMA_SERVER_REPLACED:
		nfsrdma_queue_fail(
			base, NFSRDMA_CAUSE_ADMIN,
			"the server at %pISc has restarted or been replaced",
			&group->address);
		break;
	case NFSRDMA_UNMOUNTED:
		nfsrdma_queue_fail(base, NFSRDMA_CAUSE_ADMIN,
				   "no mount uses the connection any more");
		break;
	}
}

static void report(struct nfsrdma_client_queue *attempt, bool is_overdue)
{
	struct nfsrdma_client *client = attempt->client;
	struct nfsrdma_error error;

	if (is_overdue)
		describe_no_answer(&error);
	else
		error = *nfsrdma_queue_settle_error(&attempt->base);
	nfsrdma_conn_not_opened(&client->conn, &attempt->base.params, &error);

	spin_lock(&client->group->lock);
	client->group->last_failure = error;
	spin_unlock(&client->group->lock);
}

static void adopt_report(struct nfsrdma_client *client)
{
	struct nfsrdma_error error;

	spin_lock(&client->group->lock);
	error = client->group->last_failure;
	spin_unlock(&client->group->lock);
	if (error.cause)
		nfsrdma_conn_set_error(&client->conn, &error);
}

/* All but -EAGAIN make a soft connect fail, and any other task try again. */
static int errno_of(enum nfsrdma_cause cause)
{
	switch (cause) {
	case NFSRDMA_CAUSE_NONE:
		return -EAGAIN;
	case NFSRDMA_CAUSE_NO_RDMA_ROUTE:
		return -ENETUNREACH;
	case NFSRDMA_CAUSE_PORT_DOWN:
	case NFSRDMA_CAUSE_DEVICE_REMOVED:
		return -ENETDOWN;
	case NFSRDMA_CAUSE_RDMA_BLOCKED:
	case NFSRDMA_CAUSE_PEER_SILENT:
	case NFSRDMA_CAUSE_WRONG_SERVER: /* the home path may yet answer */
	case NFSRDMA_CAUSE_NOT_EXPORTED:
		return -EHOSTUNREACH;
	case NFSRDMA_CAUSE_NO_LISTENER:
	case NFSRDMA_CAUSE_PEER_CLOSED:
	case NFSRDMA_CAUSE_MEMORY_LIMIT:
	case NFSRDMA_CAUSE_NOT_ALLOWED:
	case NFSRDMA_CAUSE_OUT_OF_MEMORY:
		return -ECONNREFUSED;
	default:
		return -EPROTO;
	}
}

static void report_fallback(struct nfsrdma_client_queue *queue,
			    const struct nfsrdma_refusal *refusal)
{
	struct nfsrdma_conn *conn = &queue->client->conn;
	struct nfsrdma_error error;

	nfsrdma_error_set(
		&error, NFSRDMA_CAUSE_BAD_CONFIG,
		"connected with the previous settings, since the new %s%s gave %s; correct it, then run 'nfsrdmactl tune --now'",
		nfsrdma_key_info(__ffs(refusal->keys))->name,
		hweight32(refusal->keys) > 1 ? " or another key" : "",
		nfsrdma_cause_name(refusal->cause));
	nfsrdma_conn_set_error(conn, &error);
	nfsrdma_conn_not_opened(conn, &queue->base.params, &error);
}

static void open_queue(struct nfsrdma_client_queue *queue,
		       const struct nfsrdma_refusal *refusal)
{
	struct nfsrdma_client *client = queue->client;
	const struct nfsrdma_queue_state *state =
		&client->machine.queues[NFSRDMA_OPEN];
	struct rpc_xprt *xprt = &client->xprt;

	nfsrdma_probe_cancel(queue);
	queue->depends_on_check = !state->is_home && !state->is_joined;
	spin_lock(&client->group->lock);
	client->group->proven = queue->base.params.settings;
	nfsrdma_list_assign(&client->group->proven_locals,
			    queue->lists.of[NFSRDMA_LOCAL_ADDRS]);
	spin_unlock(&client->group->lock);
	nfsrdma_queue_open(&queue->base);
	if (refusal->cause)
		report_fallback(queue, refusal);
	/* "tune --now" came too late for the attempt, and too early to see it open. */
	if (nfsrdma_conn_outdates(&client->conn, &queue->base.params, false))
		nfsrdma_client_ask(client, NFSRDMA_ON_RECONNECT);

	spin_lock(&client->lock);
	client->queue = queue;
	spin_unlock(&client->lock);

	spin_lock(&xprt->transport_lock);
	xprt->max_payload = nfsrdma_group_payload(client->group);
	xprt->connect_cookie++;
	xprt->stat.connect_count++;
	xprt->stat.connect_time += jiffies - xprt->stat.connect_start;
	xprt_set_connected(xprt);
	/* Under the lock, so that no task has sent yet and is waiting for a reply. */
	xprt_clear_connecting(xprt);
	xprt_wake_pending_tasks(xprt, -EAGAIN);
	spin_unlock(&xprt->transport_lock);
}

static void close_queue(struct nfsrdma_client_queue *queue,
			struct nfsrdma_machine_event *answer)
{
	nfsrdma_queue_close(&queue->base);
	*answer = (struct nfsrdma_machine_event){
		.type = NFSRDMA_ON_CLOSED,
		.cause = queue->base.error.cause,
		.ending = nfsrdma_ending_describe(queue),
	};
}

/* A client cannot be freed while it is a member. */
static void wake_siblings(struct nfsrdma_client_group *group)
{
	struct nfsrdma_machine *member;

	spin_lock(&group->lock);
	nfsrdma_for_each_member(member, &group->shared) {
		if (member->must_run)
			nfsrdma_client_kick(container_of(
				member, struct nfsrdma_client, machine));
		member->must_run = false;
	}
	spin_unlock(&group->lock);
}

/* Only this worker closes queues, so it needs no reference to use one. */
static void act_on_queue(struct nfsrdma_client_queue *queue,
			 const struct nfsrdma_action *action)
{
	struct nfsrdma_client *client = queue->client;

	switch (action->type) {
	case NFSRDMA_DO_CONNECT:
		nfsrdma_client_queue_start(queue);
		break;
	case NFSRDMA_DO_PROBE:
		nfsrdma_probe_send(queue);
		break;
	case NFSRDMA_DO_CHECK:
		nfsrdma_check_start(queue);
		break;
	case NFSRDMA_DO_FAIL:
		fail(queue, action->objection);
		break;
	case NFSRDMA_DO_REPORT:
		report(queue, action->is_overdue);
		break;
	case NFSRDMA_DO_DISCARD:
		client->attempts[action->place] = NULL;
		nfsrdma_probe_cancel(queue);
		nfsrdma_client_queue_discard(queue);
		break;
	case NFSRDMA_DO_OPEN:
		client->attempts[action->place] = NULL;
		if (action->omits_keepalives)
			queue->base.params.adapter.quirks |=
				NFSRDMA_QUIRK_NO_KEEPALIVE;
		open_queue(queue, &action->refusal);
		break;
	case NFSRDMA_DO_DRAIN:
		nfsrdma_keepalive_drain(&queue->base);
		break;
	case NFSRDMA_DO_UNDRAIN:
		nfsrdma_keepalive_undrain(&queue->base);
		nfsrdma_client_released(client);
		break;
	case NFSRDMA_DO_SET_STANDBY:
		nfsrdma_keepalive_set_standby(&queue->base,
					      action->has_standby);
		break;
	case NFSRDMA_DO_KEEPALIVE:
		nfsrdma_keepalive_send(&queue->base);
		break;
	case NFSRDMA_DO_RELEASE:
		nfsrdma_ending_release(queue, &action->verdict);
		nfsrdma_client_queue_free(queue);
		break;
	default:
		WARN_ON_ONCE(true);
	}
}

static void create(struct nfsrdma_client *client, enum nfsrdma_place place)
{
	client->attempts[place] = nfsrdma_client_queue_alloc(client);
	if (client->attempts[place])
		nfsrdma_client_queue_aim(client->attempts[place],
					 &client->machine.queues[place]);
	else
		nfsrdma_client_kick(client);
}

bool nfsrdma_action_run(struct nfsrdma_client *client,
			const struct nfsrdma_action *action,
			struct nfsrdma_machine_event *answer)
{
	struct nfsrdma_client_queue *queue =
		nfsrdma_queue_in(client, action->place);

	switch (action->type) {
	case NFSRDMA_DO_ENTER:
		enter(client, action);
		break;
	case NFSRDMA_DO_LIST_PATHS:
		list_paths(client, action->source, answer);
		return true;
	case NFSRDMA_DO_CREATE:
		create(client, action->place);
		break;
	case NFSRDMA_DO_ADOPT_REPORT:
		adopt_report(client);
		break;
	case NFSRDMA_DO_WAKE_TASKS:
		xprt_clear_connecting(&client->xprt);
		xprt_wake_pending_tasks(&client->xprt, errno_of(action->cause));
		break;
	case NFSRDMA_DO_CLOSE:
		close_queue(queue, answer);
		return true;
	case NFSRDMA_DO_WAKE_SIBLINGS:
		wake_siblings(client->group);
		break;
	default:
		/* An attempt has none if memory was short. */
		if (queue)
			act_on_queue(queue, action);
	}
	return false;
}
