// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a new connection may carry the group's mounts.
 *
 * The home path is trusted as stock trusts it, and defines the server. An nfsrdma
 * server gives it a ticket. By any other path, the two ends then prove to each
 * other that they have that ticket, and the server takes the connection for one
 * from the home path's address. Without that proof a path must pass a check.
 */

#include "logic/step.h"

static bool home_works(const struct nfsrdma_group *group)
{
	const struct nfsrdma_path *home = nfsrdma_home_path(&group->paths);

	return home && nfsrdma_path_works(home);
}

/* Another path has given a new id, and the home path has yet to say or to fail. */
static bool awaits_home(const struct nfsrdma_group *group)
{
	const struct nfsrdma_path *home = nfsrdma_home_path(&group->paths);

	return group->new_id_at && home &&
	       !(nfsrdma_path_is_bad(home) &&
		 home->tried_at >= group->new_id_at &&
		 home->blamed_at > group->new_id_at);
}

/* A new mount must not take the last working path from the older ones. */
static bool pass_holds(const struct nfsrdma_group *group,
		       const struct nfsrdma_path *path)
{
	return path->has_passed &&
	       (path->passed_exports == group->exports || !home_works(group));
}

/* Until one has answered, any listed path to the mounted address is as good as home. */
static bool may_be_first(const struct nfsrdma_group *group,
			 const struct nfsrdma_path *path)
{
	return !group->has_connected && path->listed.is_primary &&
	       !path->listed.is_discovered;
}

bool nfsrdma_may_carry(const struct nfsrdma_group *group,
		       const struct nfsrdma_path *path)
{
	if (path->listed.is_home || may_be_first(group, path))
		return true;
	if (awaits_home(group))
		return false;
	return group->ticket.address.length || pass_holds(group, path);
}

static bool is_same_ticket(const struct nfsrdma_ticket *a,
			   const struct nfsrdma_ticket *b)
{
	return nfsrdma_same_ip(&a->address, &b->address) &&
	       a->key[0] == b->key[0] && a->key[1] == b->key[1];
}

/* It came as itself before the group had this ticket, and could now be joined. */
static bool missed_ticket(const struct nfsrdma_group *group,
			  const struct nfsrdma_queue_state *open)
{
	return group->ticket.address.length &&
	       !nfsrdma_same_ip(&open->source, &group->ticket.address) &&
	       !is_same_ticket(&open->claim, &group->ticket);
}

bool nfsrdma_must_leave(const struct nfsrdma_step *step)
{
	const struct nfsrdma_queue_state *open =
		&step->machine->queues[NFSRDMA_OPEN];
	struct nfsrdma_group *group = step->group;
	const struct nfsrdma_path *path;

	if (open->is_failing || (open->is_home && !open->is_joined))
		return false;
	if (open->is_joined)
		return group->ticket.address.length &&
		       !nfsrdma_same_ip(&open->claim.address,
					&group->ticket.address);
	path = nfsrdma_path_find(&group->paths, &open->path);
	return home_works(group) &&
	       (missed_ticket(group, open) ||
		!(path && (path->listed.is_home || pass_holds(group, path))));
}

static bool has_open_queue(const struct nfsrdma_group *group)
{
	const struct nfsrdma_machine *member;

	nfsrdma_for_each_member(member, group)
		if (nfsrdma_has(member, NFSRDMA_OPEN))
			return true;
	return false;
}

