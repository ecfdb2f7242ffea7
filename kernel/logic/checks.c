// SPDX-License-Identifier: GPL-2.0
/*
 * Judging a path to a server that cannot prove itself. The path passes if the
 * server answers a check (nfsrdma/check.h) as it does by the home path, whose
 * answers are the reference.
 *
 * Two servers that were set up alike can agree in all but the ctimes of their
 * exports' roots. A root may also change between two checks. So a later ctime
 * passes only if it lies between those of two references that are close in time.
 */

#include "logic/step.h"

#define REFERENCE_FRESH 5000

/* The pause after a try that gave no reference, or one that was too old for its check. */
#define REFERENCE_RETRY 15000

/* The longest that an NFSv4 mount is expected to take from one export to the next. */
#define MOUNT_STEP 3000

/*
 * An NFSv4 mount walks from the server's root through exports that no check has
 * covered. No path may pass until it has stopped, or it could take that path.
 * Rails that have a ticket need no check, but a reference in case of a restart.
 */
void nfsrdma_mount_walks(struct nfsrdma_group *group, bool begins, __u64 now)
{
	nfsrdma_backlog_shorten(group, now);
	if (!group->ticket.address.length &&
	    (begins || now < group->mounting_until))
		group->mounting_until = now + MOUNT_STEP;
}

bool nfsrdma_can_check(const struct nfsrdma_group *group)
{
	return group->exports && group->reference.exports == group->exports &&
	       group->reference.answers.found &&
	       group->reference.taken_at >= group->mounting_until;
}

bool nfsrdma_reference_is_fresh(const struct nfsrdma_step *step)
{
	return step->now <= step->group->reference.taken_at + REFERENCE_FRESH;
}

bool nfsrdma_needs_reference(const struct nfsrdma_group *group)
{
	return group->exports &&
	       (group->reference.is_wanted || !nfsrdma_can_check(group));
}

/*
 * A group whose server proves itself takes one too. If that server restarts while
 * the home path is down, the proofs are gone and only the reference is left.
 */
bool nfsrdma_reference_is_due(const struct nfsrdma_step *step)
{
	const struct nfsrdma_path *home =
		nfsrdma_home_path(&step->group->paths);
	struct nfsrdma_reference *reference = &step->group->reference;

	if (!home || step->now < reference->next_try ||
	    step->now < step->group->mounting_until ||
	    (nfsrdma_path_is_bad(home) && step->now < home->retry_at))
		return false;
	if (!step->group->new_id_at && !nfsrdma_needs_reference(step->group))
		return false;
	reference->next_try = step->now + REFERENCE_RETRY;
	return true;
}

static void pass(struct nfsrdma_path *path, __u32 exports)
{
	path->has_passed = true;
	path->passed_exports = exports;
}

void nfsrdma_reference_set(struct nfsrdma_step *step,
			   const struct nfsrdma_ip *source)
{
	struct nfsrdma_reference *reference = &step->group->reference;
	const struct nfsrdma_machine_event *event = step->event;
	struct nfsrdma_path *path;

	if (!event->answers.found)
		return;
	nfsrdma_for_each_path(path, &step->group->paths) {
		if (path->is_ahead && reference->exports == event->exports &&
		    step->now <= reference->taken_at + 2 * REFERENCE_FRESH) {
			path->is_refuted = (__s64)(event->answers.changed -
						   path->changed) < 0;
			if (!path->is_refuted)
				pass(path, event->exports);
		}
		path->is_ahead = false;
		path->awaits_reference = false;
	}
	*reference = (struct nfsrdma_reference){
		.answers = event->answers,
		.source = *source,
		.exports = event->exports,
		.taken_at = step->now,
	};
}

static enum nfsrdma_check_verdict judge_ctimes(struct nfsrdma_step *step,
					       struct nfsrdma_path *path)
{
	struct nfsrdma_reference *reference = &step->group->reference;
	__u64 changed = step->event->answers.changed;
	bool was_refuted = path->is_refuted;

	path->is_refuted = false;
	if (changed == reference->answers.changed)
		return NFSRDMA_PASSED;
	if (was_refuted || (__s64)(changed - reference->answers.changed) < 0)
		return NFSRDMA_FOUND_OTHER_SERVER;
	path->is_ahead = nfsrdma_reference_is_fresh(step);
	path->changed = changed;
	if (!path->is_ahead)
		reference->next_try = step->now + REFERENCE_RETRY;
	return NFSRDMA_NEEDS_REFERENCE;
}

static enum nfsrdma_check_verdict judge_answers(const struct nfsrdma_step *step,
						const struct nfsrdma_ip *source)
{
	const struct nfsrdma_reference *reference = &step->group->reference;
	const struct nfsrdma_answers *answers = &step->event->answers;

	if (answers->server && reference->answers.server &&
	    answers->server != reference->answers.server)
		return NFSRDMA_FOUND_OTHER_SERVER;
	/* An export cannot tell two paths from one address apart. */
	if (answers->access != reference->answers.access)
		return nfsrdma_same_ip(source, &reference->source) ?
			       NFSRDMA_FOUND_OTHER_SERVER :
			       NFSRDMA_FOUND_OTHER_ACCESS;
	return answers->files == reference->answers.files &&
			       answers->server == reference->answers.server ?
		       NFSRDMA_PASSED :
		       NFSRDMA_FOUND_OTHER_SERVER;
}

enum nfsrdma_check_verdict nfsrdma_check_judge(struct nfsrdma_step *step,
					       struct nfsrdma_path *path,
					       const struct nfsrdma_ip *source,
					       bool knows_server)
{
	struct nfsrdma_reference *reference = &step->group->reference;
	enum nfsrdma_check_verdict verdict = NFSRDMA_NEEDS_REFERENCE;

	if (step->event->exports == reference->exports)
		verdict = judge_answers(step, source);
	if (verdict == NFSRDMA_PASSED && !knows_server)
		verdict = judge_ctimes(step, path);

	path->awaits_reference = verdict == NFSRDMA_NEEDS_REFERENCE;
	path->is_undecided = path->awaits_reference;
	if (verdict == NFSRDMA_PASSED)
		pass(path, reference->exports);
	else if (verdict != NFSRDMA_NEEDS_REFERENCE)
		path->has_passed = false;
	/* The cure for a failure may have changed the answers by the home path too. */
	reference->is_wanted |= verdict != NFSRDMA_PASSED &&
				(verdict == NFSRDMA_NEEDS_REFERENCE ||
				 !nfsrdma_reference_is_fresh(step));
	return verdict;
}
