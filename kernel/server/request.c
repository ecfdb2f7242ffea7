// SPDX-License-Identifier: GPL-2.0
/*
 * The CM runs its handlers one at a time, so a request that was built in the
 * handler would hold up the news that later ones have been withdrawn. Here the
 * handler only queues a request, and a worker answers those that are still wanted.
 */

#include <rdma/ib_cm.h>

#include "logic/admission.h"
#include "server/request.h"

/* Before the accept, every event ends the request. Always 0: the worker destroys the id. */
static int request_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nfsrdma_request *request = id->context;
	struct nfsrdma_requests *requests = request->requests;

	spin_lock(&requests->lock);
	request->is_withdrawn = true;
	if (!list_empty(&request->node))
		list_move_tail(&request->node, &requests->withdrawn);
	spin_unlock(&requests->lock);
	return 0;
}

/* Withdrawn ones go first, since a device that is being removed waits for them. */
static struct nfsrdma_request *take_next(struct nfsrdma_requests *requests)
{
	struct nfsrdma_request *request, *newest;

	spin_lock(&requests->lock);
	request = list_first_entry_or_null(&requests->withdrawn,
					   struct nfsrdma_request, node);
	if (!request && !list_empty(&requests->waiting)) {
		request = list_first_entry(&requests->waiting,
					   struct nfsrdma_request, node);
		newest = list_last_entry(&requests->waiting,
					 struct nfsrdma_request, node);
		requests->took_newest = nfsrdma_admit_newest(
			requests->took_newest,
			jiffies_to_msecs(jiffies - request->arrived),
			newest->is_patient);
		if (requests->took_newest)
			request = newest;
	}
	if (request) {
		list_del_init(&request->node);
		requests->count--;
	}
	spin_unlock(&requests->lock);
	return request;
}

static void answer_all(struct work_struct *work)
{
	struct nfsrdma_requests *requests =
		container_of(work, struct nfsrdma_requests, work);
	struct nfsrdma_request *request;

	while ((request = take_next(requests))) {
		/* Destroying the id rejects the request, and waits for request_event(). */
		if (READ_ONCE(requests->is_stopping) ||
		    !requests->answer(requests, request))
			rdma_destroy_id(request->id);
		kfree(request);
		cond_resched();
	}
}

void nfsrdma_requests_init(struct nfsrdma_requests *requests,
			   bool (*answer)(struct nfsrdma_requests *requests,
					  struct nfsrdma_request *request))
{
	requests->answer = answer;
	INIT_WORK(&requests->work, answer_all);
	spin_lock_init(&requests->lock);
	INIT_LIST_HEAD(&requests->waiting);
	INIT_LIST_HEAD(&requests->withdrawn);
}

void nfsrdma_request_reject(struct rdma_cm_id *id, enum nfsrdma_cause cause)
{
	struct nfsrdma_offer offer = { .is_nfsrdma = true,
				       .reject_cause = cause };
	u8 data[NFSRDMA_PRIVATE_DATA_SIZE];

	rdma_reject(id, data, nfsrdma_offer_encode(&offer, data),
		    IB_CM_REJ_CONSUMER_DEFINED);
}

/* Given an error, the CM rejects the request and destroys its id. */
int nfsrdma_requests_add(struct nfsrdma_requests *requests,
			 struct rdma_cm_id *id,
			 const struct rdma_conn_param *param)
{
	struct nfsrdma_request *request;
	struct nfsrdma_offer offer;

	if (READ_ONCE(requests->count) >= NFSRDMA_REQUESTS_MAX) {
		pr_warn_ratelimited(
			"%pISpc: memory-limit: rejected, since %u connection requests are waiting; the client will try again\n",
			&id->route.addr.dst_addr, NFSRDMA_REQUESTS_MAX);
		return -ENOBUFS;
	}
	request = kzalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->requests = requests;
	request->id = id;
	request->arrived = jiffies;
	request->param = *param;
	if (param->private_data) {
		memcpy(request->private_data, param->private_data,
		       param->private_data_len);
		request->param.private_data = request->private_data;
	}
	/* Every client that gives an instance id waits while probes vouch for it. */
	nfsrdma_offer_decode(&offer, param->private_data,
			     param->private_data_len);
	request->is_patient = offer.instance;
	id->context = request;
	id->event_handler = request_event;

	spin_lock(&requests->lock);
	list_add_tail(&request->node, &requests->waiting);
	requests->count++;
	spin_unlock(&requests->lock);
	queue_work(nfsrdma_wq, &requests->work);
	return 0;
}

void nfsrdma_requests_stop(struct nfsrdma_requests *requests)
{
	WRITE_ONCE(requests->is_stopping, true);
	flush_work(&requests->work);
}
