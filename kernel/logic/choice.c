// SPDX-License-Identifier: GPL-2.0
/* Which path an attempt, a migration or a trial should take. */

#include "logic/step.h"

/* While another path stands by, a group tries one of its unused ones this often. */
#define STANDBY_PERIOD 30000

/* A call waits for the path, so it rests for no longer than this. */
#define AWAITED_REST 3000

bool nfsrdma_is_attempting(const struct nfsrdma_machine *machine,
			   const struct nfsrdma_path *path)
{
	return nfsrdma_is_on(&machine->queues[NFSRDMA_FIRST],
			     &path->listed.key) ||
	       nfsrdma_is_on(&machine->queues[NFSRDMA_HEDGED],
			     &path->listed.key);
}

bool nfsrdma_has_hope(struct nfsrdma_group *group,
		      const struct nfsrdma_machine *except)
{
	const struct nfsrdma_path *path;

	nfsrdma_for_each_path(path, &group->paths)
		if (nfsrdma_may_carry(group, path) &&
		    !nfsrdma_path_is_bad(path) && !path->is_doubted &&
		    !(except && nfsrdma_is_attempting(except, path)))
			return true;
	return false;
}

/* From the best to the worst. */
enum standing {
	ANSWERED, /* a probe has shown that it is back, or a new id that it must decide */
	SAME_SOURCE, /* so resent calls find the server's reply cache */
	OTHER_SOURCE,
	UNTRIED_FOR_HEDGE, /* a hedge is made for speed */
	DOUBTED,
	BAD,
	BEING_TRIED,
};

static enum standing standing_of(struct nfsrdma_machine *machine,
				 const struct nfsrdma_path *path)
{
	const struct nfsrdma_path *last =
		nfsrdma_path_find(&machine->group->paths, &machine->last_path);

	if (nfsrdma_is_attempting(machine, path))
		return BEING_TRIED;
	if (machine->has_answered_path &&
	    nfsrdma_same_path(&machine->answered_path, &path->listed.key))
		return ANSWERED;
	if (nfsrdma_path_is_bad(path))
		return BAD;
	if (path->is_doubted)
		return DOUBTED;
	if (nfsrdma_has_attempt(machine) && path->state == NFSRDMA_PATH_UNTRIED)
		return UNTRIED_FOR_HEDGE;
	if (!machine->group->has_connected)
		return path->listed.is_home ? SAME_SOURCE : OTHER_SOURCE;
	if (last &&
	    !nfsrdma_same_ip(&last->listed.source, &path->listed.source))
		return OTHER_SOURCE;
	return SAME_SOURCE;
}

/* Good paths go by their load, and the others take turns. */
static bool is_better_attempt(const struct nfsrdma_step *step,
			      const struct nfsrdma_path *path,
			      const struct nfsrdma_path *than)
{
	enum standing standing = standing_of(step->machine, path);
	int order = (int)standing - (int)standing_of(step->machine, than);

	if (!order && standing >= DOUBTED)
		return path->tried_at < than->tried_at;
	if (!order)
		order = nfsrdma_load_compare(step, path, than);
	if (!order)
		return nfsrdma_same_path(&step->machine->last_path,
					 &path->listed.key);
	return order < 0;
}

struct nfsrdma_path *nfsrdma_best_path(struct nfsrdma_step *step)
{
	struct nfsrdma_path *path, *best = NULL;

	nfsrdma_load_count(step);
	nfsrdma_for_each_path(path, &step->group->paths)
		if (nfsrdma_may_carry(step->group, path) &&
		    (!best || is_better_attempt(step, path, best)))
			best = path;
	return best;
}

/* Whether a connection by @path, made beside the open one, could be accepted now. */
static bool is_target(const struct nfsrdma_step *step,
		      const struct nfsrdma_path *path)
{
	const struct nfsrdma_group *group = step->group;

	if ((nfsrdma_path_is_bad(path) && step->now < path->retry_at) ||
	    (path->awaits_reference && group->reference.is_wanted))
		return false;
	return nfsrdma_may_carry(group, path) ||
	       (nfsrdma_can_check(group) && !group->reference.is_wanted &&
		!group->new_id_at);
}

static bool is_long_shot(const struct nfsrdma_path *path)
{
	return nfsrdma_path_is_bad(path) || path->is_undecided;
}

/* Working paths go by their load. The others take turns, since each try is slow. */
static bool is_better_target(const struct nfsrdma_step *step,
			     const struct nfsrdma_path *path,
			     const struct nfsrdma_path *than)
{
	if (!than)
		return true;
	if (is_long_shot(path) != is_long_shot(than))
		return is_long_shot(than);
	if (is_long_shot(path))
		return path->tried_at < than->tried_at;
	return nfsrdma_load_compare(step, path, than) < 0;
}

static struct nfsrdma_path *path_from(struct nfsrdma_step *step,
				      const struct nfsrdma_ip *source)
{
	struct nfsrdma_path *path, *best = NULL;

	if (nfsrdma_same_ip(&step->machine->queues[NFSRDMA_OPEN].source,
			    source))
		return NULL;
	nfsrdma_for_each_path(path, &step->group->paths)
		if (nfsrdma_same_ip(&path->listed.source, source) &&
		    (!nfsrdma_path_is_bad(path) ||
		     step->now >= path->blamed_at + AWAITED_REST) &&
		    nfsrdma_may_carry(step->group, path) &&
		    is_better_target(step, path, best))
			best = path;
	return best;
}

struct nfsrdma_path *nfsrdma_better_path(struct nfsrdma_step *step)
{
	struct nfsrdma_paths *paths = &step->group->paths;
	struct nfsrdma_path *path, *best = NULL;
	const struct nfsrdma_path *here = nfsrdma_path_find(
		paths, &step->machine->queues[NFSRDMA_OPEN].path);

	if (step->event->awaited_source.length)
		return path_from(step, &step->event->awaited_source);
	nfsrdma_for_each_path(path, paths)
		if (is_target(step, path) &&
		    (!nfsrdma_path_is_listed(paths, here) ||
		     nfsrdma_load_compare(step, path, here) < 0) &&
		    is_better_target(step, path, best))
			best = path;
	return best;
}

/* An administrator who lists an address wants to see at once what became of it. */
static bool is_urgent_trial(const struct nfsrdma_step *step,
			    const struct nfsrdma_path *path, bool can_fail_over)
{
	/* At the pace of standby paths, each reference would be too old for it. */
	if (path->is_undecided)
		return true;
	if (nfsrdma_path_works(path))
		return !nfsrdma_may_carry(step->group, path);
	return !can_fail_over || (path->state == NFSRDMA_PATH_UNTRIED &&
				  !path->listed.is_discovered);
}

struct nfsrdma_path *nfsrdma_trial_path(struct nfsrdma_step *step,
					bool can_fail_over)
{
	const struct nfsrdma_queue_state *open =
		&step->machine->queues[NFSRDMA_OPEN];
	struct nfsrdma_path *path, *best = NULL, *oldest = NULL;
	struct nfsrdma_group *group = step->group;

	nfsrdma_for_each_path(path, &group->paths) {
		if (path->users || nfsrdma_is_on(open, &path->listed.key) ||
		    !is_target(step, path))
			continue;
		if (is_urgent_trial(step, path, can_fail_over) &&
		    is_better_target(step, path, best))
			best = path;
		if (!oldest || path->tried_at < oldest->tried_at)
			oldest = path;
	}
	if (!best && step->now >= group->next_standby_check)
		best = oldest;
	if (best && !best->is_undecided)
		group->next_standby_check = step->now + STANDBY_PERIOD;
	return best;
}
