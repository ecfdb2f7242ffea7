/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A connection as the administrator sees it. It is part of its transport and
 * lasts as long. A client's connection gets a new queue at each reconnect; a
 * server's has only one.
 */
#ifndef NFSRDMA_CORE_CONN_H
#define NFSRDMA_CORE_CONN_H

#include "core/core.h"
#include "core/control/policy.h"

struct nfsrdma_conn;
struct nfsrdma_peer;

/* One queue's addresses, and its requested, offered and negotiated parameters. */
struct nfsrdma_queue_params {
	union nfsrdma_address local;
	union nfsrdma_address peer;
	char device[IB_DEVICE_NAME_MAX];
	struct nfsrdma_settings settings;
	u32 epoch; /* the connection's, when the settings were taken */
	struct nfsrdma_adapter adapter;
	struct nfsrdma_sizing sizing;
	struct nfsrdma_offer peer_offer;
	struct nfsrdma_negotiated negotiated;
	bool has_pool;
};

struct nfsrdma_path_info {
	union nfsrdma_address local;
	union nfsrdma_address remote;
	enum nfsrdma_path_state state;
	enum nfsrdma_cause cause;
	unsigned int connections;
	bool is_current;
	bool is_discovered;
};

/* Values that change too often to keep in nfsrdma_conn; see get_load(). */
struct nfsrdma_load {
	u32 credits;
	enum nfsrdma_limiter credits_limiter;
	u32 in_flight;
	u32 max_payload;
	enum nfsrdma_substate substate; /* a client's */
	bool draining;
	bool is_unprivileged; /* a server's */
};

/* All are called under the namespace's lock, and none may wait for the CM. */
struct nfsrdma_conn_ops {
	void (*get_load)(struct nfsrdma_conn *conn, struct nfsrdma_load *load);
	/* Optional; false past the last path. */
	bool (*get_path)(struct nfsrdma_conn *conn, unsigned int index,
			 struct nfsrdma_path_info *path);
	/* Whether mounts could go on if @params had @sizing instead. */
	bool (*can_carry)(struct nfsrdma_conn *conn,
			  const struct nfsrdma_queue_params *params,
			  const struct nfsrdma_sizing *sizing);
	/* Optional: whether @lists leave an address to connect from. */
	bool (*has_path)(struct nfsrdma_conn *conn,
			 const struct nfsrdma_lists *lists);
	void (*retuned)(struct nfsrdma_conn *conn);
	void (*reconnect)(struct nfsrdma_conn *conn);
};

struct nfsrdma_conn {
	const struct nfsrdma_conn_ops *ops;
	struct net *net;
	struct nfsrdma_net *state;
	enum nfsrdma_role role;
	u32 id;
	union nfsrdma_address target; /* under the namespace's lock */
	union nfsrdma_address rail; /* a server's, if that is not the target */
	struct nfsrdma_peer *peer; /* a server's, while it is admitted */
	struct list_head in_peer; /* under the namespace's lock */

	/* Set by the owner, so that a cycle of reconnects is not logged. */
	bool is_repeating;

	atomic_t learnt_quirks; /* they outlast a queue */
	atomic_long_t memory;
	atomic64_t counters[NFSRDMA_COUNTER_COUNT];
	atomic64_t latency[NFSRDMA_LATENCY_BUCKETS];

	/* Guards the rest. Innermost; never taken from an interrupt. */
	spinlock_t lock;
	struct nfsrdma_settings settings; /* what the policy says now */
	struct nfsrdma_lists lists; /* the namespace's lock guards them too */
	u32 epoch; /* counts the policies set with "tune --now" */
	struct nfsrdma_queue_params
		params; /* of the latest queue that connected */
	enum nfsrdma_state phase;
	unsigned long phase_since;
	struct nfsrdma_error last_error;
	struct nfsrdma_error last_ending;
	u32 endings[NFSRDMA_CAUSE_COUNT];
};

struct nfsrdma_listening {
	struct list_head node;
	union nfsrdma_address local;
};

int nfsrdma_conn_register(struct nfsrdma_conn *conn, struct net *net,
			  enum nfsrdma_role role, const void *target,
			  const struct nfsrdma_conn_ops *ops);
void nfsrdma_conn_unregister(struct nfsrdma_conn *conn);
bool nfsrdma_conn_retarget(struct nfsrdma_conn *conn, const void *target);
void nfsrdma_conn_identify(struct nfsrdma_conn *conn,
			   const union nfsrdma_address *client);

