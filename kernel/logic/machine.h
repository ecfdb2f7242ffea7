/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine that keeps a client connected. A step takes an event and the
 * time, and returns actions for the caller to carry out in order. Some actions
 * are answered by another event. nfsrdma/substates.h has the states.
 *
 * The machines of all clients of one server address form a group, and read each
 * other's state. So the caller runs only one step in a group at a time.
 */
#ifndef NFSRDMA_LOGIC_MACHINE_H
#define NFSRDMA_LOGIC_MACHINE_H

#include <nfsrdma/check.h>
#include <nfsrdma/substates.h>

#include "logic/paths.h"

NFSRDMA_BEGIN_DECLS

#define NFSRDMA_NEVER (~0ULL)

/* How long an attempt may go without any sign of the server. */
#define NFSRDMA_ATTEMPT_LIMIT 6000

/*
 * A machine has at most three queues. A migration uses the first attempt's
 * place. A hedged attempt runs beside a first one that has had no answer.
 */
enum nfsrdma_place {
	NFSRDMA_FIRST,
	NFSRDMA_HEDGED,
	NFSRDMA_OPEN,
	NFSRDMA_PLACES
};

#define NFSRDMA_ATTEMPTS NFSRDMA_OPEN

enum nfsrdma_input {
	NFSRDMA_ON_TIMER, /* or a sibling's step asked for this one to run */
	NFSRDMA_ON_WANTED, /* an RPC task waits for a connection */
	NFSRDMA_ON_RECONNECT, /* the administrator asks for a new connection */
	NFSRDMA_ON_RETUNED,
	NFSRDMA_ON_ANNOUNCED, /* the server has listed its addresses */
	NFSRDMA_ON_RETARGETED, /* the machine is about to change groups */
	NFSRDMA_ON_STOP,
	NFSRDMA_ON_LISTED, /* answers LIST_PATHS */
	NFSRDMA_ON_CLOSED, /* answers CLOSE */

	/* These concern the queue in one place. */
	NFSRDMA_ON_REQUESTED, /* its connection request is on the way */
	NFSRDMA_ON_PROBE_ANSWERED,
	NFSRDMA_ON_OUTDATED, /* its settings or its route are out of date */
	NFSRDMA_ON_ESTABLISHED,
	NFSRDMA_ON_CHECKED, /* follows CHECK */
	NFSRDMA_ON_FAILED,
};

/* What lets a client connect from any address as the one that it first came from. */
struct nfsrdma_ticket {
	struct nfsrdma_ip address; /* none: there is no ticket */
	__u64 key[2];
};

/* What a connection had done when it closed. */
struct nfsrdma_ending {
	bool has_sent;
	bool has_replied;
	bool had_calls; /* in flight */
	bool had_abandoned_calls;
	bool had_repeated_call; /* one that earlier connections died with too */
	bool was_rebuffed; /* the server hung up on a call, or refused its Send */
	bool followed_first_keepalive; /* the ending came right after it */
	bool refused_keepalive; /* the server's adapter said so */
};

struct nfsrdma_machine_event {
	enum nfsrdma_input type;
	enum nfsrdma_place place;

	/* With every event. */
	__u64 now;
	__u64 heard; /* when the server last showed life on the open queue */
	__u32 reconnect_min;
	__u32 reconnect_max;
	__u16 port;
	int node; /* the NUMA node of the mount */
	bool has_backchannel;

	bool is_soft; /* WANTED: the task would rather hear of a failure */
	bool can_probe; /* REQUESTED */
	bool has_resends; /* LISTED, ESTABLISHED, CHECKED: they wait for credits */
	bool lists_paths; /* ESTABLISHED: there may be others than the home path */
	bool is_joined; /* ESTABLISHED: both ends have proved to have the ticket */
	struct nfsrdma_ip source; /* ESTABLISHED */
	struct nfsrdma_ticket ticket; /* ESTABLISHED: one that the server gave */
	struct nfsrdma_answers answers; /* CHECKED */
	__u32 exports; /* CHECKED: the group's, when the check began */
	__u32 payload; /* ESTABLISHED */
	__u64 instance; /* ESTABLISHED: the server's id, or 0 */
	enum nfsrdma_cause cause; /* FAILED, CLOSED */
	bool is_stale; /* FAILED: the server still knew its queue pair's number */
	struct nfsrdma_ending ending; /* CLOSED */
	/* LISTED; NULL if memory is short */
	const struct nfsrdma_listing *listing;
	__u32 changed_keys; /* LISTED: those that differ from what last connected */
	__u64 bytes; /* LISTED: all that the client has sent and received */
	/* LISTED: the address that a call in doubt must be resent from, if any */
	struct nfsrdma_ip awaited_source;
};

enum nfsrdma_settings_source {
	NFSRDMA_FROM_POLICY,
	NFSRDMA_FROM_PROVEN, /* the policy, with the keys that last connected */
	NFSRDMA_FROM_OPEN_QUEUE,
};

