// SPDX-License-Identifier: GPL-2.0
/*
 * How long to keep a connection request on iWARP, where there are no probes.
 *
 * Once the provider has taken a request, TCP delivers it, so another by the
 * same path would only lengthen a busy server's queue. A request gives way
 * only to another path or other settings, and only after as long again as the
 * outage has lasted. So the load on a slow server halves each time.
 */

#include "logic/step.h"

/* The longest gap between TCP's own resends of a request. */
#define PATIENCE_MAX 64000

/* TCP does not notice a server that took a request and then lost power. */
#define FORGOTTEN_AFTER 300000

bool nfsrdma_may_be_waiting(const struct nfsrdma_queue_state *attempt)
{
	return attempt->progress == NFSRDMA_REQUESTED && !attempt->can_probe;
}

void nfsrdma_patience_begin(struct nfsrdma_step *step, enum nfsrdma_place place)
{
	struct nfsrdma_queue_state *attempt = &step->machine->queues[place];
	__u64 patience = NFSRDMA_ATTEMPT_LIMIT;

	if (attempt->purpose == NFSRDMA_TO_CARRY)
		patience += step->now - step->machine->outage_start;
	else if (!step->group->window_doublings)
		patience = PATIENCE_MAX; /* the last accept was slow */
	attempt->kept_until =
		attempt->started +
		(patience < PATIENCE_MAX ? patience : PATIENCE_MAX);
}

bool nfsrdma_is_kept(const struct nfsrdma_step *step,
		     const struct nfsrdma_queue_state *attempt)
{
	return nfsrdma_may_be_waiting(attempt) &&
	       step->now < attempt->kept_until;
}

bool nfsrdma_is_forgotten(const struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *attempt)
{
	return attempt->is_cut_off ||
	       step->now >= attempt->started + FORGOTTEN_AFTER;
}

/*
 * The server has gone silent on a connection that it served while these requests
 * waited. It has lost them with its power, or will resend its answers ever more rarely.
 */
void nfsrdma_patience_end(struct nfsrdma_step *step,
			  const struct nfsrdma_path_key *path)
{
	struct nfsrdma_queue_state *attempt;
	struct nfsrdma_machine *member;

	nfsrdma_for_each_member(member, step->group)
		for (attempt = member->queues;
		     attempt < member->queues + NFSRDMA_ATTEMPTS; attempt++)
			attempt->is_cut_off |=
				nfsrdma_is_on(attempt, path) &&
				nfsrdma_may_be_waiting(attempt) &&
				attempt->started < step->event->heard;
}
