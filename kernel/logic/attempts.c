// SPDX-License-Identifier: GPL-2.0
/*
 * Getting a connection for a client that has none. sunrpc sleeps 3 s after a
 * refusal, so the retrying is done here.
 */

#include "logic/step.h"

/* Tasks that were woken ask again within this time, if they still wait. */
#define TASKS_ASK_WITHIN 1000

void nfsrdma_wake_tasks(struct nfsrdma_step *step, enum nfsrdma_cause cause)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_action *action =
		nfsrdma_emit(step, NFSRDMA_DO_WAKE_TASKS, NFSRDMA_OPEN);

	if (machine->is_wanted_softly)
		action->cause = cause;
	machine->is_wanted = false;
	machine->is_wanted_softly = false;
	machine->tasks_ask_by = step->now + TASKS_ASK_WITHIN;
}

/* Those in the line would have met the same failure. */
static void announce_failure(struct nfsrdma_step *step,
			     enum nfsrdma_cause cause)
{
	struct nfsrdma_machine *other;

	nfsrdma_for_each_member(other, step->group) {
		if (!nfsrdma_is_sibling(step->machine, other) ||
		    other->state != NFSRDMA_SUBSTATE_QUEUED)
			continue;
		other->sibling_failure = cause;
		nfsrdma_notify(step, other, NFSRDMA_SIBLING_FAILED);
	}
	nfsrdma_wake_tasks(step, cause);
}

void nfsrdma_attempts_restart(struct nfsrdma_step *step)
{
	nfsrdma_drop(step, NFSRDMA_FIRST);
	nfsrdma_drop(step, NFSRDMA_HEDGED);
	step->machine->is_wanted = true;
	step->machine->next_attempt = step->now;
}

/* The attempt is too slow to wait for. Its path may be dead, or only distant. */
static void drop_as_slow(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_path *path = nfsrdma_path_find(
		&step->group->paths, &step->machine->queues[place].path);

	if (path && nfsrdma_has(step->machine, place))
		path->is_doubted = true;
	nfsrdma_drop(step, place);
}

/*
 * With another path or older settings to try, an overdue attempt fails. With
 * none, a new request would be no better than this one, which the CM resends.
 * One that may be waiting at the server leaves other paths to the hedge.
 */
static bool must_give_way(const struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *attempt)
{
	bool has_other_settings =
		attempt->is_fallback ||
		nfsrdma_suspect_keys(attempt, NFSRDMA_CAUSE_RDMA_BLOCKED);

	if (!nfsrdma_may_be_waiting(attempt))
		return has_other_settings || attempt->has_other_paths;
	return (has_other_settings && !nfsrdma_is_kept(step, attempt)) ||
	       nfsrdma_is_forgotten(step, attempt);
}

static void report_overdue(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_queue_state *attempt = &step->machine->queues[place];
	struct nfsrdma_path *path =
		nfsrdma_path_find(&step->group->paths, &attempt->path);

	if (path)
		nfsrdma_path_blame(path, NFSRDMA_CAUSE_RDMA_BLOCKED, false,
				   step->now);
	/* A path may have appeared, or soft-iWARP still be in TCP's handshake. */
	attempt->wants_hedge = !attempt->can_probe;
	nfsrdma_emit(step, NFSRDMA_DO_REPORT, place)->is_overdue = true;
	if ((attempt->has_other_paths && nfsrdma_has_hope(step->group, NULL)) ||
	    nfsrdma_suspect_keys(attempt, NFSRDMA_CAUSE_RDMA_BLOCKED))
		return;
	nfsrdma_window_shut(step);
	announce_failure(step, NFSRDMA_CAUSE_RDMA_BLOCKED);
}

static void check_deadline(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_queue_state *attempt = &machine->queues[place];
	bool is_spare = place == NFSRDMA_HEDGED &&
			nfsrdma_has(machine, NFSRDMA_FIRST) &&
			!nfsrdma_may_be_waiting(attempt);

	if (!nfsrdma_is_due(step, attempt->deadline))
		return;
	attempt->deadline = step->now + NFSRDMA_ATTEMPT_LIMIT;
	nfsrdma_is_due(step, attempt->deadline);
	if (!attempt->can_probe && nfsrdma_is_vouched(machine, attempt) &&
	    !nfsrdma_is_forgotten(step, attempt))
		return;

	attempt->is_vouched = false;
	if (must_give_way(step, attempt))
		nfsrdma_fail(step, place, NFSRDMA_NO_ANSWER);
	else if (is_spare ||
		 (!machine->is_wanted && step->now >= machine->tasks_ask_by))
		nfsrdma_drop(step, place);
	else
		report_overdue(step, place);
}

