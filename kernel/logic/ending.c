// SPDX-License-Identifier: GPL-2.0
/* What the end of a connection says of its server and its path, and what follows it. */

#include "logic/step.h"

/* A connection that ends this soon has failed, even if it carried nothing. */
#define SHORT_LIFE 1000

/* Fewer could be restarts of the server that happened to follow a keepalive. */
#define DEADLY_KEEPALIVES 3

/*
 * A server that reaches for the memory of an abandoned call ends the connection
 * too, and that is also this end's doing.
 */
static bool was_our_choice(const struct nfsrdma_machine_event *event)
{
	return event->cause == NFSRDMA_CAUSE_ADMIN ||
	       event->cause == NFSRDMA_CAUSE_IDLE ||
	       event->cause == NFSRDMA_CAUSE_RPC_TIMEOUT ||
	       event->ending.had_abandoned_calls;
}

/* Calls go round the connections, so each finding a dead path alone would add up. */
static void blame_path(struct nfsrdma_step *step,
		       const struct nfsrdma_path_key *key)
{
	struct nfsrdma_path *path = nfsrdma_path_find(&step->group->paths, key);
	enum nfsrdma_cause cause = step->event->cause;
	struct nfsrdma_machine *member;

	if (!path)
		return;
	nfsrdma_path_blame(path, cause, true, step->now);
	if (cause != NFSRDMA_CAUSE_RETRY_EXCEEDED &&
	    cause != NFSRDMA_CAUSE_PEER_SILENT)
		return;
	nfsrdma_patience_end(step, key);
	if (!nfsrdma_has_hope(step->group, NULL))
		return;
	nfsrdma_for_each_member(member, step->group)
		if (nfsrdma_is_on(&member->queues[NFSRDMA_OPEN], key))
			nfsrdma_notify(step, member, NFSRDMA_SIBLING_LOST_PATH);
}

/* On iWARP a keepalive completes before the server judges it, so only timing tells. */
static void blame_keepalive(struct nfsrdma_step *step)
{
	const struct nfsrdma_machine_event *event = step->event;
	struct nfsrdma_machine *machine = step->machine;

	if (event->ending.followed_first_keepalive &&
	    (event->cause == NFSRDMA_CAUSE_PEER_CLOSED ||
	     event->cause == NFSRDMA_CAUSE_REMOTE_ACCESS ||
	     event->cause == NFSRDMA_CAUSE_PROTOCOL_ERROR ||
	     event->cause == NFSRDMA_CAUSE_ADAPTER_ERROR))
		machine->deadly_keepalives++;
	else
		machine->deadly_keepalives = 0;
	if (event->ending.refused_keepalive ||
	    machine->deadly_keepalives >= DEADLY_KEEPALIVES)
		step->group->omits_keepalives = true;
}

/* Only a connection that the peer or the path ended without a reply is a failure. */
static struct nfsrdma_verdict_on_ending judge(struct nfsrdma_step *step,
					      __u64 started)
{
	const struct nfsrdma_ending *ending = &step->event->ending;
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_verdict_on_ending verdict;
	bool failed = !ending->has_replied && !was_our_choice(step->event) &&
		      (ending->has_sent || step->now < started + SHORT_LIFE);

	verdict.dies_on_first_rpc =
		failed && ending->was_rebuffed &&
		(machine->failures || !machine->ever_replied);
	machine->ever_replied |= ending->has_replied;
	machine->failures = failed ? machine->failures + 1 : 0;
	verdict.fails_soft_calls = verdict.dies_on_first_rpc &&
				   machine->failures > 1;
	verdict.is_repeating = machine->failures > 1 ||
			       ending->had_repeated_call;

	machine->next_attempt = step->now;
	if (failed)
		machine->next_attempt +=
			nfsrdma_failure_pause(step, machine->failures);
	/* A server that hangs up on the same call each time must not be flooded. */
	else if (verdict.is_repeating &&
		 step->event->cause == NFSRDMA_CAUSE_PEER_CLOSED)
		machine->next_attempt =
			started + nfsrdma_failure_pause(step, 1);
	return verdict;
}

/* A migration goes on as the client's next connection, if nothing rules it out. */
static void adopt_migration(struct nfsrdma_step *step, __u64 instance)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_queue_state *migration = &machine->queues[NFSRDMA_FIRST];

	/* Calls would be resent from another address, or to another server. */
	if (step->event->ending.had_calls || machine->must_stop ||
	    migration->is_failing || migration->purpose == NFSRDMA_TO_PROBE ||
	    (migration->progress == NFSRDMA_ACCEPTED &&
	     migration->instance != instance)) {
		nfsrdma_drop(step, NFSRDMA_FIRST);
	} else if (migration->progress == NFSRDMA_ACCEPTED) {
		nfsrdma_open(step, NFSRDMA_FIRST);
	} else {
		migration->purpose = NFSRDMA_TO_CARRY;
		machine->has_turn = true;
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_CONNECTING);
	}
}

void nfsrdma_closed(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_queue_state *open = &machine->queues[NFSRDMA_OPEN];
	struct nfsrdma_path_key path = open->path;
	__u64 started = open->started;

	*open = (struct nfsrdma_queue_state){};
	blame_path(step, &path);
	blame_keepalive(step);
	nfsrdma_emit(step, NFSRDMA_DO_RELEASE, NFSRDMA_OPEN)->verdict =
		judge(step, started);
	if (!was_our_choice(step->event))
		nfsrdma_window_shut(step);

	machine->outage_start = step->now;
	machine->has_replaced_request = false;
	machine->notices = 0;
	/* No RPC task waits on an administrator's reconnect. */
	machine->is_wanted = machine->must_reconnect;
	machine->must_reconnect = false;
	if (nfsrdma_has(machine, NFSRDMA_FIRST))
		adopt_migration(step, step->group->instance);
}
