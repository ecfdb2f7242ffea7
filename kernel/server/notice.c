// SPDX-License-Identifier: GPL-2.0
/*
 * Announcements and reports, which the server sends unasked. Each lands in a
 * receive that the client keeps for callbacks: it has two, and this server uses
 * one. The client's answer lands likewise, and only then may the next go.
 */

#include "server/announce.h"
#include "server/timing.h"

static_assert(NFSRDMA_BACKCHANNEL_CREDITS >= 2);

static bool take_turn(struct nfsrdma_server_conn *sconn)
{
	return sconn->queue.params.peer_offer.has_reports &&
	       !atomic_xchg(&sconn->awaits_noted, true);
}

static bool give_up_turn(struct nfsrdma_server_conn *sconn)
{
	atomic_set_release(&sconn->awaits_noted, false);
	return false;
}

static bool post_announcement(struct nfsrdma_server_conn *sconn,
			      const struct nfsrdma_announcement *list)
{
	struct nfsrdma_send send;

	if (!take_turn(sconn))
		return false;
	if (!nfsrdma_send_take(&sconn->queue, &send, 1,
			       NFSRDMA_ANNOUNCEMENT_SIZE(list->count), 0))
		return give_up_turn(sconn);
	nfsrdma_announcement_encode(list, nfsrdma_send_header(&send));
	nfsrdma_sendq_post(&sconn->queue, &send.wr, &send, NULL);
	return true;
}

/*
 * A report only ever follows a reply. On a quiet connection it would act as a
 * keepalive, and end the connection in a pause of the fabric that a call outlasts.
 * It has totals, so the next makes up for one that finds no room.
 */
void nfsrdma_notice_replied(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_report report;
	struct nfsrdma_send send;

	if (likely(jiffies - READ_ONCE(sconn->reported_at) < HZ) ||
	    !take_turn(sconn))
		return;
	if (!nfsrdma_timing_report(sconn, &report) ||
	    !nfsrdma_send_take(&sconn->queue, &send, 1, NFSRDMA_REPORT_SIZE,
			       0)) {
		give_up_turn(sconn);
		return;
	}
	nfsrdma_report_encode(&report, nfsrdma_send_header(&send));
	nfsrdma_sendq_post(&sconn->queue, &send.wr, &send, NULL);
}

bool nfsrdma_notice_tick(struct nfsrdma_server_conn *sconn)
{
	bool must_announce = nfsrdma_announcement_is_due(sconn);

	/* Until its first call, a client may have no receive posted. */
	if (!READ_ONCE(sconn->queue.keepalive.has_received) ||
	    !sconn->queue.params.peer_offer.has_reports)
		return false;
	if (must_announce && !atomic_read(&sconn->awaits_noted))
		nfsrdma_announce(sconn, post_announcement);
	return must_announce;
}
