// SPDX-License-Identifier: GPL-2.0
/* The registry of connections and listeners, and what is recorded of them. */

#include <linux/sunrpc/addr.h>
#include <nfsrdma/values.h>

#include "core/control/conn.h"

static void resolve(const struct nfsrdma_conn *conn,
		    const struct nfsrdma_policy *policy,
		    struct nfsrdma_settings *settings,
		    struct nfsrdma_lists *lists)
{
	bool is_rail = conn->rail.sa.sa_family;

	nfsrdma_policy_resolve(policy, conn->role,
			       is_rail ? &conn->rail : &conn->target, settings,
			       lists);
	if (is_rail)
		nfsrdma_policy_resolve_peer(policy, &conn->target, settings,
					    lists);
}

/*
 * Give @conn the settings of the policy in force. The namespace's lock keeps
 * this from overwriting those of a newer policy.
 */
static void follow_policy(struct nfsrdma_conn *conn)
{
	struct nfsrdma_settings settings;
	struct nfsrdma_lists lists;

	lockdep_assert_held(&conn->state->lock);
	resolve(conn, conn->state->policy, &settings, &lists);
	spin_lock(&conn->lock);
	conn->settings = settings;
	nfsrdma_lists_assign(&conn->lists, &lists);
	spin_unlock(&conn->lock);
}

/**
 * nfsrdma_conn_register - give a connection its id and settings, and list it
 * @conn: zeroed; the caller keeps it allocated until nfsrdma_conn_unregister()
 * @net: its network namespace, to which the caller holds a reference
 * @role: client or server
 * @target: the peer's sockaddr, which selects the policy's rules; copied
 * @ops: may be called as soon as @conn is listed, even before this returns
 *
 * Context: May sleep (GFP_KERNEL). Takes the namespace's lock and @conn->lock.
 * Return: 0, or -ENOMEM or -EBUSY (no free id), and then @conn is not listed.
 */
int nfsrdma_conn_register(struct nfsrdma_conn *conn, struct net *net,
			  enum nfsrdma_role role, const void *target,
			  const struct nfsrdma_conn_ops *ops)
{
	struct nfsrdma_net *state = nfsrdma_net(net);
	int err;

	conn->ops = ops;
	conn->net = net;
	conn->state = state;
	conn->role = role;
	nfsrdma_address_set(&conn->target, target);
	conn->params.peer = conn->target;
	conn->phase = role == NFSRDMA_ROLE_SERVER ? NFSRDMA_STATE_CONNECTING :
						    NFSRDMA_STATE_CLOSED;
	conn->phase_since = jiffies;
	spin_lock_init(&conn->lock);

	mutex_lock(&state->lock);
	follow_policy(conn);
	err = xa_alloc_cyclic(&state->conns, &conn->id, conn, xa_limit_31b,
			      &state->next_conn_id, GFP_KERNEL);
	mutex_unlock(&state->lock);
	if (err < 0)
		nfsrdma_lists_assign(&conn->lists, NULL);
	return min(err, 0);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_register);

/**
 * nfsrdma_conn_unregister - hide a connection from netlink and the policy
 * @conn: a registered connection
 *
 * On return none of @conn->ops is running or will run. The caller may still
 * record events for @conn, and frees it.
 *
 * Context: May sleep. Takes the namespace's lock.
 */