/* What was found out about the old server says nothing of the new one. */
static void change_instance(struct nfsrdma_step *step, __u64 instance)
{
	struct nfsrdma_group *group = step->group;
	struct nfsrdma_machine *member;
	struct nfsrdma_path *path;

	group->instance = instance;
	for (path = group->paths.table;
	     path < group->paths.table + group->paths.known_count; path++) {
		path->was_verified = false;
		path->has_passed = false;
		if (path->cause == NFSRDMA_CAUSE_WRONG_SERVER) {
			path->state = NFSRDMA_PATH_UNTRIED;
			path->cause = NFSRDMA_CAUSE_NONE;
		}
	}
	nfsrdma_for_each_member(member, group)
		if (member->port == step->machine->port &&
		    nfsrdma_has(member, NFSRDMA_OPEN) &&
		    member->queues[NFSRDMA_OPEN].instance != instance)
			nfsrdma_notify(step, member,
				       NFSRDMA_SIBLING_MET_NEW_SERVER);
}

static void define_server(struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *queue)
{
	struct nfsrdma_group *group = step->group;
	struct nfsrdma_path *path;

	if (group->instance != queue->instance)
		change_instance(step, queue->instance);
	if (!queue->is_joined)
		group->ticket = queue->ticket;
	group->new_id_at = 0;
	if (queue->is_home)
		group->home_source = queue->source;
	/* If the server is the same after all, those paths lead to another. */
	nfsrdma_for_each_path(path, &group->paths) {
		path->was_verified &= !path->gave_new_id;
		path->gave_new_id = false;
	}
}

static struct nfsrdma_queue_state *queue_of(const struct nfsrdma_step *step)
{
	return &step->machine->queues[step->event->place];
}

static enum nfsrdma_trust refuse(struct nfsrdma_step *step,
				 enum nfsrdma_objection objection)
{
	nfsrdma_fail(step, step->event->place, objection);
	return NFSRDMA_UNDECIDED;
}

static enum nfsrdma_trust trust(struct nfsrdma_step *step,
				struct nfsrdma_path *path)
{
	struct nfsrdma_queue_state *queue = queue_of(step);
	struct nfsrdma_group *group = step->group;

	if (queue->payload < group->payload)
		return refuse(step, NFSRDMA_SMALLER_PAYLOAD);
	queue->progress = NFSRDMA_ACCEPTED;
	if (!group->payload)
		group->payload = queue->payload;
	if (queue->defines_server)
		define_server(step, queue);
	group->has_connected = true;
	if (!path)
		return NFSRDMA_TRUSTED;
	path->has_passed |= queue->defines_server && !queue->is_home;
	path->has_joined |= queue->is_joined && !queue->is_home;
	nfsrdma_path_mark_up(path, group->instance);
	return NFSRDMA_TRUSTED;
}

static enum nfsrdma_trust start_check(struct nfsrdma_step *step)
{
	struct nfsrdma_queue_state *queue = queue_of(step);

	queue->progress = NFSRDMA_CHECKING;
	queue->can_probe = false;
	queue->is_vouched = false;
	queue->deadline = step->now + NFSRDMA_ATTEMPT_LIMIT;
	nfsrdma_emit(step, NFSRDMA_DO_CHECK, step->event->place);
	return NFSRDMA_UNDECIDED;
}

/* Other paths would be refused in turn, each after a wait at a server that is busy. */
static void prefer_home(struct nfsrdma_step *step)
{
	const struct nfsrdma_path *home =
		nfsrdma_home_path(&step->group->paths);
	struct nfsrdma_machine *machine = step->machine;

	if (!home || nfsrdma_has(machine, NFSRDMA_OPEN))
		return;
	machine->has_answered_path = true;
	machine->answered_path = home->listed.key;
}

/*
 * The server has restarted, or this is another. The home path decides. Only if a
 * new attempt there fails is the id believed, from an address that has matched before.
 */
static enum nfsrdma_trust judge_new_id(struct nfsrdma_step *step,
				       struct nfsrdma_path *path)
{
	struct nfsrdma_queue_state *queue = queue_of(step);

