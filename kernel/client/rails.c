// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that another rail could harm, where the server does not take all rails
 * for one client.
 *
 * A new mount's export may not admit the address of a path that has passed its
 * check for the older ones. So calls wait until the machine has heard of it.
 *
 * The reply cache goes by address, so a call that is resent from another one
 * could run twice. Such a call waits for its own rail, as it would with stock.
 */

#include "client/rails.h"

/* A call in doubt is offered again four times a second. */
#define DOUBT_MEMORY HZ

static void note_mount(struct nfsrdma_client_group *group,
		       const struct rpc_task *task, enum nfsrdma_nfs_call kind)
{
	struct nfsrdma_export root = { task->tk_client->cl_vers };
	const struct nfs_fh *handle;

	if (kind == NFSRDMA_NFS_MOUNT_BEGINS) {
		nfsrdma_group_note_mount(group, NULL);
		return;
	}
	handle = nfsrdma_fsinfo_handle(task);
	root.handle_length = min_t(u32, handle->size, sizeof(root.handle));
	memcpy(root.handle, handle->data, root.handle_length);
	nfsrdma_group_note_mount(group, &root);
}

static void hold(struct nfsrdma_client *client,
		 const struct nfsrdma_call_note *note)
{
	bool is_first;

	spin_lock(&client->lock);
	is_first = jiffies - client->awaited_at >= DOUBT_MEMORY;
	if (is_first)
		client->awaited_source = note->source;
	if (nfsrdma_same_ip(&client->awaited_source, &note->source))
		client->awaited_at = jiffies;
	spin_unlock(&client->lock);
}

/* sunrpc would time an NFSv4 call out only for lack of a connection. */
static void time_out_softly(struct rpc_rqst *rqst,
			    struct nfsrdma_call_note *note)
{
	const struct rpc_task *task = rqst->rq_task;

	if (!note->held_at)
		note->held_at = jiffies;
	if (RPC_IS_SOFT(task) &&
	    jiffies - note->held_at > task->tk_client->cl_timeout->to_maxval)
		nfsrdma_xprt_fail(
			rqst->rq_xprt, be32_to_cpu(rqst->rq_xid),
			task->tk_flags & RPC_TASK_TIMEOUT ? -ETIMEDOUT : -EIO);
}

static void complain(struct nfsrdma_client *client, struct rpc_rqst *rqst,
		     struct nfsrdma_call_note *note, const char *outcome)
{
	union nfsrdma_address source;

	nfsrdma_address_set_ip(&source, &note->source);
	nfsrdma_conn_complain(&client->conn, NFSRDMA_CAUSE_CALL_IN_DOUBT,
			      be32_to_cpu(rqst->rq_xid),
			      "a %s from %pISc may have run; %s",
			      rqst->rq_task->tk_msg.rpc_proc->p_name, &source,
			      outcome);
}

static bool is_in_doubt(struct nfsrdma_client_queue *queue,
			struct rpc_rqst *rqst)
{
	struct nfsrdma_call_note *note = nfsrdma_call_note(rqst);
	struct nfsrdma_ip source = nfsrdma_ip_of(&queue->base.params.local);
	struct nfsrdma_client *client = queue->client;

	/* A server that has restarted has no reply cache from before. */
	if (RPC_WAS_SENT(rqst->rq_task) && note->identity.length &&
	    note->instance == queue->base.params.peer_offer.instance &&
	    !nfsrdma_same_ip(&note->identity, &queue->identity)) {
		if (!nfsrdma_same_ip(&note->source, &source) &&
		    nfsrdma_group_can_be(client->group, &note->identity,
					 &note->source)) {
			hold(client, note);
			time_out_softly(rqst, note);
			complain(
				client, rqst, note,
				"it waits for that rail, since from another it could run twice");
			return true;
		}
		complain(
			client, rqst, note,
			"no path can stand for that address now, so it is sent again and could run twice");
	}
	*note = (struct nfsrdma_call_note){
		.identity = queue->identity,
		.source = source,
		.instance = queue->base.params.peer_offer.instance,
	};
	return false;
}

/* The client does not change groups while it has an open queue. */
enum nfsrdma_clearance nfsrdma_clear_slowly(struct nfsrdma_client_queue *queue,
					    struct rpc_rqst *rqst,
					    enum nfsrdma_nfs_call kind)
{
	struct nfsrdma_client *client = queue->client;
	struct nfsrdma_call_note *note = nfsrdma_call_note(rqst);

	if ((kind == NFSRDMA_NFS_MOUNT_BEGINS || kind == NFSRDMA_NFS_FSINFO) &&
	    !note->is_noted) {
		note->is_noted = true;
		note_mount(client->group, rqst->rq_task, kind);
	}
	if (queue->depends_on_check &&
	    /* Pairs with clear_queue(). */
	    smp_load_acquire(&queue->cleared_exports) !=
		    READ_ONCE(client->group->shared.exports)) {
		nfsrdma_client_kick(client);
		return NFSRDMA_AWAITS_WORKER;
	}
	return kind == NFSRDMA_NFS_NOT_IDEMPOTENT && is_in_doubt(queue, rqst) ?
		       NFSRDMA_IN_DOUBT :
		       NFSRDMA_CLEARED;
}

struct nfsrdma_ip nfsrdma_awaited_source(struct nfsrdma_client *client)
{
	struct nfsrdma_ip source = {};

	spin_lock(&client->lock);
	if (jiffies - client->awaited_at < DOUBT_MEMORY)
		source = client->awaited_source;
	spin_unlock(&client->lock);
	return source;
}
