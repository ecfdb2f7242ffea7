// SPDX-License-Identifier: GPL-2.0
/*
 * Announcements and reports, which the server sends unasked. Each lands in a
 * receive that the client keeps for callbacks: it has two, and this server uses
 * one. The client's answer lands likewise, and only then may the next go.
 */

#include "server/announce.h"
#include "server/timing.h"

static_assert(NFSRDMA_BACKCHANNEL_CREDITS >= 2);

static void post(struct nfsrdma_server_conn *sconn, struct nfsrdma_send *send)
{
	WRITE_ONCE(sconn->awaits_noted, true);
	nfsrdma_sendq_post(&sconn->queue, &send->wr, send, NULL);
}

static bool post_announcement(struct nfsrdma_server_conn *sconn,
			      const struct nfsrdma_announcement *list)
{
	struct nfsrdma_send send;

	if (!nfsrdma_send_take(&sconn->queue, &send, 1,
			       NFSRDMA_ANNOUNCEMENT_SIZE(list->count), 0))
		return false;
	nfsrdma_announcement_encode(list, nfsrdma_send_header(&send));
	post(sconn, &send);
	return true;
}

/* A report has totals, so the next makes up for one that finds no room. */
static void post_report(struct nfsrdma_server_conn *sconn)
{
	struct nfsrdma_report report;
	struct nfsrdma_send send;

	if (!nfsrdma_timing_report(sconn, &report) ||
	    !nfsrdma_send_take(&sconn->queue, &send, 1, NFSRDMA_REPORT_SIZE, 0))
		return;
	nfsrdma_report_encode(&report, nfsrdma_send_header(&send));
	post(sconn, &send);
}

bool nfsrdma_notice_tick(struct nfsrdma_server_conn *sconn)
{
	bool must_announce = nfsrdma_announcement_is_due(sconn);

	/* Until its first call, a client may have no receive posted. */
	if (!READ_ONCE(sconn->queue.keepalive.has_received) ||
	    !sconn->queue.params.peer_offer.has_reports)
		return false;
	if (must_announce && !READ_ONCE(sconn->awaits_noted))
		nfsrdma_announce(sconn, post_announcement);
	if (!READ_ONCE(sconn->awaits_noted))
		post_report(sconn);
	return must_announce;
}