	prefer_home(step);
	if (!queue->is_primary && !(queue->instance && path->was_verified))
		return refuse(step, NFSRDMA_OTHER_SERVER);
	path->gave_new_id = true;
	if (!step->group->new_id_at)
		step->group->new_id_at = step->now;
	if (awaits_home(step->group))
		return NFSRDMA_PREMATURE;
	if (!queue->is_primary && has_open_queue(step->group))
		return refuse(step, NFSRDMA_OTHER_SERVER);
	if (!nfsrdma_can_check(step->group))
		return refuse(step, NFSRDMA_CANNOT_CHECK);
	queue->defines_server = true;
	return start_check(step);
}

static enum nfsrdma_trust judge_unproven(struct nfsrdma_step *step,
					 struct nfsrdma_path *path)
{
	struct nfsrdma_group *group = step->group;

	if (queue_of(step)->instance != group->instance)
		return judge_new_id(step, path);
	if (path->listed.is_discovered)
		return refuse(step, NFSRDMA_OTHER_SERVER);
	if (pass_holds(group, path))
		return trust(step, path);
	if (nfsrdma_can_check(group))
		return start_check(step);
	return nfsrdma_may_carry(group, path) ?
		       refuse(step, NFSRDMA_CANNOT_CHECK) :
		       NFSRDMA_PREMATURE;
}

enum nfsrdma_trust nfsrdma_judge_established(struct nfsrdma_step *step)
{
	const struct nfsrdma_machine_event *event = step->event;
	struct nfsrdma_queue_state *queue = queue_of(step);
	struct nfsrdma_group *group = step->group;
	struct nfsrdma_path *path =
		nfsrdma_path_find(&group->paths, &queue->path);

	queue->instance = event->instance;
	queue->lists_paths = event->lists_paths;
	queue->payload = event->payload;
	queue->source = event->source;
	queue->ticket = event->ticket;
	queue->is_joined = event->is_joined;
	queue->defines_server = queue->is_home || (path && !queue->is_joined &&
						   may_be_first(group, path));

	if (queue->is_home && queue->purpose == NFSRDMA_TO_TRY &&
	    nfsrdma_needs_reference(group)) {
		define_server(step, queue);
		return start_check(step);
	}
	if (queue->defines_server)
		return trust(step, path);
	if (!path || !is_same_ticket(&queue->claim, &group->ticket))
		return NFSRDMA_PREMATURE;
	return queue->is_joined ? trust(step, path) :
				  judge_unproven(step, path);
}

enum nfsrdma_trust nfsrdma_judge_checked(struct nfsrdma_step *step)
{
	struct nfsrdma_queue_state *queue = queue_of(step);
	struct nfsrdma_group *group = step->group;
	struct nfsrdma_path *path =
		nfsrdma_path_find(&group->paths, &queue->path);
	bool knows_server;

	/* The server may have changed again while it was being asked. */
	if (!path || (queue->is_home || !queue->defines_server ?
			      queue->instance != group->instance :
			      !is_same_ticket(&queue->claim, &group->ticket)))
		return NFSRDMA_PREMATURE;
	if (queue->is_home) {
		nfsrdma_reference_set(step, queue->is_joined ?
						    &queue->claim.address :
						    &queue->source);
		return trust(step, path);
	}

	/* Anyone can repeat an id, so it counts only where there can be no proof. */
	knows_server = queue->is_primary || queue->defines_server ||
		       path->has_passed ||
		       (queue->instance && !group->ticket.address.length);
	switch (nfsrdma_check_judge(step, path, &queue->source, knows_server)) {
	case NFSRDMA_PASSED:
		return trust(step, path);
	case NFSRDMA_FOUND_OTHER_SERVER:
		return refuse(step, NFSRDMA_OTHER_SERVER);
	case NFSRDMA_FOUND_OTHER_ACCESS:
		return refuse(step, NFSRDMA_OTHER_ACCESS);
	default:
		return nfsrdma_has(step->machine, NFSRDMA_OPEN) ?
			       NFSRDMA_PREMATURE :
			       refuse(step, NFSRDMA_CANNOT_CHECK);
	}
}
