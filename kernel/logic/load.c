// SPDX-License-Identifier: GPL-2.0
/*
 * Spreading connections by capacity. Paths can share a port at either end, so
 * the load is that of the two ports: their connections, divided by their speed.
 * A connection moves only if that lowers the load of its busier port, or else of
 * the other one, so the moves come to an end.
 */

#include "logic/step.h"

#define LOAD_SCALE (1ULL << 32)

/*
 * A port is lossy if it loses so many packets in each of two periods, and more
 * than one for so many bytes that the group has moved through it.
 */
#define LOSS_PERIOD 6000
#define LOSSES_MIN 2
#define BYTES_PER_LOSS (4ULL << 20)

/* Only traffic can show that it has recovered. */
#define LOSSY_REST 60000

void nfsrdma_load_count(struct nfsrdma_step *step)
{
	struct nfsrdma_paths *paths = &step->group->paths;
	const struct nfsrdma_queue_state *queue;
	const struct nfsrdma_machine *member;
	struct nfsrdma_path *path;

	if (paths->count == 1)
		return;
	nfsrdma_for_each_path(path, paths) {
		path->users = 0;
		nfsrdma_for_each_member(member, step->group)
			for (queue = member->queues;
			     member != step->machine &&
			     queue < member->queues + NFSRDMA_PLACES;
			     queue++)
				path->users +=
					queue->purpose < NFSRDMA_TO_TRY &&
					nfsrdma_is_on(queue, &path->listed.key);
	}
}

struct load {
	__u64 busier;
	__u64 other;
};

static struct load load_of(const struct nfsrdma_paths *paths,
			   const struct nfsrdma_listed_path *listed)
{
	__u64 local = 1, remote = 1;
	const struct nfsrdma_path *path;

	nfsrdma_for_each_path(path, paths) {
		if (path->listed.local_port.id == listed->local_port.id)
			local += path->users;
		if (path->listed.remote_port.id == listed->remote_port.id)
			remote += path->users;
	}
	local = nfsrdma_divide(local * LOAD_SCALE, listed->local_port.speed);
	remote = nfsrdma_divide(remote * LOAD_SCALE, listed->remote_port.speed);
	return local > remote ? (struct load){ local, remote } :
				(struct load){ remote, local };
}

static int compare(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

int nfsrdma_load_compare(const struct nfsrdma_step *step,
			 const struct nfsrdma_path *a,
			 const struct nfsrdma_path *b)
{
	struct load left = load_of(&step->group->paths, &a->listed);
	struct load right = load_of(&step->group->paths, &b->listed);
	int node = step->event->node;
	int order =
		compare(a->lossy_until > step->now, b->lossy_until > step->now);

	if (!order)
		order = compare(left.busier, right.busier);
	if (!order)
		order = compare(left.other, right.other);
	if (!order)
		order = compare(a->listed.node != node, b->listed.node != node);
	return order ? order : compare(a->users, b->users);
}

static bool is_losing(const struct nfsrdma_paths *paths,
		      const struct nfsrdma_path *path)
{
	const struct nfsrdma_path *other;
	__u64 bytes = 0, losses = path->listed.losses - path->losses_seen;

	nfsrdma_for_each_path(other, paths)
		if (other->listed.local_port.id == path->listed.local_port.id)
			bytes += other->bytes;
	/* The count starts again with a new device. */
	return bytes && path->listed.losses > path->losses_seen &&
	       losses >= LOSSES_MIN && losses > bytes / BYTES_PER_LOSS;
}

void nfsrdma_load_watch_losses(struct nfsrdma_step *step)
{
	struct nfsrdma_machine *machine = step->machine;
	struct nfsrdma_paths *paths = &step->group->paths;
	struct nfsrdma_path *path =
		nfsrdma_path_find(paths, &machine->queues[NFSRDMA_OPEN].path);

	if (path)
		path->bytes += step->event->bytes - machine->bytes_seen;
	machine->bytes_seen = step->event->bytes;
	if (step->now < step->group->next_loss_check)
		return;
	step->group->next_loss_check = step->now + LOSS_PERIOD;

	nfsrdma_for_each_path(path, paths) {
		bool loses = path->has_losses_seen && is_losing(paths, path);

		if (loses && path->was_losing)
			path->lossy_until = step->now + LOSSY_REST;
		path->was_losing = loses;
	}
	nfsrdma_for_each_path(path, paths) {
		path->bytes = 0;
		path->losses_seen = path->listed.losses;
		path->has_losses_seen = true;
	}
}
