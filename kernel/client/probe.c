// SPDX-License-Identifier: GPL-2.0
/*
 * A probe is a connection request for port 0, where nothing can listen. It has
 * no queue pair, so it costs this end a cm_id and the server one reject.
 */

#include <linux/sched/mm.h>

#include "client/probe.h"

/*
 * The server's CM takes a request that names the queue pair of a live connection
 * for a sign that this one is stale. No connection has the management pair's.
 */
#define MANAGEMENT_QP 1

static int send_request(struct rdma_cm_id *id)
{
	struct rdma_conn_param param = { .qp_num = MANAGEMENT_QP };

	/* On iWARP this would be a TCP connect, which blocks. */
	if (!rdma_cap_ib_cm(id->device, id->port_num))
		return -EOPNOTSUPP;
	return rdma_connect_locked(id, &param);
}

static enum nfsrdma_probe_outcome take_event(struct rdma_cm_id *id,
					     enum rdma_cm_event_type event)
{
	struct nfsrdma_client_queue *attempt = id->context;
	u8 tos = attempt->base.params.settings.value[NFSRDMA_KEY_TOS];
	int err;

	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (tos)
			rdma_set_service_type(id, tos);
		err = rdma_resolve_route(id, NFSRDMA_RESOLVE_TIMEOUT_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		err = send_request(id);
		break;
	case RDMA_CM_EVENT_REJECTED:
		return NFSRDMA_PROBE_ANSWERED;
	default:
		return NFSRDMA_PROBE_FAILED;
	}
	return err ? NFSRDMA_PROBE_FAILED : NFSRDMA_PROBE_PENDING;
}

/* Always 0: the worker destroys the id. */
static int probe_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nfsrdma_client_queue *attempt = id->context;
	unsigned int flags = memalloc_noio_save();
	enum nfsrdma_probe_outcome outcome = take_event(id, event->event);

	memalloc_noio_restore(flags);
	if (outcome != NFSRDMA_PROBE_PENDING) {
		WRITE_ONCE(attempt->probe_outcome, outcome);
		nfsrdma_client_kick(attempt->client);
	}
	return 0;
}

void nfsrdma_probe_send(struct nfsrdma_client_queue *attempt)
{
	union nfsrdma_address local, remote;
	struct rdma_cm_id *id;

	nfsrdma_probe_cancel(attempt);
	id = rdma_create_id(attempt->client->conn.net, probe_event, attempt,
			    RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return;
	attempt->probe = id;
	nfsrdma_path_addresses(&attempt->path, &local, &remote);
	if (rdma_resolve_addr(id, local.sa.sa_family ? &local.sa : NULL,
			      &remote.sa, NFSRDMA_RESOLVE_TIMEOUT_MS))
		nfsrdma_probe_cancel(attempt);
}

/* A probe resolves the address afresh, but the request keeps its first route. */
static bool server_has_moved(const struct nfsrdma_client_queue *attempt)
{
	struct rdma_dev_addr *probed = &attempt->probe->route.addr.dev_addr;
	struct rdma_dev_addr *asked = &attempt->base.id->route.addr.dev_addr;
	/* IPoIB's queue pair number comes first, and changes with a reboot. */
	int start = rdma_addr_gid_offset(probed);

	return memcmp(probed->dst_dev_addr + start, asked->dst_dev_addr + start,
		      MAX_ADDR_LEN - start);
}

enum nfsrdma_probe_outcome
nfsrdma_probe_collect(struct nfsrdma_client_queue *attempt)
{
	enum nfsrdma_probe_outcome outcome = READ_ONCE(attempt->probe_outcome);

	if (outcome == NFSRDMA_PROBE_ANSWERED && attempt->base.id &&
	    server_has_moved(attempt))
		outcome = NFSRDMA_PROBE_ANSWERED_ELSEWHERE;
	if (outcome != NFSRDMA_PROBE_PENDING)
		nfsrdma_probe_cancel(attempt);
	return outcome;
}

void nfsrdma_probe_cancel(struct nfsrdma_client_queue *attempt)
{
	if (attempt->probe)
		rdma_destroy_id(attempt->probe);
	attempt->probe = NULL;
	attempt->probe_outcome = NFSRDMA_PROBE_PENDING;
}
