// SPDX-License-Identifier: GPL-2.0
/* Tickets in private data, and announcements from a completion to the group. */

#include "client/discovery.h"
#include "core/proof.h"

static u64 proof_for(const struct nfsrdma_client_queue *attempt,
		     enum nfsrdma_role prover)
{
	const struct nfsrdma_queue_params *params = &attempt->base.params;

	return nfsrdma_proof(attempt->claim.key, prover, &params->local,
			     &params->peer);
}

/* With a list, an announcement still gives the speeds of the server's ports. */
static bool takes_announcements(const struct nfsrdma_client_queue *queue)
{
	return queue->base.params.settings.value[NFSRDMA_KEY_REMOTE_ADDRS];
}

static bool makes_claim(const struct nfsrdma_client_queue *attempt)
{
	return attempt->claim.address.length == attempt->path.remote.length;
}

/*
 * The home path comes as itself, as it would with stock, so that a host can be given
 * a new address. But routing may also have moved it to another of the rails.
 */
static bool is_rerouted(const struct nfsrdma_client_queue *attempt)
{
	struct nfsrdma_ip source = nfsrdma_ip_of(&attempt->base.params.local);
	struct nfsrdma_client *client = attempt->client;
	bool is_rail;

	spin_lock(&client->lock);
	is_rail = !client->stopping &&
		  nfsrdma_group_has_rail(client->group, &source);
	spin_unlock(&client->lock);
	return is_rail && !nfsrdma_same_ip(&source, &attempt->claim.address);
}

void nfsrdma_discovery_offer(struct nfsrdma_client_queue *attempt,
			     struct nfsrdma_offer *offer)
{
	offer->instance = attempt->base.conn->state->instance;
	offer->takes_announcements = takes_announcements(attempt);
	if (attempt->is_home && !is_rerouted(attempt))
		attempt->claim = (struct nfsrdma_ticket){};
	if (!makes_claim(attempt))
		return;
	offer->has_claim = true;
	offer->has_proof = true;
	memcpy(offer->claim, attempt->claim.address.bytes,
	       sizeof(offer->claim));
	offer->proof = proof_for(attempt, NFSRDMA_ROLE_CLIENT);
}

void nfsrdma_discovery_describe(struct nfsrdma_client_queue *attempt,
				struct nfsrdma_machine_event *event)
{
	const struct nfsrdma_queue_params *params = &attempt->base.params;
	const struct nfsrdma_offer *offer = &params->peer_offer;

	event->source = nfsrdma_ip_of(&params->local);
	event->is_joined = makes_claim(attempt) && offer->has_proof &&
			   offer->proof ==
				   proof_for(attempt, NFSRDMA_ROLE_SERVER);
	attempt->identity = event->is_joined ? attempt->claim.address :
					       event->source;
	if (offer->has_key) {
		event->ticket.address = event->source;
		memcpy(event->ticket.key, offer->key, sizeof(offer->key));
	}
	event->lists_paths = attempt->lists.of[NFSRDMA_LOCAL_ADDRS] ||
			     attempt->lists.of[NFSRDMA_REMOTE_ADDRS] ||
			     (takes_announcements(attempt) &&
			      (offer->has_key || event->is_joined));
}

/* Only a queue that is open has shown whose announcement it is, so it waits there. */
bool nfsrdma_announcement_receive(struct nfsrdma_client_queue *queue,
				  const struct nfsrdma_buffer *buffer)
{
	struct nfsrdma_announcement *announcement;

	if (!takes_announcements(queue))
		return false;
	announcement = kmalloc(sizeof(*announcement), GFP_NOIO);
	if (!announcement ||
	    !nfsrdma_announcement_decode(announcement, buffer->data[0],
					 buffer->length,
					 queue->path.remote.length)) {
		kfree(announcement);
		return false;
	}
	kfree(xchg(&queue->announcement, announcement));
	nfsrdma_client_kick(queue->client);
	return true;
}

bool nfsrdma_announcement_collect(struct nfsrdma_client_queue *queue)
{
	struct nfsrdma_announcement *announcement =
		xchg(&queue->announcement, NULL);
	struct nfsrdma_client_group *group = queue->client->group;
	bool is_news;

	if (!announcement)
		return false;
	spin_lock(&group->lock);
	is_news = queue->path.remote.length ==
			  nfsrdma_ip_of(&group->address).length &&
		  memcmp(&group->announcement, announcement,
			 sizeof(*announcement));
	if (is_news)
		group->announcement = *announcement;
	spin_unlock(&group->lock);
	kfree(announcement);
	return is_news;
}
