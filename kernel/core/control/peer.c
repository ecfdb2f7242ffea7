// SPDX-License-Identifier: GPL-2.0
/* A namespace's table of peers. */

#include <linux/sunrpc/addr.h>
#include <rdma/ib_sa.h>

#include "core/control/peer.h"

void nfsrdma_peers_init(struct nfsrdma_peers *peers)
{
	peers->by_address = RB_ROOT;
	xa_init_flags(&peers->by_id, XA_FLAGS_ALLOC);
	INIT_LIST_HEAD(&peers->past);
}

static void forget_oldest(struct nfsrdma_peers *peers)
{
	struct nfsrdma_peer *peer =
		list_first_entry(&peers->past, struct nfsrdma_peer, in_past);

	list_del(&peer->in_past);
	peers->past_count--;
	rb_erase(&peer->by_address, &peers->by_address);
	xa_erase(&peers->by_id, peer->id);
	kfree_sensitive(peer);
}

void nfsrdma_peers_destroy(struct nfsrdma_peers *peers)
{
	while (peers->past_count)
		forget_oldest(peers);
	WARN_ON_ONCE(!xa_empty(&peers->by_id));
	xa_destroy(&peers->by_id);
}

/*
 * The address in a request is only the client's claim, and with AF_IB any user can
 * write it. On RoCE v2 the GID is the address that the packets really come from.
 */
static bool is_forged(const struct rdma_cm_id *id)
{
	const struct sa_path_rec *path = id->route.path_rec;
	union ib_gid claimed;

	return path && path->rec_type == SA_PATH_REC_TYPE_ROCE_V2 &&
	       (rdma_ip2gid((struct sockaddr *)&id->route.addr.dst_addr,
			    &claimed) ||
		memcmp(&claimed, &path->dgid, sizeof(claimed)));
}

/**
 * nfsrdma_peer_is_allowed - check a connection request against the rules
 * @net: the listener's network namespace
 * @id: the request's cm_id
 *
 * A refusal is published and logged. The caller rejects the request.
 *
 * Context: May sleep. Takes the namespace's lock and the history's mutex.
 * Return: false if the client's address has allow=no, or is not its own.
 */
bool nfsrdma_peer_is_allowed(struct net *net, const struct rdma_cm_id *id)
{
	struct nfsrdma_net *state = nfsrdma_net(net);
	struct nfsrdma_event event = {
		.type = NFSRDMA_EVENT_CONNECT_FAILED,
		.role = NFSRDMA_ROLE_SERVER,
	};
	bool is_allowed;

	nfsrdma_address_set(&event.peer, &id->route.addr.dst_addr);
	mutex_lock(&state->lock);
	is_allowed = nfsrdma_policy_allows(state->policy, &event.peer);
	mutex_unlock(&state->lock);
	if (is_forged(id))
		nfsrdma_error_set(
			&event.error, NFSRDMA_CAUSE_NOT_ALLOWED,
			"refused, since %pI6c sent this request in the name of another address",
			&id->route.path_rec->dgid);
	else if (!is_allowed)
		nfsrdma_error_set(&event.error, NFSRDMA_CAUSE_NOT_ALLOWED,
				  "refused, since this address has allow=no");
	else
		return true;

	nfsrdma_address_set(&event.local, &id->route.addr.src_addr);
	strscpy(event.device, dev_name(&id->device->dev), sizeof(event.device));
	nfsrdma_event_publish(net, &event);
	return false;
}
EXPORT_SYMBOL_GPL(nfsrdma_peer_is_allowed);

static struct nfsrdma_peer *peer_of(const struct rb_node *node)
{
	return rb_entry(node, struct nfsrdma_peer, by_address);
}

static int compare(const void *key, const struct rb_node *node)
{
	const u8 *left, *right;
	int length = nfsrdma_address_bytes(key, &left);
	int other = nfsrdma_address_bytes(&peer_of(node)->address, &right);

	return length == other ? memcmp(left, right, length) : length - other;
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare(&peer_of(node)->address, other) < 0;
}

/**
 * nfsrdma_peer_find - look a client address up
 * @state: the namespace's
 * @address: its port does not matter
 *
 * Context: The caller holds the namespace's lock, and the peer lasts as long.
 * Return: The peer, or NULL.
 */
struct nfsrdma_peer *nfsrdma_peer_find(struct nfsrdma_net *state,
				       const union nfsrdma_address *address)
{
	struct rb_node *node;

	lockdep_assert_held(&state->lock);
	node = rb_find(address, &state->peers.by_address, compare);
	return node ? peer_of(node) : NULL;
}
EXPORT_SYMBOL_GPL(nfsrdma_peer_find);

/* It starts among the past peers. */
static struct nfsrdma_peer *create(struct nfsrdma_peers *peers,
				   const union nfsrdma_address *address)
{
	struct nfsrdma_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL);

	if (!peer)
		return NULL;
	if (xa_alloc(&peers->by_id, &peer->id, peer, xa_limit_31b,
		     GFP_KERNEL)) {
		kfree(peer);
		return NULL;
	}
	peer->address = *address;
	rpc_set_port(&peer->address.sa, 0);
	INIT_LIST_HEAD(&peer->conns);
	nfsrdma_share_peer_init(&peer->share);
	rb_add(&peer->by_address, &peers->by_address, is_before);
	list_add_tail(&peer->in_past, &peers->past);
	peers->past_count++;
	return peer;
}

/**
 * nfsrdma_peer_add_conn - make a server connection part of its client's peer
 * @conn: registered; its peer is set, and lasts until @conn is removed
 *
 * Context: May sleep (GFP_KERNEL). The caller holds the namespace's lock.
 * Return: 0 or -ENOMEM.
 */
int nfsrdma_peer_add_conn(struct nfsrdma_conn *conn)
{
	struct nfsrdma_peers *peers = &conn->state->peers;
	struct nfsrdma_peer *peer =
		nfsrdma_peer_find(conn->state, &conn->target) ?:
			create(peers, &conn->target);

	if (!peer)
		return -ENOMEM;
	if (!peer->conn_count) {
		list_del(&peer->in_past);
		peers->past_count--;
	}
	WRITE_ONCE(peer->conn_count, peer->conn_count + 1);
	list_add_tail(&conn->in_peer, &peer->conns);
	conn->peer = peer;
	return 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_peer_add_conn);

/**
 * nfsrdma_peer_remove_conn - leave a connection's counters to its peer
 * @conn: has a peer, which may be freed once the namespace's lock is dropped
 *
 * Context: The caller holds the namespace's lock.
 */
void nfsrdma_peer_remove_conn(struct nfsrdma_conn *conn)
{
	struct nfsrdma_peers *peers = &conn->state->peers;
	struct nfsrdma_peer *peer = conn->peer;

	lockdep_assert_held(&conn->state->lock);
	nfsrdma_conn_add_counters(conn, peer->closed_totals);
	list_del(&conn->in_peer);
	conn->peer = NULL;
	WRITE_ONCE(peer->conn_count, peer->conn_count - 1);
	if (peer->conn_count)
		return;
	list_add_tail(&peer->in_past, &peers->past);
	if (++peers->past_count > NFSRDMA_MAX_PAST_PEERS)
		forget_oldest(peers);
}
EXPORT_SYMBOL_GPL(nfsrdma_peer_remove_conn);