void nfsrdma_listening_register(struct nfsrdma_listening *listening,
				struct net *net, const void *local);
void nfsrdma_listening_unregister(struct nfsrdma_listening *listening,
				  struct net *net);

u32 nfsrdma_conn_get_settings(struct nfsrdma_conn *conn,
			      struct nfsrdma_settings *settings,
			      struct nfsrdma_lists *lists);
void nfsrdma_conn_set_error(struct nfsrdma_conn *conn,
			    const struct nfsrdma_error *error);
void nfsrdma_conn_set_phase(struct nfsrdma_conn *conn,
			    enum nfsrdma_state phase);

void nfsrdma_conn_opened(struct nfsrdma_conn *conn,
			 const struct nfsrdma_queue_params *params);
void nfsrdma_conn_ended(struct nfsrdma_conn *conn,
			const struct nfsrdma_queue_params *params,
			const struct nfsrdma_error *error);
void nfsrdma_conn_not_opened(struct nfsrdma_conn *conn,
			     const struct nfsrdma_queue_params *params,
			     const struct nfsrdma_error *error);
__printf(4, 5) void nfsrdma_conn_complain(struct nfsrdma_conn *conn,
					  enum nfsrdma_cause cause, u32 xid,
					  const char *format, ...);

/*
 * The mask of keys in @settings that the open queue cannot apply without a
 * reconnect. The caller holds @conn->lock.
 */
u32 nfsrdma_conn_pending(struct nfsrdma_conn *conn,
			 const struct nfsrdma_settings *settings);

bool nfsrdma_conn_outdates(struct nfsrdma_conn *conn,
			   const struct nfsrdma_queue_params *params,
			   bool any_change);

/*
 * Put @policy in force, take ownership of it and return NULL; or return why it
 * is refused. With @now, connections reconnect if they must to apply it.
 */
const char *nfsrdma_conns_apply(struct net *net, struct nfsrdma_policy *policy,
				bool now);

/*
 * The present value of a live key, which is one that applies without a
 * reconnect. Not for those that need more than 32 bits.
 */
static inline u32 nfsrdma_conn_live(const struct nfsrdma_conn *conn,
				    enum nfsrdma_key key)
{
	/* A reader that meets a change gets the old value or the new. */
	return data_race(conn->settings.value[key]);
}

/* Whether the administrator has given a live key its present value. */
static inline bool nfsrdma_conn_is_set(const struct nfsrdma_conn *conn,
				       enum nfsrdma_key key)
{
	/* A reader that meets a change gets the old mask or the new. */
	return data_race(conn->settings.overlaid) & BIT(key);
}

#define nfsrdma_count(conn, counter, amount) \
	atomic64_add(amount, &(conn)->counters[NFSRDMA_COUNTER_##counter])
#define nfsrdma_counted(conn, counter) \
	((u64)atomic64_read(&(conn)->counters[NFSRDMA_COUNTER_##counter]))

static inline void nfsrdma_conn_count_latency(struct nfsrdma_conn *conn,
					      ktime_t latency)
{
	u64 us = max_t(s64, ktime_to_us(latency), 0);

	atomic64_inc(
		&conn->latency[min(fls64(us), NFSRDMA_LATENCY_BUCKETS - 1)]);
	nfsrdma_count(conn, LATENCY_US, us);
}

static inline void nfsrdma_conn_add_counters(const struct nfsrdma_conn *conn,
					     u64 *totals)
{
	int i;

	for (i = 1; i < NFSRDMA_COUNTER_COUNT; i++)
		totals[i] += atomic64_read(&conn->counters[i]);
}

static inline void nfsrdma_conn_charge(struct nfsrdma_conn *conn, long bytes)
{
	atomic_long_add(bytes, &conn->memory);
	if (conn->role == NFSRDMA_ROLE_SERVER)
		atomic_long_add(bytes, &conn->state->server_memory);
}

static inline bool nfsrdma_conn_pressed(const struct nfsrdma_conn *conn,
					enum nfsrdma_pressure level)
{
	return conn->role == NFSRDMA_ROLE_SERVER &&
	       nfsrdma_pressed(conn->state, level);
}

#endif /* NFSRDMA_CORE_CONN_H */
