/* SPDX-License-Identifier: GPL-2.0 */
/* One step of the machine, as the files that take it see each other. */
#ifndef NFSRDMA_LOGIC_STEP_H
#define NFSRDMA_LOGIC_STEP_H

#include "logic/machine.h"

NFSRDMA_BEGIN_DECLS

struct nfsrdma_step {
	struct nfsrdma_machine *machine;
	struct nfsrdma_group *group;
	const struct nfsrdma_machine_event *event;
	struct nfsrdma_actions *actions;
	__u64 now;
	bool wakes_siblings;
};

/* What one member of a group tells another. */
enum {
	NFSRDMA_SIBLING_FAILED = 1 << 0, /* see sibling_failure */
	NFSRDMA_SIBLING_CONNECTED = 1 << 1,
	NFSRDMA_SIBLING_LOST_PATH = 1 << 2,
	NFSRDMA_SIBLING_MET_NEW_SERVER = 1 << 3,
};

/* Each port of an address may have a server of its own. */
static inline bool nfsrdma_is_sibling(const struct nfsrdma_machine *machine,
				      const struct nfsrdma_machine *other)
{
	return other != machine && other->port == machine->port;
}

/* step.c */
struct nfsrdma_action *nfsrdma_emit(struct nfsrdma_step *step,
				    enum nfsrdma_action_type type,
				    enum nfsrdma_place place);
void nfsrdma_enter(struct nfsrdma_step *step, enum nfsrdma_substate state);
/* Whether @when has come. If not, the timer will fire by then. */
bool nfsrdma_is_due(struct nfsrdma_step *step, __u64 when);
void nfsrdma_notify(struct nfsrdma_step *step, struct nfsrdma_machine *member,
		    unsigned int notices);
void nfsrdma_list_paths(struct nfsrdma_step *step,
			enum nfsrdma_settings_source source);
/* With no @path, the attempt fails at once. */
void nfsrdma_start(struct nfsrdma_step *step, enum nfsrdma_place place,
		   struct nfsrdma_path *path, enum nfsrdma_purpose purpose);
void nfsrdma_fail(struct nfsrdma_step *step, enum nfsrdma_place place,
		  enum nfsrdma_objection objection);
/* Forget the attempt in @place, if there is one. This says nothing of its path. */
void nfsrdma_drop(struct nfsrdma_step *step, enum nfsrdma_place place);

/* backoff.c. Each has jitter. */
__u64 nfsrdma_outage_pause(struct nfsrdma_step *step);
__u64 nfsrdma_failure_pause(struct nfsrdma_step *step, unsigned int failures);
__u64 nfsrdma_longest_pause(struct nfsrdma_step *step);
__u64 nfsrdma_random_pause(struct nfsrdma_step *step, __u32 longest);

/* window.c */
/* Take a turn to connect, or a place in the line for one. */
bool nfsrdma_turn_take(struct nfsrdma_step *step);
void nfsrdma_turn_leave(struct nfsrdma_step *step);
void nfsrdma_backlog_note(struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *accepted);
/* A new mount must not wait out a long pause for its reference. */
void nfsrdma_backlog_shorten(struct nfsrdma_group *group, __u64 now);
void nfsrdma_window_widen(struct nfsrdma_step *step, __u64 accept_time);
void nfsrdma_window_shut(struct nfsrdma_step *step);
bool nfsrdma_siblings_wait(const struct nfsrdma_machine *machine);

/* load.c */
/* Count the users of each path, leaving out the machine itself. */
void nfsrdma_load_count(struct nfsrdma_step *step);
/* After counting. Less than 0 if @a is the better path, and 0 if neither is. */
int nfsrdma_load_compare(const struct nfsrdma_step *step,
			 const struct nfsrdma_path *a,
			 const struct nfsrdma_path *b);
/* With the paths listed and counted: note which of them lose packets. */
void nfsrdma_load_watch_losses(struct nfsrdma_step *step);

/* choice.c. The first three return NULL if no path will do. */
struct nfsrdma_path *nfsrdma_best_path(struct nfsrdma_step *step);
/* One that is better than the open queue's; one whose health is to be found out. */
struct nfsrdma_path *nfsrdma_better_path(struct nfsrdma_step *step);
struct nfsrdma_path *nfsrdma_trial_path(struct nfsrdma_step *step,
					bool can_fail_over);
/* Whether a path is neither down nor in doubt; with @except, nor being tried by it. */
bool nfsrdma_has_hope(struct nfsrdma_group *group,
		      const struct nfsrdma_machine *except);
bool nfsrdma_is_attempting(const struct nfsrdma_machine *machine,
			   const struct nfsrdma_path *path);

/* identity.c */
enum nfsrdma_trust {
	NFSRDMA_UNDECIDED, /* it is being checked, or has been failed */
	NFSRDMA_TRUSTED, /* and accepted for the group's mounts */
	NFSRDMA_PREMATURE, /* drop it; a later attempt will know more */
};