static void list_paths(struct nfsrdma_step *step)
{
	nfsrdma_list_paths(step, nfsrdma_fallback_is_next(step) ?
					 NFSRDMA_FROM_PROVEN :
					 NFSRDMA_FROM_POLICY);
}

static void consider_hedge(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	const struct nfsrdma_queue_state *attempt;
	bool is_useful = false;

	for (attempt = machine->queues;
	     attempt < machine->queues + NFSRDMA_ATTEMPTS; attempt++) {
		if (attempt->is_failing || nfsrdma_is_vouched(machine, attempt))
			return;
		is_useful |= attempt->has_other_paths || attempt->wants_hedge;
	}
	if (is_useful && machine->is_wanted &&
	    nfsrdma_is_due(step, machine->next_attempt))
		list_paths(step);
}

/* Demand that comes after a rest of this length belongs to a new outage. */
static bool has_rested(const struct nfsrdma_step *step)
{
	const struct nfsrdma_machine *machine = step->machine;

	return machine->state == NFSRDMA_SUBSTATE_IDLE &&
	       (!machine->idle_since ||
		step->now > machine->idle_since + step->event->reconnect_max +
				    NFSRDMA_ATTEMPT_LIMIT);
}

static void wait_to_connect(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	if (!nfsrdma_is_due(step, machine->next_attempt)) {
		if (machine->ticket)
			nfsrdma_turn_leave(step);
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_BACKOFF);
	} else if (machine->is_wanted) {
		if (has_rested(step)) {
			machine->outage_start = step->now;
			machine->has_replaced_request = false;
		}
		if (!nfsrdma_turn_take(step)) {
			nfsrdma_enter(step, NFSRDMA_SUBSTATE_QUEUED);
			return;
		}
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_CONNECTING);
		list_paths(step);
	} else if (!nfsrdma_is_due(step, machine->tasks_ask_by)) {
		if (machine->state != NFSRDMA_SUBSTATE_QUEUED)
			nfsrdma_enter(step, NFSRDMA_SUBSTATE_BACKOFF);
	} else if (machine->state != NFSRDMA_SUBSTATE_IDLE) {
		machine->idle_since = step->now;
		machine->skips_line = false;
		nfsrdma_turn_leave(step);
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_IDLE);
	}
}

void nfsrdma_attempts_advance(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	enum nfsrdma_place place;

	for (place = NFSRDMA_FIRST; place < NFSRDMA_ATTEMPTS; place++) {
		if (!nfsrdma_has(machine, place) ||
		    machine->queues[place].is_failing)
			continue;
		check_deadline(step, place);
		if (!machine->queues[place].is_failing)
			nfsrdma_probes_advance(step, place);
	}
	if (nfsrdma_has_attempt(machine))
		consider_hedge(step);
	else
		wait_to_connect(step);
}

/* Whether an attempt on @path adds anything to those under way. */
static bool is_worth_hedging(struct nfsrdma_step *step,
			     const struct nfsrdma_path *path)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_queue_state *first = &machine->queues[NFSRDMA_FIRST];
	struct nfsrdma_queue_state *hedged = &machine->queues[NFSRDMA_HEDGED];
	bool is_wanted = first->wants_hedge || hedged->wants_hedge;
	const struct nfsrdma_path *replaced;

	first->wants_hedge = false;
	hedged->wants_hedge = false;
	if (!path || nfsrdma_is_attempting(machine, path))
		return path && is_wanted && !nfsrdma_may_be_waiting(first) &&
		       !nfsrdma_may_be_waiting(hedged);
	if (!nfsrdma_has(machine, NFSRDMA_FIRST) ||
	    !nfsrdma_has(machine, NFSRDMA_HEDGED))
		return true;
	/* In an outage, each path gets its first request without delay. */
	if (nfsrdma_is_kept(step, hedged) &&
	    path->tried_at >= machine->outage_start &&
	    (path->state != NFSRDMA_PATH_UNTRIED || path->is_doubted))
		return false;
	replaced = nfsrdma_path_find(&machine->group->paths, &hedged->path);
	return !replaced || nfsrdma_path_is_bad(replaced) ||
	       !nfsrdma_path_is_bad(path);
}

