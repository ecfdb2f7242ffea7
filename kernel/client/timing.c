// SPDX-License-Identifier: GPL-2.0
/*
 * An nfsrdma server reports its parts of the latency, and the rest was spent on the
 * network. With another server, the network's part is the time that the adapter
 * takes to have a Send acknowledged, and the rest was spent in the server.
 */

#include <linux/sunrpc/clnt.h>

#include "client/call.h"
#include "client/timing.h"
#include "core/control/split.h"

/* No server can add more to a total at once, which keeps the sums from wrapping. */
#define NEWS_MAX BIT_ULL(40)

static bool has_reports(const struct nfsrdma_client_queue *queue)
{
	return queue->base.params.peer_offer.has_reports;
}

void nfsrdma_send_noted(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_send send;

	if (!has_reports(queue))
		return;
	if (!nfsrdma_send_take(&queue->base, &send, 1, NFSRDMA_HEADER_MIN, 0)) {
		atomic_set(&queue->owes_noted, true);
		return;
	}
	nfsrdma_encode_own(nfsrdma_send_header(&send), NFSRDMA_NOTED);
	nfsrdma_sendq_post(&queue->base, &send.wr, &send, NULL);
}

static void split_by_round_trip(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_conn *conn = queue->base.conn;
	u64 round_trip = ktime_to_us(READ_ONCE(queue->base.sendq.round_trip));
	u64 calls, latency, network;

	spin_lock(&queue->client->lock);
	calls = queue->unsplit_calls;
	latency = queue->unsplit_us;
	queue->unsplit_calls = 0;
	queue->unsplit_us = 0;
	spin_unlock(&queue->client->lock);

	network = min(latency, calls * round_trip);
	nfsrdma_count(conn, SPLIT_RPCS, calls);
	nfsrdma_count(conn, NETWORK_US, network);
	nfsrdma_count(conn, SERVER_US, latency - network);
	WRITE_ONCE(queue->times_next_send, true);
}

void nfsrdma_timing_tick(struct nfsrdma_client_queue *queue)
{
	if (!has_reports(queue))
		split_by_round_trip(queue);
	else if (atomic_xchg(&queue->owes_noted, false))
		nfsrdma_send_noted(queue);
}

bool nfsrdma_report_receive(struct nfsrdma_client_queue *queue,
			    const struct nfsrdma_buffer *buffer)
{
	struct nfsrdma_conn *conn = queue->base.conn;
	struct nfsrdma_report report, news;
	u64 in_server, latency;
	bool is_idle;
	int i;

	if (!has_reports(queue) ||
	    !nfsrdma_report_decode(&report, buffer->data[0], buffer->length))
		return false;

	spin_lock(&queue->client->lock);
	for (i = 0; i < NFSRDMA_REPORT_TOTALS; i++)
		news.field[i] = min_t(u64,
				      report.field[i] - queue->report.field[i],
				      NEWS_MAX);
	queue->report = report;
	is_idle = list_empty(&queue->calls);
	latency = queue->unsplit_us;
	queue->unsplit_us = 0;
	spin_unlock(&queue->client->lock);

	/* A report can pass replies that wait for the link. The next one makes up for it. */
	in_server = queue->reported_early + nfsrdma_report_us(&news);
	queue->reported_early = is_idle ? 0 :
					  in_server - min(in_server, latency);
	nfsrdma_count(conn, NETWORK_US, latency - min(in_server, latency));
	for (i = 0; i < NFSRDMA_REPORT_TOTALS; i++)
		atomic64_add(news.field[i], nfsrdma_reported(conn, i));
	return true;
}

/* A call that is resent has waited since its task began. */
void nfsrdma_timing_describe(struct nfsrdma_client_queue *queue,
			     struct nfsrdma_load *load)
{
	const u64 *report = queue->report.field;
	const struct nfsrdma_client_call *call;
	const struct rpc_task *task;

	lockdep_assert_held(&queue->client->lock);
	load->nfsd_threads = report[NFSRDMA_REPORT_THREADS];
	load->server_cpus = report[NFSRDMA_REPORT_CPUS];
	list_for_each_entry(call, &queue->calls, node) {
		if (!call->rqst)
			continue;
		task = call->rqst->rq_task;
		load->oldest.xid = call->xid;
		load->oldest.age = ktime_sub(ktime_get(),
					     call->tries > 1 ? task->tk_start :
							       call->sent_at);
		load->oldest.stage =
			report[NFSRDMA_REPORT_OLDEST_XID] == call->xid ?
				min_t(u64, report[NFSRDMA_REPORT_OLDEST_STAGE],
				      NFSRDMA_STAGE_NFSD) :
				0;
		load->oldest.stage = load->oldest.stage ?: NFSRDMA_STAGE_SENT;
		strscpy(load->oldest.operation,
			task->tk_msg.rpc_proc->p_name ?: "NULL",
			sizeof(load->oldest.operation));
		return;
	}
}
