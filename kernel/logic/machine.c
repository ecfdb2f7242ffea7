// SPDX-License-Identifier: GPL-2.0
/* The machine's answer to each event. */

#include "logic/step.h"

/* A connection that has heard from the server since then vouches for its path. */
#define RECENTLY 1000

/* An attempt that has waited this long when its mount gives up leaves a cause behind. */
#define NOTEWORTHY_WAIT 2000

/* Each stale-connection reject clears one of the old connections of this machine. */
#define STALE_REJECTS_MAX 64
#define STALE_PAUSE 20

void nfsrdma_machine_init(struct nfsrdma_machine *machine, __u32 seed)
{
	*machine = (struct nfsrdma_machine){ .random = seed ? seed : 1 };
}

void nfsrdma_machine_join(struct nfsrdma_machine *machine,
			  struct nfsrdma_group *group)
{
	machine->group = group;
	machine->next = group->members;
	group->members = machine;
}

void nfsrdma_machine_leave(struct nfsrdma_machine *machine)
{
	struct nfsrdma_machine **link = &machine->group->members;

	while (*link != machine)
		link = &(*link)->next;
	*link = machine->next;
	machine->group = NULL;
}

static bool is_open(const struct nfsrdma_step *step)
{
	return nfsrdma_has(step->machine, NFSRDMA_OPEN);
}

static void on_wanted(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	/* Opening has already woken the task. */
	if (is_open(step))
		return;
	machine->is_wanted = true;
	machine->is_wanted_softly = step->event->is_soft;
	/* A person waits for a new mount, whatever older ones are backing off from. */
	machine->skips_line |= step->event->is_soft && !machine->has_turn;
}

static void on_reconnect(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	nfsrdma_fallback_forget(machine);
	if (!is_open(step)) {
		nfsrdma_attempts_restart(step);
		machine->skips_line = !machine->has_turn;
		return;
	}
	nfsrdma_reconnect_gently(step);
}

/* The change may be the cure, so it does not sit out a pause. */
static void on_retuned(struct nfsrdma_step *step)
{
	nfsrdma_fallback_forget(step->machine);
	if (is_open(step))
		step->machine->next_balance = step->now;
	else
		step->machine->next_attempt = step->now;
}

/* Only the first member to get a list finds it new, and any of them may have to move. */
static void on_announced(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *member;

	nfsrdma_for_each_member(member, step->group) {
		member->next_balance = step->now;
		nfsrdma_notify(step, member, 0);
	}
}

static void on_retargeted(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	nfsrdma_drop(step, NFSRDMA_FIRST);
	nfsrdma_drop(step, NFSRDMA_HEDGED);
	nfsrdma_turn_leave(step);
	machine->refusal = (struct nfsrdma_refusal){};
	machine->notices = 0;
	machine->next_attempt = step->now;
}

static void on_stop(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	machine->must_stop = true;
	nfsrdma_drop(step, NFSRDMA_HEDGED);
	if (is_open(step)) {
		nfsrdma_migration_cancel(step);
		nfsrdma_fail(step, NFSRDMA_OPEN, NFSRDMA_UNMOUNTED);
	} else if (nfsrdma_has(machine, NFSRDMA_FIRST) &&
		   step->now >= machine->queues[NFSRDMA_FIRST].started +
					NOTEWORTHY_WAIT) {
		nfsrdma_fail(step, NFSRDMA_FIRST,
			     NFSRDMA_NO_ANSWER_BEFORE_STOP);
	} else {
		nfsrdma_drop(step, NFSRDMA_FIRST);
	}
}

static void on_listed(struct nfsrdma_step *step)
{
	if (is_open(step))
		nfsrdma_migration_listed(step);
	else
		nfsrdma_attempts_listed(step);
}

static void on_outdated(struct nfsrdma_step *step)
{
	if (is_open(step))
		nfsrdma_migration_cancel(step);
	else
		nfsrdma_attempts_restart(step);
}

static void on_probe_answered(struct nfsrdma_step *step,
			      enum nfsrdma_place place)
{
	if (step->machine->queues[place].purpose == NFSRDMA_TO_PROBE)
		nfsrdma_migration_cancel(step);
	else
		nfsrdma_probe_answered(step, place);
}

/* Even an attempt that is dropped here has told who the server is now. */
static void on_judged(struct nfsrdma_step *step, enum nfsrdma_place place,
		      enum nfsrdma_trust trust)
{
	struct nfsrdma_machine *machine = step->machine;

	if (trust == NFSRDMA_PREMATURE)
		on_outdated(step);
	if (trust != NFSRDMA_TRUSTED)
		return;
	/* The other attempt goes too: it may be older than the server's return. */
	if (nfsrdma_fallback_is_early(machine, &machine->queues[place]))
		nfsrdma_attempts_restart(step);
	else if (is_open(step))
		nfsrdma_migration_accepted(step);
	else
		nfsrdma_open(step, place);
}