/* For the queue in the event's place, at ESTABLISHED and at CHECKED. */
enum nfsrdma_trust nfsrdma_judge_established(struct nfsrdma_step *step);
enum nfsrdma_trust nfsrdma_judge_checked(struct nfsrdma_step *step);
/* Whether a connection by @path can be accepted without a check. */
bool nfsrdma_may_carry(const struct nfsrdma_group *group,
		       const struct nfsrdma_path *path);
/* Whether the open queue has lost the right to carry the group's mounts. */
bool nfsrdma_must_leave(const struct nfsrdma_step *step);

/* checks.c */
enum nfsrdma_check_verdict {
	NFSRDMA_PASSED,
	NFSRDMA_NEEDS_REFERENCE,
	NFSRDMA_FOUND_OTHER_SERVER,
	NFSRDMA_FOUND_OTHER_ACCESS,
};

/* Whether the reference covers the exports that are mounted now. */
bool nfsrdma_can_check(const struct nfsrdma_group *group);
bool nfsrdma_reference_is_fresh(const struct nfsrdma_step *step);
bool nfsrdma_needs_reference(const struct nfsrdma_group *group);
/* Whether to try the home path now, for a reference or for the server's id. */
bool nfsrdma_reference_is_due(const struct nfsrdma_step *step);
/* These two take the event's answers. */
void nfsrdma_reference_set(struct nfsrdma_step *step,
			   const struct nfsrdma_ip *source);
enum nfsrdma_check_verdict nfsrdma_check_judge(struct nfsrdma_step *step,
					       struct nfsrdma_path *path,
					       const struct nfsrdma_ip *source,
					       bool knows_server);

/* fallback.c */
/* Whether the next attempt is to have the last settings that worked. */
bool nfsrdma_fallback_is_next(struct nfsrdma_step *step);
/* The new settings of @attempt that could make it fail with @cause. */
__u32 nfsrdma_suspect_keys(const struct nfsrdma_queue_state *attempt,
			   enum nfsrdma_cause cause);
/* @attempt has failed. True if older settings are left to try. */
bool nfsrdma_fallback_suspect(struct nfsrdma_machine *machine,
			      const struct nfsrdma_queue_state *attempt,
			      enum nfsrdma_cause cause);
/* @attempt has connected. True if the policy must first fail once more. */
bool nfsrdma_fallback_is_early(struct nfsrdma_machine *machine,
			       const struct nfsrdma_queue_state *attempt);
/* @queue is about to open. Returns why it lacks the policy's settings, if it does. */
struct nfsrdma_refusal
nfsrdma_fallback_settle(struct nfsrdma_machine *machine,
			const struct nfsrdma_queue_state *queue);
void nfsrdma_fallback_forget(struct nfsrdma_machine *machine);

/* probes.c */
void nfsrdma_probes_begin(struct nfsrdma_step *step, enum nfsrdma_place place);
void nfsrdma_probes_advance(struct nfsrdma_step *step,
			    enum nfsrdma_place place);
void nfsrdma_probe_answered(struct nfsrdma_step *step,
			    enum nfsrdma_place place);
/* Whether the server is known to be there, so that @attempt only waits its turn. */
bool nfsrdma_is_vouched(const struct nfsrdma_machine *machine,
			const struct nfsrdma_queue_state *attempt);

/* patience.c */
void nfsrdma_patience_begin(struct nfsrdma_step *step,
			    enum nfsrdma_place place);
/* Whether nothing can show if @attempt is lost or waits at the server. */
bool nfsrdma_may_be_waiting(const struct nfsrdma_queue_state *attempt);
/* Whether @attempt may not give way to another path or other settings yet. */
bool nfsrdma_is_kept(const struct nfsrdma_step *step,
		     const struct nfsrdma_queue_state *attempt);
/* Whether @attempt is lost, or has waited for longer than any backlog explains. */
bool nfsrdma_is_forgotten(const struct nfsrdma_step *step,
			  const struct nfsrdma_queue_state *attempt);
/* The open queue by @path has just died of silence. */
void nfsrdma_patience_end(struct nfsrdma_step *step,
			  const struct nfsrdma_path_key *path);

/* attempts.c, while there is no open queue. */
void nfsrdma_attempts_advance(struct nfsrdma_step *step);
void nfsrdma_attempts_listed(struct nfsrdma_step *step);
void nfsrdma_attempt_failed(struct nfsrdma_step *step,
			    enum nfsrdma_place place);
/* Drop both attempts, and make a new one without a pause. */
void nfsrdma_attempts_restart(struct nfsrdma_step *step);
void nfsrdma_wake_tasks(struct nfsrdma_step *step, enum nfsrdma_cause cause);
void nfsrdma_open(struct nfsrdma_step *step, enum nfsrdma_place place);

/* migration.c, while there is one. */
void nfsrdma_migration_advance(struct nfsrdma_step *step);
void nfsrdma_migration_listed(struct nfsrdma_step *step);
void nfsrdma_migration_accepted(struct nfsrdma_step *step);
void nfsrdma_migration_cancel(struct nfsrdma_step *step);
/* Finish the RPCs in flight, and then connect afresh. */
void nfsrdma_reconnect_gently(struct nfsrdma_step *step);

/* ending.c: the open queue has been closed. */
void nfsrdma_closed(struct nfsrdma_step *step);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_LOGIC_STEP_H */
