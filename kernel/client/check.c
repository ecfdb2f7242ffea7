// SPDX-License-Identifier: GPL-2.0
/*
 * A check has one call in flight, and no other sender on its queue. The worker
 * sends the first, and the completion of each reply the next. The state belongs
 * to whoever is to send, and is handed on through is_awaited and is_due.
 */

#include <linux/random.h>

#include "client/check.h"

struct nfsrdma_client_check {
	struct nfsrdma_check state;
	u32 exports; /* the group's count, when they were copied */
	bool is_awaited; /* a reply */
	atomic_t is_due; /* a call, for which the send queue had no room */
	bool is_done;
	u8 call[NFSRDMA_CHECK_CALL_MAX];
};

static bool try_to_send(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_client_check *check = queue->check;
	u32 length = nfsrdma_check_call(&check->state, check->call);
	struct nfsrdma_send send;
	void *message;

	if (!nfsrdma_send_take(&queue->base, &send, 1,
			       NFSRDMA_HEADER_MIN + length, 0))
		return false;
	message = nfsrdma_send_header(&send);
	nfsrdma_encode_plain(message, check->state.xid, 1);
	memcpy(message + NFSRDMA_HEADER_MIN, check->call, length);
	/* Pairs with nfsrdma_check_receive(). */
	smp_store_release(&check->is_awaited, true);
	nfsrdma_sendq_post(&queue->base, &send.wr, &send, NULL);
	return true;
}

/* The first call finds the send queue empty, so only completions come to wait. */
static void send_next(struct nfsrdma_client_queue *queue)
{
	if (!try_to_send(queue))
		atomic_set(&queue->check->is_due, true);
}

void nfsrdma_check_slots_freed(struct nfsrdma_client_queue *queue)
{
	/* Pairs with nfsrdma_check_start(). */
	struct nfsrdma_client_check *check = smp_load_acquire(&queue->check);

	if (unlikely(check) && atomic_xchg(&check->is_due, false))
		send_next(queue);
}

void nfsrdma_check_start(struct nfsrdma_client_queue *attempt)
{
	struct nfsrdma_client_check *check = kzalloc(sizeof(*check), GFP_NOIO);

	if (!check) {
		nfsrdma_queue_fail_errno(&attempt->base, "check a path",
					 -ENOMEM);
		return;
	}
	check->exports = nfsrdma_group_copy_exports(attempt->client->group,
						    &check->state.exports);
	nfsrdma_check_begin(&check->state, get_random_u64());
	/* Pairs with the completions' loads. */
	smp_store_release(&attempt->check, check);
	send_next(attempt);
}

bool nfsrdma_check_receive(struct nfsrdma_client_queue *queue,
			   struct nfsrdma_buffer *buffer,
			   const struct nfsrdma_header *header)
{
	/* Pairs with nfsrdma_check_start(). */
	struct nfsrdma_client_check *check = smp_load_acquire(&queue->check);
	u32 length = min_t(u32, buffer->length, NFSRDMA_HEADER_MAX);

	/* Pairs with try_to_send(). */
	if (!check || !smp_load_acquire(&check->is_awaited) ||
	    header->xid != check->state.xid)
		return false;
	check->is_awaited = false;
	nfsrdma_check_reply(
		&check->state, buffer->data[0] + header->size,
		header->proc == NFSRDMA_MSG ? length - header->size : 0);
	nfsrdma_buffer_post(&queue->base, buffer);

	if (check->state.step == NFSRDMA_CHECK_FAILED) {
		nfsrdma_queue_fail(
			&queue->base, NFSRDMA_CAUSE_RPC_TIMEOUT,
			"the server was too busy for the check of this path, or its answer was malformed; it will be asked again");
	} else if (check->state.step == NFSRDMA_CHECK_DONE) {
		/* Pairs with nfsrdma_check_collect(). */
		smp_store_release(&check->is_done, true);
		nfsrdma_client_kick(queue->client);
	} else {
		send_next(queue);
	}
	return true;
}

bool nfsrdma_check_collect(struct nfsrdma_client_queue *attempt,
			   struct nfsrdma_machine_event *event)
{
	/* Pairs with nfsrdma_check_receive(). */
	if (!attempt->check || !smp_load_acquire(&attempt->check->is_done))
		return false;
	event->type = NFSRDMA_ON_CHECKED;
	event->answers = attempt->check->state.answers;
	event->exports = attempt->check->exports;
	return true;
}
