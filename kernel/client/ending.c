// SPDX-License-Identifier: GPL-2.0
/* What a closed channel says of its calls: whether one of them kills connections. */

#include "client/call.h"

/* Whether the server's end hung up or refused the message, as opposed to the path failing. */
static bool was_rebuffed(const struct nfsrdma_error *error)
{
	return error->cause == NFSRDMA_CAUSE_PEER_CLOSED ||
	       (error->work == NFSRDMA_WORK_SEND &&
		(error->wc_status == IB_WC_REM_OP_ERR ||
		 error->wc_status == IB_WC_REM_INV_REQ_ERR));
}

static void blame_first_call(struct nfsrdma_error *error)
{
	error->cause = NFSRDMA_CAUSE_DIES_ON_FIRST_RPC;
	if (!error->work)
		strscpy(error->detail,
			"the server closed the connection on the first call",
			sizeof(error->detail));
	strlcat(error->detail, "; is that nfsd, and what does its log say?",
		sizeof(error->detail));
}

/* A channel that answered nothing, or had to carry a call again, is a strike. */
void nfsrdma_ending_judge(struct nfsrdma_client *client,
			  struct nfsrdma_channel *channel)
{
	struct nfsrdma_error *error = &channel->link.error;
	const struct nfsrdma_call *call, *suspect = NULL;
	bool barren = !channel->has_replied &&
		      (channel->has_sent ||
		       time_before(jiffies, channel->started + HZ));

	list_for_each_entry(call, &channel->calls, node)
		if (!suspect || call->tries > suspect->tries)
			suspect = call;
	if (suspect) {
		error->has_xid = true;
		error->xid = suspect->xid;
	}

	if (barren && suspect && was_rebuffed(error) &&
	    (client->strikes || !client->ever_replied))
		blame_first_call(error);
	client->ever_replied |= channel->has_replied;
	if (error->cause != NFSRDMA_CAUSE_ADMIN &&
	    (barren || (suspect && suspect->tries > 1)))
		client->strikes++;
	else
		client->strikes = 0;
	client->conn.is_repeating = client->strikes > 1;
}

/*
 * A server that ignores our receive size kills each connection with the same
 * reply. And a mount would rather fail than wait for a server that never answers.
 */
void nfsrdma_ending_fail_calls(struct nfsrdma_client *client,
			       struct nfsrdma_channel *channel)
{
	enum nfsrdma_cause cause = channel->link.error.cause;
	const struct nfsrdma_call *call;

	list_for_each_entry(call, &channel->calls, node) {
		if (cause == NFSRDMA_CAUSE_MESSAGE_TOO_LONG &&
		    call->reply_form == NFSRDMA_REPLY_UNBOUNDED) {
			nfsrdma_count(&client->conn, OVERSIZE_CALLS, 1);
			nfsrdma_xprt_fail(&client->xprt, call->xid, -EIO);
		} else if (cause == NFSRDMA_CAUSE_DIES_ON_FIRST_RPC &&
			   client->strikes > 1 && call->connects_softly) {
			nfsrdma_xprt_fail(&client->xprt, call->xid,
					  -ECONNRESET);
		}
	}
}
