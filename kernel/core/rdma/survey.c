// SPDX-License-Identifier: GPL-2.0
/* A port's device, speed and losses. Binding a cm_id finds the port and holds it. */

#include <rdma/rdma_cm.h>

#include "core/address.h"
#include "core/rdma/quirks.h"
#include "core/rdma/survey.h"

/* Some drivers take the RTNL for the speed, so it is not asked for each time. */
#define SPEED_PERIOD (60 * HZ)

/* A soft provider gives its link's speed, which it comes nowhere near. */
#define SOFT_PROVIDER_SHARE 100

static u32 lane_speed(u32 speed)
{
	/* In Mb/s, from SDR to XDR, by the bit in the port's attributes. */
	static const u32 speeds[] = { 2500,  5000,  10000,  10000, 14000,
				      25000, 50000, 100000, 200000 };

	return speed ? speeds[min_t(u32, __fls(speed), ARRAY_SIZE(speeds) - 1)] :
		       0;
}

static void ask_speed(const struct rdma_cm_id *id, struct nfsrdma_port *port)
{
	struct ib_port_attr attr;

	if (port->speed_at && jiffies - port->speed_at < SPEED_PERIOD)
		return;
	if (ib_query_port(id->device, id->port_num, &attr))
		return;
	port->speed_at = jiffies ?: 1;
	/* A port that is down keeps the speed that it had. */
	if (attr.state == IB_PORT_DOWN && port->info.speed)
		return;
	port->info.speed = lane_speed(attr.active_speed) *
			   max(ib_width_enum_to_int(attr.active_width), 0);
	if (nfsrdma_is_soft_provider(id->device))
		port->info.speed /= SOFT_PROVIDER_SHARE;
}

static void ask_losses(const struct rdma_cm_id *id, struct nfsrdma_port *port)
{
	const struct ib_device_ops *ops = &id->device->ops;
	struct rdma_hw_stats *stats;
	int i;

	if (!ops->alloc_hw_port_stats || !ops->get_hw_stats)
		return;
	stats = ops->alloc_hw_port_stats(id->device, id->port_num);
	if (IS_ERR_OR_NULL(stats))
		return;
	if (ops->get_hw_stats(id->device, stats, id->port_num, 0) >= 0) {
		port->losses = 0;
		for (i = 0; i < stats->num_counters; i++)
			if (nfsrdma_counts_losses(
				    nfsrdma_hw_stat_name(stats, i)))
				port->losses += stats->value[i];
	}
	rdma_free_hw_stats_struct(stats);
}

static enum nfsrdma_fabric fabric_of(const struct rdma_cm_id *id)
{
	if (rdma_protocol_iwarp(id->device, id->port_num))
		return NFSRDMA_FABRIC_IWARP;
	return rdma_protocol_roce(id->device, id->port_num) ?
		       NFSRDMA_FABRIC_ROCE :
		       NFSRDMA_FABRIC_INFINIBAND;
}

/* A device that is being removed waits for the id, which goes in a moment. */
static int ignore_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

bool nfsrdma_survey_port(struct net *net, const struct nfsrdma_ip *ip,
			 struct nfsrdma_port *port)
{
	struct rdma_cm_id *id =
		rdma_create_id(net, ignore_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	union nfsrdma_address address;
	bool is_found;

	if (IS_ERR(id))
		return false;
	nfsrdma_address_set_ip(&address, ip);
	is_found = !rdma_bind_addr(id, &address.sa) && id->device;
	if (is_found) {
		strscpy(port->device, dev_name(&id->device->dev),
			sizeof(port->device));
		port->number = id->port_num;
		port->node = ibdev_to_node(id->device);
		port->info.fabric = fabric_of(id);
		ask_speed(id, port);
		ask_losses(id, port);
	}
	rdma_destroy_id(id);
	return is_found;
}
