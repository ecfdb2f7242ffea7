// SPDX-License-Identifier: GPL-2.0
/*
 * When a client leaves a working path for a better one. A migration connects
 * first and drains afterwards, so a dead path costs no I/O. It gives way to a
 * slow or resent call, which from another address would miss the server's reply
 * cache.
 *
 * Paths that no connection uses are tried with one that is closed at once, or
 * with a probe, so that the client knows whether it can fail over.
 */

#include "logic/step.h"

#define BALANCE_PERIOD 1000

/* With one path there is nothing to balance, but another port may appear. */
#define LOOKOUT_PERIOD 10000

/* How long a migration holds new calls back, and the pause after one is given up. */
#define DRAIN_PATIENCE 3000
#define MIGRATION_REST 10000

/* The server sends its callbacks down one connection, so that one stays too. */
static bool must_stay(const struct nfsrdma_step *step)
{
	return step->event->has_backchannel || step->event->has_resends;
}

void nfsrdma_migration_cancel(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;

	if (!nfsrdma_has(machine, NFSRDMA_FIRST))
		return;
	nfsrdma_drop(step, NFSRDMA_FIRST);
	if (machine->must_reconnect)
		return;
	if (machine->state == NFSRDMA_SUBSTATE_DRAINING) {
		nfsrdma_emit(step, NFSRDMA_DO_UNDRAIN, NFSRDMA_OPEN);
		machine->next_migration = step->now + MIGRATION_REST;
	}
	nfsrdma_enter(step, NFSRDMA_SUBSTATE_CONNECTED);
}

void nfsrdma_reconnect_gently(struct nfsrdma_step *step)
{
	step->machine->must_reconnect = true;
	nfsrdma_migration_cancel(step);
	nfsrdma_enter(step, NFSRDMA_SUBSTATE_DRAINING);
	nfsrdma_emit(step, NFSRDMA_DO_DRAIN, NFSRDMA_OPEN);
}

void nfsrdma_migration_accepted(struct nfsrdma_step *step)
{
	struct nfsrdma_queue_state *migration =
		&step->machine->queues[NFSRDMA_FIRST];

	if (migration->purpose == NFSRDMA_TO_TRY || must_stay(step)) {
		nfsrdma_migration_cancel(step);
		return;
	}
	migration->deadline = step->now + DRAIN_PATIENCE;
	nfsrdma_enter(step, NFSRDMA_SUBSTATE_DRAINING);
	nfsrdma_emit(step, NFSRDMA_DO_DRAIN, NFSRDMA_OPEN);
}

static void follow_migration(struct nfsrdma_step *step)
{
	struct nfsrdma_queue_state *migration =
		&step->machine->queues[NFSRDMA_FIRST];
	bool is_overdue = nfsrdma_is_due(step, migration->deadline);

	if (migration->progress == NFSRDMA_ACCEPTED) {
		/* A mount may have bound its backchannel just before the drain. */
		if (is_overdue || step->event->has_backchannel)
			nfsrdma_migration_cancel(step);
	} else if (is_overdue && !nfsrdma_is_kept(step, migration)) {
		/* The server may only be slow, so the next one is kept for longer. */
		if (nfsrdma_may_be_waiting(migration))
			step->group->window_doublings = 0;
		nfsrdma_fail(step, NFSRDMA_FIRST, NFSRDMA_NO_ANSWER);
	} else {
		nfsrdma_probes_advance(step, NFSRDMA_FIRST);
	}
}

void nfsrdma_migration_advance(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	const struct nfsrdma_queue_state *open = &machine->queues[NFSRDMA_OPEN];

	if (!machine->must_reconnect && nfsrdma_must_leave(step))
		nfsrdma_reconnect_gently(step);
	if (nfsrdma_has(machine, NFSRDMA_FIRST) &&
	    !machine->queues[NFSRDMA_FIRST].is_failing)
		follow_migration(step);
	if (!open->lists_paths || open->is_failing ||
	    !nfsrdma_is_due(step, machine->next_balance))
		return;
	machine->next_balance = step->now + BALANCE_PERIOD;
	/* What keeps the policy from connecting says nothing of a path. */
	nfsrdma_list_paths(step, open->is_fallback ? NFSRDMA_FROM_OPEN_QUEUE :
						     NFSRDMA_FROM_POLICY);
}