void nfsrdma_conn_unregister(struct nfsrdma_conn *conn)
{
	mutex_lock(&conn->state->lock);
	xa_erase(&conn->state->conns, conn->id);
	spin_lock(&conn->lock);
	nfsrdma_lists_assign(&conn->lists, NULL);
	spin_unlock(&conn->lock);
	mutex_unlock(&conn->state->lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_unregister);

/**
 * nfsrdma_conn_retarget - change a connection's peer, and so its settings
 * @conn: a client's connection
 * @target: the new peer's sockaddr; copied
 *
 * Context: Process context. Tries the namespace's lock, and takes @conn->lock.
 * Return: false, with nothing changed, if the namespace's lock is held.
 */
bool nfsrdma_conn_retarget(struct nfsrdma_conn *conn, const void *target)
{
	if (!mutex_trylock(&conn->state->lock))
		return false;
	nfsrdma_address_set(&conn->target, target);
	if (xa_load(&conn->state->conns, conn->id) == conn)
		follow_policy(conn);
	mutex_unlock(&conn->state->lock);
	return true;
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_retarget);

/**
 * nfsrdma_conn_identify - take a server's connection for a rail of another address
 * @conn: has no peer yet
 * @client: the address that it is to count as
 *
 * Context: The caller holds the namespace's lock. Takes @conn->lock.
 */
void nfsrdma_conn_identify(struct nfsrdma_conn *conn,
			   const union nfsrdma_address *client)
{
	conn->rail = conn->target;
	conn->target = *client;
	rpc_set_port(&conn->target.sa, rpc_get_port(&conn->rail.sa));
	follow_policy(conn);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_identify);

/**
 * nfsrdma_listening_register - add a listener to those that netlink lists
 * @listening: the caller keeps it allocated until it is unregistered
 * @net: the listener's network namespace
 * @local: the sockaddr that it listens on; copied
 *
 * Context: May sleep. Takes the namespace's lock.
 */
void nfsrdma_listening_register(struct nfsrdma_listening *listening,
				struct net *net, const void *local)
{
	struct nfsrdma_net *state = nfsrdma_net(net);

	nfsrdma_address_set(&listening->local, local);
	mutex_lock(&state->lock);
	list_add_tail(&listening->node, &state->listeners);
	atomic_inc(&state->ports.epoch);
	mutex_unlock(&state->lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_listening_register);

/**
 * nfsrdma_listening_unregister - remove a listener from netlink's list
 * @listening: registered, or with an empty node; the caller may then free it
 * @net: the listener's network namespace
 *
 * Context: May sleep. Takes the namespace's lock.
 */
void nfsrdma_listening_unregister(struct nfsrdma_listening *listening,
				  struct net *net)
{
	struct nfsrdma_net *state = nfsrdma_net(net);

	/* No new epoch: clients keep the address, to find nfsd by when it restarts. */
	mutex_lock(&state->lock);
	list_del(&listening->node);
	mutex_unlock(&state->lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_listening_unregister);

/**
 * nfsrdma_conn_get_settings - copy the settings that the policy now gives
 * @conn: the connection
 * @settings: filled in
 * @lists: if not NULL, made to refer to the lists that go with @settings
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 * Return: The epoch of the copy, to keep for nfsrdma_conn_outdates().
 */
u32 nfsrdma_conn_get_settings(struct nfsrdma_conn *conn,
			      struct nfsrdma_settings *settings,
			      struct nfsrdma_lists *lists)
{
	u32 epoch;

	spin_lock(&conn->lock);
	*settings = conn->settings;
	if (lists)
		nfsrdma_lists_assign(lists, &conn->lists);
	epoch = conn->epoch;
	spin_unlock(&conn->lock);
	return epoch;
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_get_settings);

/**
 * nfsrdma_conn_set_error - set the last error that a connection shows
 * @conn: the connection
 * @error: copied; it is neither logged nor published as an event
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 */
void nfsrdma_conn_set_error(struct nfsrdma_conn *conn,
			    const struct nfsrdma_error *error)
{
	spin_lock(&conn->lock);
	conn->last_error = *error;
	spin_unlock(&conn->lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_set_error);

/**
 * nfsrdma_conn_set_phase - set the state that a connection shows
 * @conn: the connection
 * @phase: the state; if it is a change, the time in that state starts at 0
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 */
void nfsrdma_conn_set_phase(struct nfsrdma_conn *conn, enum nfsrdma_state phase)
{
	spin_lock(&conn->lock);
	if (conn->phase != phase)
		conn->phase_since = jiffies;
	conn->phase = phase;
	spin_unlock(&conn->lock);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_set_phase);

static void event_init(struct nfsrdma_event *event,
		       enum nfsrdma_event_type type,
		       const struct nfsrdma_conn *conn,
		       const struct nfsrdma_queue_params *params)
{
	memset(event, 0, sizeof(*event));
	event->type = type;
	event->conn_id = conn->id;
	event->role = conn->role;
	event->local = params->local;
	event->peer = params->peer;
	memcpy(event->device, params->device, sizeof(event->device));
}

/**
 * nfsrdma_conn_opened - record that a queue has begun to carry RPCs
 * @conn: the queue's connection, which now shows as connected
 * @params: the queue's parameters; copied
 *
 * Publishes an event, and logs it unless @conn->is_repeating is set.
 *
 * Context: May sleep, but starts no I/O. Takes @conn->lock and the history's
 * mutex.
 */
void nfsrdma_conn_opened(struct nfsrdma_conn *conn,
			 const struct nfsrdma_queue_params *params)
{
	const struct nfsrdma_negotiated *negotiated = &params->negotiated;
	struct nfsrdma_event event;

	spin_lock(&conn->lock);
	conn->params = *params;
	/* Show why the last connection ended, not why attempts failed meanwhile. */
	if (conn->last_ending.cause) {
		conn->last_error = conn->last_ending;
		nfsrdma_count(conn, RECONNECTS, 1);
	}
	spin_unlock(&conn->lock);
	nfsrdma_conn_set_phase(conn, NFSRDMA_STATE_CONNECTED);

	event_init(&event, NFSRDMA_EVENT_CONNECTED, conn, params);
	event.is_quiet = conn->is_repeating;
	nfsrdma_event_publish(conn->net, &event);
	nfsrdma_event_log(
		conn->net, &event, "connected",
		"%s %u, memreg %s, credits %u, inline %u/%u, payload %u, ird %u, ord %u, remote invalidation %s",
		conn->role == NFSRDMA_ROLE_SERVER ? "server" : "client",
		conn->id, nfsrdma_memreg_name(params->sizing.memreg),
		params->sizing.credits, negotiated->inline_send,
		negotiated->inline_recv, negotiated->max_payload,
		negotiated->ird, negotiated->ord,
		negotiated->remote_invalidation ? "on" : "off");

	if (params->sizing.memreg == NFSRDMA_MEMREG_PHYSICAL) {
		event.error.cause = NFSRDMA_CAUSE_UNSAFE_MEMREG;
		nfsrdma_event_log(
			conn->net, &event,
			nfsrdma_cause_name(event.error.cause),
			"the server can read and write all of this machine's memory; use memreg=auto");
	}
}

/**
 * nfsrdma_conn_ended - record that an open queue has closed
 * @conn: the queue's connection, which now shows as closed
 * @params: the queue's parameters
 * @error: why it closed; copied
 *
 * Counts the cause and publishes an event. Logs it too, unless
 * @conn->is_repeating is set and the last queue closed with the same cause.
 *
 * Context: May sleep, but starts no I/O. Takes @conn->lock and the history's
 * mutex.
 */
void nfsrdma_conn_ended(struct nfsrdma_conn *conn,
			const struct nfsrdma_queue_params *params,
			const struct nfsrdma_error *error)
{
	struct nfsrdma_event event;

	event_init(&event, NFSRDMA_EVENT_CLOSED, conn, params);
	event.error = *error;

	spin_lock(&conn->lock);
	event.is_quiet = conn->is_repeating &&
			 conn->last_ending.cause == error->cause;
	conn->last_error = *error;
	conn->last_ending = *error;
	conn->endings[error->cause]++;
	spin_unlock(&conn->lock);
	nfsrdma_conn_set_phase(conn, NFSRDMA_STATE_CLOSED);
	nfsrdma_event_publish(conn->net, &event);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_ended);

/**
 * nfsrdma_conn_not_opened - record a failed or overdue attempt to connect
 * @conn: the attempt's connection, whose state does not change
 * @params: the attempt's parameters
 * @error: copied; becomes the last error unless @conn is connected
 *
 * Publishes an event, and logs it unless it repeats a recent failure. A client
 * also reports this way that it had to fall back on earlier settings.
 *
 * Context: May sleep, but starts no I/O. Takes @conn->lock and the history's
 * mutex.
 */
void nfsrdma_conn_not_opened(struct nfsrdma_conn *conn,
			     const struct nfsrdma_queue_params *params,
			     const struct nfsrdma_error *error)
{
	struct nfsrdma_event event;

	/* A failed try at another path is no fault of a connection that is up. */
	spin_lock(&conn->lock);
	if (conn->phase != NFSRDMA_STATE_CONNECTED)
		conn->last_error = *error;
	spin_unlock(&conn->lock);

	event_init(&event, NFSRDMA_EVENT_CONNECT_FAILED, conn, params);
	if (conn->role == NFSRDMA_ROLE_SERVER)
		event.conn_id = 0;
	event.error = *error;
	nfsrdma_event_publish(conn->net, &event);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_not_opened);

/**
 * nfsrdma_conn_complain - record a fault that costs only one RPC
 * @conn: the connection, which stays up
 * @cause: what went wrong
 * @xid: the RPC's XID, in host byte order
 * @format: printf format of the description
 * @...: arguments for @format
 *
 * The fault becomes the last error. It is logged unless the previous error had
 * the same cause and is at most 5 s old. No event is published.
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 */
void nfsrdma_conn_complain(struct nfsrdma_conn *conn, enum nfsrdma_cause cause,
			   u32 xid, const char *format, ...)
{
	struct nfsrdma_event event;
	struct nfsrdma_error error;
	va_list args;
	bool is_news;

	va_start(args, format);
	nfsrdma_error_vset(&error, cause, format, args);
	va_end(args);
	error.has_xid = true;
	error.xid = xid;

	spin_lock(&conn->lock);
	event_init(&event, NFSRDMA_EVENT_CLOSED, conn, &conn->params);
	/* One peer's repeated faults must not use up the log's rate limit. */
	is_news = conn->last_error.cause != cause ||
		  error.time - conn->last_error.time > 5 * NSEC_PER_SEC;
	conn->last_error = error;
	spin_unlock(&conn->lock);

	event.error.cause = cause;
	if (is_news)
		nfsrdma_event_log(conn->net, &event, nfsrdma_cause_name(cause),
				  "%s (XID 0x%08x)", error.detail, xid);
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_complain);

/* The keys in @wanted that a queue made with @taken needs a reconnect for. */
static u32 beyond_reach(const struct nfsrdma_settings *wanted,
			const struct nfsrdma_settings *taken)
{
	u32 mask = nfsrdma_settings_differ(wanted, taken);
	unsigned int key;

	for (key = 1; key < NFSRDMA_KEY_COUNT; key++)
		if (nfsrdma_key_info(key)->flags & NFSRDMA_KEYF_LIVE)
			mask &= ~BIT(key);
	if (wanted->value[NFSRDMA_KEY_CREDITS] >
	    taken->value[NFSRDMA_KEY_CREDITS])
		mask |= BIT(NFSRDMA_KEY_CREDITS);
	return mask;
}

u32 nfsrdma_conn_pending(struct nfsrdma_conn *conn,
			 const struct nfsrdma_settings *settings)
{
	const struct nfsrdma_queue_params *params = &conn->params;
	u32 mask;

	lockdep_assert_held(&conn->lock);
	if (conn->phase != NFSRDMA_STATE_CONNECTED)
		return 0;

	mask = beyond_reach(settings, &params->settings);
	/* A queue that got fewer credits than it asked for would get no more. */
	if (params->sizing.credits !=
	    params->settings.value[NFSRDMA_KEY_CREDITS])
		mask &= ~BIT(NFSRDMA_KEY_CREDITS);
	return mask;
}

/**
 * nfsrdma_conn_outdates - check whether a queue's settings are out of date
 * @conn: the queue's connection
 * @params: the queue's parameters, with the settings and epoch that it took
 * @any_change: count every change of policy, even if no "tune --now" followed
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 * Return: true if a "tune --now" has come since the queue took its settings (or
 * @any_change is set), and the present settings need a new queue.
 */
bool nfsrdma_conn_outdates(struct nfsrdma_conn *conn,
			   const struct nfsrdma_queue_params *params,
			   bool any_change)
{
	bool outdated;

	spin_lock(&conn->lock);
	outdated = (any_change || params->epoch != conn->epoch) &&
		   beyond_reach(&conn->settings, &params->settings);
	spin_unlock(&conn->lock);
	return outdated;
}
EXPORT_SYMBOL_GPL(nfsrdma_conn_outdates);

/* Why a mount could not go on after a change of the keys in @changed. */
static const char *too_small(const struct nfsrdma_conn *conn, u32 changed)
{
	if (conn->role == NFSRDMA_ROLE_SERVER)
		return "a mount relies on this server's inline size, since its client has no other way to move data; keep inline for that peer, or unmount it first";
	if (changed & BIT(NFSRDMA_KEY_MEMREG))
		return "a mount relies on an I/O size or an adapter that this memreg cannot serve; use memreg=auto, or unmount it first";
	if (changed & BIT(NFSRDMA_KEY_MR_PAGES))
		return "a mount relies on an I/O size that this mr-pages cannot carry; use mr-pages=auto, or unmount it first";
	return "a mount relies on an I/O size or an adapter that these settings cannot serve; keep the inline size that status shows, or unmount it first";
}

/*
 * Why @policy would strand the mounts of @conn, or NULL. A client that is idle
 * and closed still has mounts that rely on it.
 */
static const char *objection(struct nfsrdma_conn *conn,
			     const struct nfsrdma_policy *policy)
{
	struct nfsrdma_settings settings;
	struct nfsrdma_sizing sizing;
	struct nfsrdma_requested requested;
	struct nfsrdma_lists lists;
	const char *why = NULL;
	u32 changed = 0;

	resolve(conn, policy, &settings, &lists);
	nfsrdma_settings_request(&settings, conn->role, &requested);

	spin_lock(&conn->lock);
	if (conn->params.sizing.credits)
		changed = nfsrdma_settings_differ(&settings,
						  &conn->params.settings);
	if (changed &&
	    (nfsrdma_size(&sizing, &conn->params.adapter, &requested) ||
	     !conn->ops->can_carry(conn, &conn->params, &sizing)))
		why = too_small(conn, changed);
	spin_unlock(&conn->lock);

	if (changed && conn->ops->has_path &&
	    !conn->ops->has_path(conn, &lists))
		return "local-addrs names no address that this machine has, so a mount could not connect";
	return why;
}

/*
 * Reconnect @conn if its open queue cannot apply the new settings. Attempts
 * that are under way find out from nfsrdma_conn_outdates().
 */
static void enforce(struct nfsrdma_conn *conn)
{
	u32 pending;

	spin_lock(&conn->lock);
	conn->epoch++;
	pending = nfsrdma_conn_pending(conn, &conn->settings);
	spin_unlock(&conn->lock);
	if (pending)
		conn->ops->reconnect(conn);
}

const char *nfsrdma_conns_apply(struct net *net, struct nfsrdma_policy *policy,
				bool now)
{
	struct nfsrdma_net *state = nfsrdma_net(net);
	struct nfsrdma_conn *conn;
	unsigned long id;

	lockdep_assert_held(&state->lock);
	xa_for_each(&state->conns, id, conn) {
		/*
		 * Without @now, a client whose next connect fails falls back on
		 * its earlier settings. A server has no such fallback.
		 */
		const char *why = now || conn->role == NFSRDMA_ROLE_SERVER ?
					  objection(conn, policy) :
					  NULL;

		if (why)
			return why;
		cond_resched();
	}

	policy->generation = state->policy ? state->policy->generation + 1 : 1;
	nfsrdma_policy_free(state->policy);
	state->policy = policy;
	atomic_inc(&state->ports.epoch);
	WRITE_ONCE(state->server_memory_limit,
		   nfsrdma_policy_memory_limit(policy));

	xa_for_each(&state->conns, id, conn) {
		follow_policy(conn);
		if (now)
			enforce(conn);
		conn->ops->retuned(conn);
		cond_resched();
	}
	return NULL;
}
