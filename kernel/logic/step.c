// SPDX-License-Identifier: GPL-2.0
/* What every decision is made of: transitions, actions and the timer. */

#include "logic/step.h"

/* clang-format off */
#define SUCCESSORS(id, number, name, next, meaning) \
	[number] = next,
/* clang-format on */

static const unsigned int successors[] = { NFSRDMA_SUBSTATES(SUCCESSORS) };

struct nfsrdma_action *nfsrdma_emit(struct nfsrdma_step *step,
				    enum nfsrdma_action_type type,
				    enum nfsrdma_place place)
{
	struct nfsrdma_actions *actions = step->actions;
	struct nfsrdma_action *action;

	if (actions->count < NFSRDMA_MAX_ACTIONS)
		actions->count++;
	else
		actions->is_faulty = true;
	action = &actions->list[actions->count - 1];
	*action = (struct nfsrdma_action){ .type = type, .place = place };
	return action;
}

void nfsrdma_enter(struct nfsrdma_step *step, enum nfsrdma_substate state)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_action *action;

	if (machine->state == state)
		return;
	if (!(successors[machine->state] & 1U << state))
		step->actions->is_faulty = true;
	action = nfsrdma_emit(step, NFSRDMA_DO_ENTER, NFSRDMA_OPEN);
	action->from = machine->state;
	action->to = state;
	machine->state = state;
}

bool nfsrdma_is_due(struct nfsrdma_step *step, __u64 when)
{
	if (when > step->now && when < step->actions->timer)
		step->actions->timer = when;
	return when <= step->now;
}

void nfsrdma_notify(struct nfsrdma_step *step, struct nfsrdma_machine *member,
		    unsigned int notices)
{
	member->notices |= notices;
	member->must_run = true;
	step->wakes_siblings = true;
}

void nfsrdma_list_paths(struct nfsrdma_step *step,
			enum nfsrdma_settings_source source)
{
	step->machine->listing_is_fallback = source != NFSRDMA_FROM_POLICY;
	nfsrdma_emit(step, NFSRDMA_DO_LIST_PATHS, NFSRDMA_OPEN)->source =
		source;
}

void nfsrdma_start(struct nfsrdma_step *step, enum nfsrdma_place place,
		   struct nfsrdma_path *path, enum nfsrdma_purpose purpose)
{
	struct nfsrdma_queue_state *attempt = &step->machine->queues[place];

	*attempt = (struct nfsrdma_queue_state){
		.progress = NFSRDMA_RESOLVING,
		.purpose = purpose,
		.has_other_paths = step->event->listing->count > 1,
		.is_fallback = step->machine->listing_is_fallback,
		.changed_keys = step->event->changed_keys,
		.started = step->now,
		.deadline = step->now + NFSRDMA_ATTEMPT_LIMIT,
	};
	nfsrdma_emit(step, NFSRDMA_DO_CREATE, place);
	if (!path) {
		nfsrdma_fail(step, place, NFSRDMA_NO_PATH);
		return;
	}
	attempt->path = path->listed.key;
	attempt->is_primary = path->listed.is_primary;
	attempt->is_home = path->listed.is_home;
	attempt->claim = step->group->ticket;
	path->tried_at = step->now;
	path->is_undecided = false;
	if (purpose == NFSRDMA_TO_PROBE)
		attempt->can_probe = true;
	else
		nfsrdma_emit(step, NFSRDMA_DO_CONNECT, place);
}

void nfsrdma_fail(struct nfsrdma_step *step, enum nfsrdma_place place,
		  enum nfsrdma_objection objection)
{
	struct nfsrdma_queue_state *queue = &step->machine->queues[place];

	if (queue->is_failing)
		return;
	queue->is_failing = true;
	nfsrdma_emit(step, NFSRDMA_DO_FAIL, place)->objection = objection;
}

void nfsrdma_drop(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	if (!nfsrdma_has(step->machine, place))
		return;
	step->machine->queues[place] = (struct nfsrdma_queue_state){};
	nfsrdma_emit(step, NFSRDMA_DO_DISCARD, place);
}