static bool has_standby(const struct nfsrdma_step *step)
{
	const struct nfsrdma_path *path;

	nfsrdma_for_each_path(path, &step->group->paths)
		if (nfsrdma_path_works(path) &&
		    (path->has_passed ||
		     nfsrdma_may_carry(step->group, path)) &&
		    !nfsrdma_is_on(&step->machine->queues[NFSRDMA_OPEN],
				   &path->listed.key))
			return true;
	return false;
}

/* A path that still carries the open queue is not down, whatever befell another. */
static bool own_path_is_suspect(const struct nfsrdma_step *step)
{
	struct nfsrdma_path *path = nfsrdma_path_find(
		&step->group->paths, &step->machine->queues[NFSRDMA_OPEN].path);

	if (!path)
		return false;
	if (step->event->heard > path->tried_at)
		path->is_doubted = false;
	if (path->state == NFSRDMA_PATH_DOWN &&
	    step->event->heard > path->retry_at)
		nfsrdma_path_mark_up(path, step->group->instance);
	return path->state == NFSRDMA_PATH_DOWN;
}

static void start_beside(struct nfsrdma_step *step, struct nfsrdma_path *path,
			 enum nfsrdma_purpose purpose)
{
	if (!path)
		return;
	nfsrdma_enter(step, NFSRDMA_SUBSTATE_MIGRATING);
	nfsrdma_start(step, NFSRDMA_FIRST, path, purpose);
}

/* One that is known to work needs no more than a probe, where there are probes. */
static void try_unused_path(struct nfsrdma_step *step, bool can_fail_over)
{
	struct nfsrdma_path *path = nfsrdma_trial_path(step, can_fail_over);

	start_beside(step, path,
		     path && nfsrdma_path_works(path) &&
				     nfsrdma_may_carry(step->group, path) &&
				     path->listed.local_port.fabric !=
					     NFSRDMA_FABRIC_IWARP ?
			     NFSRDMA_TO_PROBE :
			     NFSRDMA_TO_TRY);
}

/* One at a time in a group, because a migration counts on both paths while it lasts. */
static bool may_start(const struct nfsrdma_step *step)
{
	const struct nfsrdma_machine *member;

	nfsrdma_for_each_member(member, step->group)
		if (member->queues[NFSRDMA_FIRST].purpose != NFSRDMA_TO_CARRY)
			return false;
	/*
	 * Clients that have no connection at all come first. But a call may wait for
	 * the migration, and a pause would waste the reference for a check.
	 */
	return step->machine->state == NFSRDMA_SUBSTATE_CONNECTED &&
	       (step->now >= step->group->backlog_until ||
		step->event->awaited_source.length ||
		nfsrdma_reference_is_fresh(step)) &&
	       !nfsrdma_siblings_wait(step->machine);
}

void nfsrdma_migration_listed(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_paths *paths = &step->group->paths;
	bool can_fail_over;

	if (step->event->listing)
		nfsrdma_paths_install(paths, step->event->listing, step->now);
	can_fail_over = has_standby(step);
	nfsrdma_emit(step, NFSRDMA_DO_SET_STANDBY, NFSRDMA_OPEN)->has_standby =
		can_fail_over;
	if (own_path_is_suspect(step) && can_fail_over)
		nfsrdma_emit(step, NFSRDMA_DO_KEEPALIVE, NFSRDMA_OPEN);

	if (!step->event->listing)
		return;
	if (paths->count == 1 && nfsrdma_is_on(&machine->queues[NFSRDMA_OPEN],
					       &paths->table->listed.key)) {
		machine->next_balance = step->now + LOOKOUT_PERIOD;
		return;
	}

	nfsrdma_load_count(step);
	nfsrdma_load_watch_losses(step);
	if (may_start(step) && nfsrdma_reference_is_due(step))
		start_beside(step, paths->table, NFSRDMA_TO_TRY);
	if (may_start(step) && step->now >= machine->next_migration &&
	    !must_stay(step))
		start_beside(step, nfsrdma_better_path(step),
			     NFSRDMA_TO_MIGRATE);
	if (may_start(step))
		try_unused_path(step, can_fail_over);
}
