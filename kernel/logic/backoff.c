// SPDX-License-Identifier: GPL-2.0
/* How long to pause between attempts. */

#include "logic/step.h"

/* How long an outage lasts before the pauses grow. */
#define BRISK_PERIOD 35000

#define DOUBLINGS_MAX 20

/* Marsaglia's xorshift, so that a simulation can be replayed from its seed. */
static __u32 next_random(struct nfsrdma_machine *machine)
{
	machine->random ^= machine->random << 13;
	machine->random ^= machine->random >> 17;
	machine->random ^= machine->random << 5;
	return machine->random;
}

/*
 * Clients that lost a server together must not return together. The pause is
 * up to a quarter longer, or shorter where that would pass reconnect-max.
 */
static __u64 with_jitter(struct nfsrdma_step *step, __u64 pause)
{
	__u64 longest = step->event->reconnect_max;

	pause += pause / 4;
	if (pause > longest)
		pause = longest;
	return pause -
	       (((__u32)pause / 5 * (__u64)next_random(step->machine)) >> 32);
}

/* Adding the time that has passed doubles the pause with each attempt. */
__u64 nfsrdma_outage_pause(struct nfsrdma_step *step)
{
	__u64 brisk_until = step->machine->outage_start + BRISK_PERIOD;
	__u64 pause = step->event->reconnect_min;

	if (step->now > brisk_until)
		pause += step->now - brisk_until;
	return with_jitter(step, pause);
}

__u64 nfsrdma_failure_pause(struct nfsrdma_step *step, unsigned int failures)
{
	unsigned int doublings = failures > DOUBLINGS_MAX ? DOUBLINGS_MAX :
							    failures - 1;

	return with_jitter(step,
			   (__u64)step->event->reconnect_min << doublings);
}

__u64 nfsrdma_longest_pause(struct nfsrdma_step *step)
{
	return with_jitter(step, step->event->reconnect_max);
}

__u64 nfsrdma_random_pause(struct nfsrdma_step *step, __u32 longest)
{
	return (longest * (__u64)next_random(step->machine)) >> 32;
}
