// SPDX-License-Identifier: GPL-2.0
/*
 * How many of a group's clients may ask one server for a connection at a time.
 *
 * After a failure only one does, and the others wait in line and share what it
 * learns. So a returning server has one request from each machine to work on,
 * however many connections they need. Each prompt accept doubles the window.
 */

#include "logic/step.h"

#define DOUBLINGS_MAX 3

/* An accept that takes longer shows that the server has a queue. */
#define PROMPT_ACCEPT 1000

/* See nfsrdma_backlog_note(). */
#define BACKLOG_FIRST_MAX 40000
#define BACKLOG_MAX 600000

static bool is_in_line(const struct nfsrdma_machine *machine)
{
	return machine->ticket && machine->is_wanted;
}

static bool has_room(const struct nfsrdma_machine *machine)
{
	const struct nfsrdma_machine *other;
	unsigned int ahead = 0;

	nfsrdma_for_each_member(other, machine->group)
		if (nfsrdma_is_sibling(machine, other))
			ahead += other->has_turn ||
				 (is_in_line(other) &&
				  other->ticket < machine->ticket);
	return ahead < 1U << machine->group->window_doublings;
}

static void call_next(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *other;

	nfsrdma_for_each_member(other, step->group)
		if (other != step->machine && is_in_line(other) &&
		    has_room(other))
			nfsrdma_notify(step, other, 0);
}

bool nfsrdma_turn_take(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	if (machine->has_turn)
		return true;
	if (!machine->ticket)
		machine->ticket = ++step->group->tickets;
	if (!machine->skips_line && !has_room(machine))
		return false;
	machine->has_turn = true;
	machine->skips_line = false;
	machine->ticket = 0;
	return true;
}

void nfsrdma_turn_leave(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	if (!machine->has_turn && !machine->ticket)
		return;
	machine->has_turn = false;
	machine->ticket = 0;
	call_next(step);
}

/*
 * After a slow accept, migrations and trials pause for two to three times as long.
 * A fleet's own trials can keep the server's queue long, so each of them that is
 * slow too doubles the pause.
 */
void nfsrdma_backlog_note(struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *accepted)
{
	__u64 pause = step->now - accepted->started;
	struct nfsrdma_group *group = step->group;

	if (pause <= PROMPT_ACCEPT) {
		group->backlog_pause = 0;
		group->backlog_until = 0;
		return;
	}
	/* It went ahead of the pause, so it does not show that the pause is too short. */
	if (accepted->purpose != NFSRDMA_TO_CARRY &&
	    accepted->started < group->backlog_until)
		return;
	/* On iWARP the time may be TCP's pause after an outage. */
	pause = 2 * pause < BACKLOG_FIRST_MAX ? 2 * pause : BACKLOG_FIRST_MAX;
	if (accepted->purpose != NFSRDMA_TO_CARRY &&
	    pause < 2 * group->backlog_pause)
		pause = 2 * group->backlog_pause;
	group->backlog_pause = pause < BACKLOG_MAX ? pause : BACKLOG_MAX;
	group->backlog_until =
		step->now + group->backlog_pause +
		nfsrdma_random_pause(step, group->backlog_pause / 2);
}

void nfsrdma_backlog_shorten(struct nfsrdma_group *group, __u64 now)
{
	group->backlog_pause = 0;
	if (group->backlog_until > now + BACKLOG_FIRST_MAX)
		group->backlog_until = now + BACKLOG_FIRST_MAX;
}

void nfsrdma_window_widen(struct nfsrdma_step *step, __u64 accept_time)
{
	struct nfsrdma_group *group = step->group;

	if (accept_time > PROMPT_ACCEPT)
		group->window_doublings = 0;
	else if (group->window_doublings < DOUBLINGS_MAX)
		group->window_doublings++;
	call_next(step);
}

/* Of several that fail together, the last keeps its turn and goes on trying. */
void nfsrdma_window_shut(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *other, *machine = step->machine;

	step->group->window_doublings = 0;
	nfsrdma_for_each_member(other, step->group)
		if (nfsrdma_is_sibling(machine, other) && other->has_turn &&
		    !nfsrdma_has_attempt(machine))
			machine->has_turn = false;
}

bool nfsrdma_siblings_wait(const struct nfsrdma_machine *machine)
{
	const struct nfsrdma_machine *other;

	nfsrdma_for_each_member(other, machine->group)
		if (nfsrdma_is_sibling(machine, other) &&
		    (other->state == NFSRDMA_SUBSTATE_QUEUED ||
		     other->state == NFSRDMA_SUBSTATE_CONNECTING))
			return true;
	return false;
}