void nfsrdma_attempts_listed(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	enum nfsrdma_place place = NFSRDMA_FIRST;
	struct nfsrdma_path *path;

	machine->next_attempt = step->now + nfsrdma_outage_pause(step);
	if (!step->event->listing)
		return;
	nfsrdma_paths_install(&step->group->paths, step->event->listing,
			      step->now);
	path = nfsrdma_best_path(step);
	machine->has_answered_path = false;
	if (nfsrdma_has_attempt(machine) && !is_worth_hedging(step, path)) {
		/* These settings have not had their turn. */
		machine->tried_fallback = !machine->listing_is_fallback;
		return;
	}

	if (nfsrdma_has(machine, NFSRDMA_FIRST)) {
		place = NFSRDMA_HEDGED;
		drop_as_slow(step, place);
	}
	nfsrdma_start(step, place, path, NFSRDMA_TO_CARRY);
}

/* Only the administrator can cure these. */
static bool is_misconfiguration(enum nfsrdma_cause cause)
{
	return cause == NFSRDMA_CAUSE_NO_FRWR ||
	       cause == NFSRDMA_CAUSE_UNSAFE_MEMREG ||
	       cause == NFSRDMA_CAUSE_ADAPTER_LIMITS ||
	       cause == NFSRDMA_CAUSE_NO_READ_RESOURCES ||
	       cause == NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL;
}

void nfsrdma_attempt_failed(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_machine *machine = step->machine;
	const struct nfsrdma_queue_state *attempt = &machine->queues[place];
	enum nfsrdma_cause cause = step->event->cause;
	bool has_other_paths = attempt->has_other_paths;
	bool has_hope = has_other_paths &&
			cause != NFSRDMA_CAUSE_OUT_OF_MEMORY &&
			nfsrdma_has_hope(step->group, NULL);
	bool may_fall_back = !has_hope &&
			     nfsrdma_fallback_suspect(machine, attempt, cause);

	if (!may_fall_back)
		nfsrdma_emit(step, NFSRDMA_DO_REPORT, place);
	nfsrdma_drop(step, place);

	if (has_hope || may_fall_back) {
		if (!nfsrdma_has_attempt(machine) ||
		    (has_hope && nfsrdma_has_hope(step->group, machine)))
			machine->next_attempt = step->now;
		return;
	}
	if (!has_other_paths && is_misconfiguration(cause))
		machine->next_attempt = step->now + nfsrdma_longest_pause(step);
	nfsrdma_window_shut(step);
	announce_failure(step, cause);
}

/* An older attempt by another path has had its chance when a newer one connects. */
static bool is_outrun(const struct nfsrdma_step *step,
		      const struct nfsrdma_queue_state *rival,
		      const struct nfsrdma_queue_state *winner)
{
	return rival->started < winner->started &&
	       step->now >= rival->started + step->event->reconnect_min &&
	       !nfsrdma_same_path(&rival->path, &winner->path);
}

void nfsrdma_open(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_machine *other, *machine = step->machine;
	struct nfsrdma_queue_state *open = &machine->queues[NFSRDMA_OPEN];
	enum nfsrdma_place rival = place == NFSRDMA_FIRST ? NFSRDMA_HEDGED :
							    NFSRDMA_FIRST;
	struct nfsrdma_action *action;

	*open = machine->queues[place];
	open->purpose = NFSRDMA_TO_CARRY;
	machine->queues[place] = (struct nfsrdma_queue_state){};
	machine->last_path = open->path;
	machine->is_wanted = false;
	machine->is_wanted_softly = false;
	machine->skips_line = false;
	machine->notices = 0;
	machine->stale_rejects = 0;
	machine->has_answered_path = false;
	machine->next_balance = step->now;
	nfsrdma_enter(step, NFSRDMA_SUBSTATE_CONNECTED);
	action = nfsrdma_emit(step, NFSRDMA_DO_OPEN, place);
	action->refusal = nfsrdma_fallback_settle(machine, open);
	action->omits_keepalives = step->group->omits_keepalives;

	if (is_outrun(step, &machine->queues[rival], open))
		drop_as_slow(step, rival);
	else
		nfsrdma_drop(step, rival);

	nfsrdma_window_widen(step, step->now - open->started);
	nfsrdma_turn_leave(step);
	nfsrdma_for_each_member(other, step->group)
		if (nfsrdma_is_sibling(machine, other) &&
		    other->state == NFSRDMA_SUBSTATE_BACKOFF)
			nfsrdma_notify(step, other, NFSRDMA_SIBLING_CONNECTED);
}