/* Why the machine fails a queue. */
enum nfsrdma_objection {
	NFSRDMA_NO_PATH,
	NFSRDMA_NO_ANSWER,
	NFSRDMA_NO_ANSWER_BEFORE_STOP,
	NFSRDMA_OTHER_SERVER,
	NFSRDMA_OTHER_ACCESS,
	NFSRDMA_CANNOT_CHECK,
	NFSRDMA_SMALLER_PAYLOAD,
	NFSRDMA_PATH_LOST,
	NFSRDMA_SERVER_REPLACED,
	NFSRDMA_UNMOUNTED,
};

/* Which new settings kept a connection from being made, and how. */
struct nfsrdma_refusal {
	enum nfsrdma_cause cause;
	__u32 keys;
};

enum nfsrdma_action_type {
	NFSRDMA_DO_ENTER, /* note a transition */
	NFSRDMA_DO_LIST_PATHS, /* take settings, for the next CREATE too */
	NFSRDMA_DO_CREATE, /* a queue; FAILED follows if memory is short */
	NFSRDMA_DO_CONNECT, /* by the path that the machine has in that place */
	NFSRDMA_DO_PROBE, /* in place of the attempt's last probe */
	NFSRDMA_DO_CHECK, /* ask the server about the exports; see check.h */
	NFSRDMA_DO_FAIL, /* FAILED follows */
	NFSRDMA_DO_REPORT, /* record why an attempt failed, or is overdue */
	NFSRDMA_DO_ADOPT_REPORT, /* show the latest one of the group */
	NFSRDMA_DO_DISCARD,
	NFSRDMA_DO_WAKE_TASKS, /* those that still want a connection ask again */
	NFSRDMA_DO_OPEN, /* move the queue to the open place, and let RPCs in */
	NFSRDMA_DO_DRAIN, /* FAILED follows once no RPC is in flight */
	NFSRDMA_DO_UNDRAIN,
	NFSRDMA_DO_SET_STANDBY, /* tell the keepalive whether another path works */
	NFSRDMA_DO_KEEPALIVE, /* send one now */
	NFSRDMA_DO_CLOSE, /* destroy the open queue pair */
	NFSRDMA_DO_RELEASE, /* give its calls back to sunrpc, to be resent */
	NFSRDMA_DO_WAKE_SIBLINGS, /* those with must_run set */
};

struct nfsrdma_verdict_on_ending {
	bool dies_on_first_rpc;
	bool fails_soft_calls;
	bool is_repeating; /* so it need not be logged again */
};

struct nfsrdma_action {
	enum nfsrdma_action_type type;
	enum nfsrdma_place place;
	enum nfsrdma_substate from, to; /* ENTER */
	enum nfsrdma_settings_source source; /* LIST_PATHS */
	enum nfsrdma_objection objection; /* FAIL */
	enum nfsrdma_cause cause; /* WAKE_TASKS: NONE unless they are to fail */
	/* OPEN: why it lacks the policy's settings */
	struct nfsrdma_refusal refusal;
	struct nfsrdma_verdict_on_ending verdict; /* RELEASE */
	bool is_overdue; /* REPORT: the attempt goes on */
	bool has_standby; /* SET_STANDBY */
	bool omits_keepalives; /* OPEN */
};

#define NFSRDMA_MAX_ACTIONS 16

struct nfsrdma_actions {
	unsigned int count;
	struct nfsrdma_action list[NFSRDMA_MAX_ACTIONS];
	__u64 timer; /* when the next TIMER is due, or NFSRDMA_NEVER */
	bool is_faulty; /* a transition that the table lacks, or too many actions */
};

enum nfsrdma_purpose {
	NFSRDMA_TO_CARRY,
	NFSRDMA_TO_MIGRATE, /* to take over from the open queue */
	NFSRDMA_TO_TRY, /* only to show whether its path works */
	NFSRDMA_TO_PROBE, /* the same, without a connection */
};

enum nfsrdma_progress {
	NFSRDMA_ABSENT,
	NFSRDMA_RESOLVING, /* on soft-iWARP, until TCP has connected */
	NFSRDMA_REQUESTED,
	NFSRDMA_CHECKING,
	NFSRDMA_ACCEPTED, /* by the server, and as fit for the group's mounts */
};

/* What the machine knows of one queue. */
struct nfsrdma_queue_state {
	enum nfsrdma_progress progress;
	enum nfsrdma_purpose purpose;
	struct nfsrdma_path_key path;
	bool is_primary;
	bool is_home;
	bool has_other_paths;
	bool lists_paths;
	bool is_fallback; /* has the last settings that worked */
	bool is_failing; /* FAIL has been asked for */
	__u32 changed_keys;
	__u64 instance;
	__u64 started;
	/* For an answer; once a migration is accepted, for the drain. */
	__u64 deadline;

	/* See identity.c. */
	struct nfsrdma_ticket claim;
	struct nfsrdma_ticket ticket;
	struct nfsrdma_ip source;
	__u32 payload;
	bool is_joined;
	bool defines_server;

	/* See patience.c. */
	__u64 kept_until;
	bool is_cut_off;

	/* See probes.c. */
	bool can_probe;
	bool is_probing;
	bool is_vouched;
	bool wants_hedge;
	unsigned int lost_probes;
	__u64 silent_since;
	__u64 next_probe;
};