static void on_failed(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_machine *machine = step->machine;
	const struct nfsrdma_queue_state *queue = &machine->queues[place];
	struct nfsrdma_path *path;

	if (place == NFSRDMA_OPEN) {
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_CLOSING);
		nfsrdma_emit(step, NFSRDMA_DO_CLOSE, place);
		return;
	}
	/* After a reboot, queue pairs get numbers that the server remembers. */
	if (step->event->is_stale && !is_open(step) &&
	    machine->stale_rejects < STALE_REJECTS_MAX) {
		machine->stale_rejects++;
		machine->next_attempt = step->now + STALE_PAUSE;
		nfsrdma_drop(step, place);
		return;
	}
	path = nfsrdma_path_find(&step->group->paths, &queue->path);
	/* The home path works without a check, so a slow one does not count against it. */
	if (path)
		nfsrdma_path_blame(path, step->event->cause,
				   queue->progress == NFSRDMA_ACCEPTED ||
					   (queue->progress ==
						    NFSRDMA_CHECKING &&
					    queue->is_home),
				   step->now);
	if (!is_open(step) && !machine->must_stop) {
		nfsrdma_attempt_failed(step, place);
		return;
	}
	nfsrdma_emit(step, NFSRDMA_DO_REPORT, place);
	if (is_open(step))
		nfsrdma_migration_cancel(step);
	else
		nfsrdma_drop(step, place);
}

static void take_event(struct nfsrdma_step *step)
{
	enum nfsrdma_place place = step->event->place;

	switch (step->event->type) {
	case NFSRDMA_ON_TIMER:
		break;
	case NFSRDMA_ON_WANTED:
		on_wanted(step);
		break;
	case NFSRDMA_ON_RECONNECT:
		on_reconnect(step);
		break;
	case NFSRDMA_ON_RETUNED:
		on_retuned(step);
		break;
	case NFSRDMA_ON_ANNOUNCED:
		on_announced(step);
		break;
	case NFSRDMA_ON_RETARGETED:
		on_retargeted(step);
		break;
	case NFSRDMA_ON_STOP:
		on_stop(step);
		break;
	case NFSRDMA_ON_LISTED:
		on_listed(step);
		break;
	case NFSRDMA_ON_CLOSED:
		nfsrdma_closed(step);
		break;
	case NFSRDMA_ON_REQUESTED:
		step->machine->queues[place].progress = NFSRDMA_REQUESTED;
		nfsrdma_probes_begin(step, place);
		nfsrdma_patience_begin(step, place);
		break;
	case NFSRDMA_ON_PROBE_ANSWERED:
		on_probe_answered(step, place);
		break;
	case NFSRDMA_ON_OUTDATED:
		on_outdated(step);
		break;
	case NFSRDMA_ON_ESTABLISHED:
		nfsrdma_backlog_note(step, &step->machine->queues[place]);
		on_judged(step, place, nfsrdma_judge_established(step));
		break;
	case NFSRDMA_ON_CHECKED:
		on_judged(step, place, nfsrdma_judge_checked(step));
		break;
	case NFSRDMA_ON_FAILED:
		on_failed(step, place);
		break;
	}
}

static void take_notices(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	unsigned int notices = machine->notices;

	machine->notices = 0;
	if (is_open(step)) {
		if (notices & NFSRDMA_SIBLING_MET_NEW_SERVER)
			nfsrdma_fail(step, NFSRDMA_OPEN,
				     NFSRDMA_SERVER_REPLACED);
		if (notices & NFSRDMA_SIBLING_LOST_PATH &&
		    step->now > step->event->heard + RECENTLY)
			nfsrdma_fail(step, NFSRDMA_OPEN, NFSRDMA_PATH_LOST);
		return;
	}
	if (notices & NFSRDMA_SIBLING_FAILED &&
	    machine->state == NFSRDMA_SUBSTATE_QUEUED && !machine->skips_line) {
		nfsrdma_emit(step, NFSRDMA_DO_ADOPT_REPORT, NFSRDMA_OPEN);
		if (machine->is_wanted)
			nfsrdma_wake_tasks(step, machine->sibling_failure);
	}
	/* Unless it was this client's own connections that failed. */
	if (notices & NFSRDMA_SIBLING_CONNECTED && !machine->failures &&
	    machine->next_attempt >
		    step->now + step->event->reconnect_min * 2ULL)
		machine->next_attempt = step->now;
}

/* Do whatever has become due, and set the timer for the rest. */
static void advance(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	if (machine->must_stop) {
		if (is_open(step) || nfsrdma_has_attempt(machine))
			return;
		nfsrdma_turn_leave(step);
		nfsrdma_enter(step, NFSRDMA_SUBSTATE_STOPPED);
		return;
	}
	take_notices(step);
	if (is_open(step))
		nfsrdma_migration_advance(step);
	else
		nfsrdma_attempts_advance(step);
}

/**
 * nfsrdma_machine_step - decide what follows from an event
 * @machine: a member of a group in which no other step is running
 * @event: what happened, and the conditions now
 * @actions: filled in
 *
 * After an action that another event answers, that event must be the next.
 *
 * Context: Any. Does not sleep or allocate.
 */
void nfsrdma_machine_step(struct nfsrdma_machine *machine,
			  const struct nfsrdma_machine_event *event,
			  struct nfsrdma_actions *actions)
{
	struct nfsrdma_step step = { machine, machine->group, event,
				     actions, event->now,     false };

	actions->count = 0;
	actions->timer = NFSRDMA_NEVER;
	actions->is_faulty = false;
	/* rpcbind can give a client another port, and so another line. */
	if (machine->port != event->port)
		nfsrdma_turn_leave(&step);
	machine->port = event->port;

	take_event(&step);
	if (event->type != NFSRDMA_ON_RETARGETED &&
	    !(machine->state == NFSRDMA_SUBSTATE_CLOSING && is_open(&step)))
		advance(&step);
	if (step.wakes_siblings)
		nfsrdma_emit(&step, NFSRDMA_DO_WAKE_SIBLINGS, NFSRDMA_OPEN);
}
