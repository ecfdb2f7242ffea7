// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that a client resends while nfsd is still running the original.
 *
 * nfsd would drop such a duplicate, which then holds a credit for good; or run
 * it again on another thread; or, on NFSv4.1, make the client wait 15 s. So it
 * is held here until the original finishes, and nfsd's reply cache answers it.
 * It takes no thread and no sink pages meanwhile.
 *
 * A call is a duplicate if it has the XID and the client address of one that is
 * running. Two unrelated calls that agree in those by chance merely run in turn.
 */

#include <linux/hash.h>
#include <linux/sunrpc/addr.h>

#include "server/duplicate.h"

#define BUCKET_BITS 10

/* The lock also guards the duplicates of each call, and is taken before a server's. */
struct bucket {
	spinlock_t lock;
	struct hlist_head running;
};

static struct bucket buckets[BIT(BUCKET_BITS)];

void nfsrdma_duplicates_init(void)
{
	struct bucket *bucket;

	for (bucket = buckets; bucket < buckets + ARRAY_SIZE(buckets); bucket++)
		spin_lock_init(&bucket->lock);
}

static struct bucket *bucket_of(const struct nfsrdma_server_call *call)
{
	return &buckets[hash_32(call->header.xid, BUCKET_BITS)];
}

/* nfsd holds the transport of a running call, so its server is still there. */
static struct nfsrdma_server_call *
find_original(struct bucket *bucket, const struct nfsrdma_server_call *call)
{
	const struct nfsrdma_server_conn *sconn = call->sconn;
	struct nfsrdma_server_call *original;

	lockdep_assert_held(&bucket->lock);
	hlist_for_each_entry(original, &bucket->running, by_xid)
		if (original->header.xid == call->header.xid &&
		    net_eq(original->sconn->conn.net, sconn->conn.net) &&
		    rpc_cmp_addr(&original->sconn->conn.target.sa,
				 &sconn->conn.target.sa))
			return original;
	return NULL;
}

bool nfsrdma_duplicate_hold(struct nfsrdma_server_call *call)
{
	struct bucket *bucket = bucket_of(call);
	struct nfsrdma_server_call *original;

	/* One that is missed here is found by nfsrdma_original_begin(). */
	if (likely(hlist_empty(&bucket->running)))
		return false;
	spin_lock(&bucket->lock);
	original = find_original(bucket, call);
	if (original) {
		list_add_tail(&call->node, &original->duplicates);
		call->is_held = true;
	}
	spin_unlock(&bucket->lock);
	return original;
}

bool nfsrdma_original_begin(struct nfsrdma_server_call *call)
{
	struct bucket *bucket = bucket_of(call);
	bool is_first;

	INIT_LIST_HEAD(&call->duplicates);
	spin_lock(&bucket->lock);
	is_first = !find_original(bucket, call);
	if (likely(is_first))
		hlist_add_head(&call->by_xid, &bucket->running);
	spin_unlock(&bucket->lock);
	return is_first;
}

/* A duplicate's server cannot finish closing while the bucket is locked. */
void nfsrdma_original_end(struct nfsrdma_server_call *call)
{
	struct bucket *bucket = bucket_of(call);
	struct nfsrdma_server_call *duplicate, *next;

	spin_lock(&bucket->lock);
	hlist_del(&call->by_xid);
	list_for_each_entry_safe(duplicate, next, &call->duplicates, node) {
		struct nfsrdma_server_conn *sconn = duplicate->sconn;

		duplicate->is_held = false;
		duplicate->waits.held =
			ktime_sub(ktime_get(), duplicate->arrived);
		spin_lock(&sconn->lock);
		list_move_tail(&duplicate->node, &sconn->released);
		spin_unlock(&sconn->lock);
		queue_work(nfsrdma_wq, &sconn->release_work);
	}
	spin_unlock(&bucket->lock);
}

void nfsrdma_duplicates_withdraw(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_server_call *call;

	list_for_each_entry(call, &sconn->queue.buffers.all, buffer.node) {
		struct bucket *bucket = bucket_of(call);

		spin_lock(&bucket->lock);
		if (call->is_held)
			list_del(&call->node);
		call->is_held = false;
		spin_unlock(&bucket->lock);
	}
	cancel_work_sync(&sconn->release_work);
}