struct nfsrdma_machine {
	struct nfsrdma_group *group;
	struct nfsrdma_machine *next; /* in the group */
	enum nfsrdma_substate state;
	struct nfsrdma_queue_state queues[NFSRDMA_PLACES];
	__u16 port;
	__u32 random;

	/* What has been asked of it. */
	bool is_wanted;
	bool is_wanted_softly;
	bool must_reconnect;
	bool must_stop;

	/* Written by its siblings. */
	bool must_run;
	__u8 notices;
	enum nfsrdma_cause sibling_failure;

	/* See window.c. */
	bool has_turn;
	bool skips_line;
	__u64 ticket;

	/* Pacing. */
	__u64 outage_start;
	__u64 idle_since;
	__u64 next_attempt;
	__u64 tasks_ask_by; /* after they were woken */
	__u64 next_balance;
	__u64 next_migration;
	unsigned int failures; /* consecutive connections that got no reply */
	unsigned int stale_rejects; /* since it last connected */
	unsigned int deadly_keepalives; /* consecutive; see ending.c */
	bool ever_replied;
	bool has_replaced_request; /* in this outage */

	/* For the next choice of a path. */
	bool listing_is_fallback;
	bool has_answered_path;
	struct nfsrdma_path_key answered_path;
	struct nfsrdma_path_key last_path;
	__u64 bytes_seen;

	/* See fallback.c. */
	struct nfsrdma_refusal refusal;
	bool tried_fallback; /* in the latest attempt */
	bool fallback_connects; /* so the server is known to be there */
};

/* How the server answered a check by the home path. See checks.c. */
struct nfsrdma_reference {
	struct nfsrdma_answers answers;
	struct nfsrdma_ip source;
	__u32 exports;
	__u64 taken_at;
	__u64 next_try;
	bool is_wanted; /* although the exports are the same */
};

/*
 * sunrpc does not say which clients share a mount, so all those of one server
 * address share everything that a mount relies on. Starts zeroed.
 */
struct nfsrdma_group {
	struct nfsrdma_machine *members;
	struct nfsrdma_paths paths;
	__u32 payload; /* 0 until the first connect; fixed from then on */
	__u64 instance;
	struct nfsrdma_ticket ticket;
	struct nfsrdma_ip home_source;
	__u64 new_id_at; /* see identity.c */
	/* The caller adds one when a mount begins, or another export is mounted. */
	__u32 exports;
	__u64 mounting_until; /* see nfsrdma_mount_walks() */
	struct nfsrdma_reference reference;
	__u64 next_standby_check;
	__u64 next_loss_check;
	bool has_connected;
	unsigned int window_doublings;
	__u64 backlog_until; /* the server may be busy with other hosts' requests */
	__u64 backlog_pause;
	bool omits_keepalives; /* see ending.c */
	__u64 tickets;
	struct nfsrdma_refusal refusal; /* that a member has confirmed */
};

#define nfsrdma_for_each_member(member, group) \
	for (member = (group)->members; member; member = member->next)

static inline bool nfsrdma_has(const struct nfsrdma_machine *machine,
			       enum nfsrdma_place place)
{
	return machine->queues[place].progress != NFSRDMA_ABSENT;
}

static inline bool nfsrdma_has_attempt(const struct nfsrdma_machine *machine)
{
	return nfsrdma_has(machine, NFSRDMA_FIRST) ||
	       nfsrdma_has(machine, NFSRDMA_HEDGED);
}

static inline bool nfsrdma_is_on(const struct nfsrdma_queue_state *queue,
				 const struct nfsrdma_path_key *path)
{
	return queue->progress != NFSRDMA_ABSENT &&
	       nfsrdma_same_path(&queue->path, path);
}

void nfsrdma_machine_init(struct nfsrdma_machine *machine, __u32 seed);
/* A machine changes groups only after RETARGETED, and leaves for good after STOP. */
void nfsrdma_machine_join(struct nfsrdma_machine *machine,
			  struct nfsrdma_group *group);
void nfsrdma_machine_leave(struct nfsrdma_machine *machine);
/* An NFSv4 mount @begins, or a mount has reached an export. */
void nfsrdma_mount_walks(struct nfsrdma_group *group, bool begins, __u64 now);

void nfsrdma_machine_step(struct nfsrdma_machine *machine,
			  const struct nfsrdma_machine_event *event,
			  struct nfsrdma_actions *actions);

/* The keys that a fallback may take from the last settings that connected. */
#define NFSRDMA_PATH_KEYS \
	(1U << NFSRDMA_KEY_LOCAL_ADDRS | 1U << NFSRDMA_KEY_TOS)
#define NFSRDMA_QUEUE_KEYS                                       \
	(1U << NFSRDMA_KEY_MEMREG | 1U << NFSRDMA_KEY_CREDITS |  \
	 1U << NFSRDMA_KEY_INLINE | 1U << NFSRDMA_KEY_MR_PAGES | \
	 1U << NFSRDMA_KEY_IRD | 1U << NFSRDMA_KEY_ORD)

NFSRDMA_END_DECLS

#endif /* NFSRDMA_LOGIC_MACHINE_H */
