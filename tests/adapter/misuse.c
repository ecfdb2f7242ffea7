// SPDX-License-Identifier: GPL-2.0
/*
 * A careless consumer, to show that the profiles bite. It uses public verbs on
 * a queue pair connected to itself. Write a RoCE device's name to the "misuse"
 * parameter, then read back each attempt's name and its errno, 0 if allowed.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "adapter.h"

/* rxe rounds this up to 15. */
#define DEPTH 8

struct attempt {
	const char *name;
	int (*act)(struct ib_qp *qp);
	u32 depth, sge, ird, ord, mr_pages;
};

static char results[512];

static int post_write(struct ib_qp *qp, int flags)
{
	struct ib_rdma_wr write = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .send_flags = flags },
	};

	return ib_post_send(qp, &write.wr, NULL);
}

static int post_writes(struct ib_qp *qp, int count, int flags)
{
	int error = 0;

	while (count-- && !error)
		error = post_write(qp, flags);
	return error;
}

static int poll_one(struct ib_qp *qp)
{
	struct ib_wc wc;
	int tries;

	for (tries = 0; tries < 1000; tries++) {
		if (ib_poll_cq(qp->send_cq, 1, &wc) == 1)
			return wc.status == IB_WC_SUCCESS ? 0 : -EIO;
		msleep(20);
	}
	return -ETIMEDOUT;
}

static int fill_exactly(struct ib_qp *qp)
{
	return post_writes(qp, DEPTH, IB_SEND_SIGNALED);
}

static int overfill(struct ib_qp *qp)
{
	return post_writes(qp, DEPTH + 1, IB_SEND_SIGNALED);
}

/* The completion frees the first slot, and none of those that follow it. */
static int overfill_unsignalled(struct ib_qp *qp)
{
	return post_write(qp, IB_SEND_SIGNALED)	     ?:
		       post_writes(qp, DEPTH - 1, 0) ?:
		       poll_one(qp)		     ?:
						       post_writes(qp, 2, 0);
}

/* The last request's completion frees all that went before it. */
static int refill(struct ib_qp *qp)
{
	return post_writes(qp, DEPTH - 1, 0)		?:
		       post_write(qp, IB_SEND_SIGNALED) ?:
		       poll_one(qp)			?:
							  fill_exactly(qp);
}

static int overfill_receives(struct ib_qp *qp)
{
	struct ib_recv_wr wr = {};
	int i, error = 0;

	for (i = 0; i <= DEPTH && !error; i++)
		error = ib_post_recv(qp, &wr, NULL);
	return error;
}

static int read_two_sges(struct ib_qp *qp)
{
	struct ib_sge sges[2] = {};
	struct ib_rdma_wr read = {
		.wr = { .opcode = IB_WR_RDMA_READ,
			.sg_list = sges,
			.num_sge = ARRAY_SIZE(sges) },
	};

	return ib_post_send(qp, &read.wr, NULL);
}

static int invalidate(struct ib_qp *qp)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV };

	return ib_post_send(qp, &wr, NULL);
}

static const struct attempt attempts[] = {
	{ "fill", fill_exactly },
	{ "refill", refill },
	{ "overfill", overfill },
	{ "overfill-unsignalled", overfill_unsignalled },
	{ "overfill-receives", overfill_receives },
	{ "read-2-sges", read_two_sges, .sge = 2 },
	{ "invalidate", invalidate },
	{ "depth-33", .depth = 33 },
	{ "sges-3", .sge = 3 },
	{ "ird-5", .ird = 5 },
	{ "ord-2", .ord = 2 },
	{ "region-16", .mr_pages = 16 },
	{ "region-17", .mr_pages = 17 },
};

static int address_self(struct ib_device *device, struct rdma_ah_attr *ah)
{
	const struct ib_gid_attr *own;
	int index, error;

	for (index = 0; index < 16; index++) {
		own = rdma_get_gid_attr(device, 1, index);
		if (IS_ERR(own))
			continue;
		if (!ipv6_addr_v4mapped((const struct in6_addr *)&own->gid)) {
			rdma_put_gid_attr(own);
			continue;
		}
		ah->type = rdma_ah_find_type(device, 1);
		rdma_ah_set_port_num(ah, 1);
		rdma_ah_set_grh(ah, NULL, 0, index, 1, 0);
		rdma_ah_set_dgid_raw(ah, (void *)own->gid.raw);
		error = rdma_read_gid_l2_fields(own, NULL, ah->roce.dmac);
		rdma_put_gid_attr(own);
		return error;
	}
	return -EADDRNOTAVAIL;
}

static int connect_self(struct ib_qp *qp, const struct attempt *attempt)
{
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT |
				IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			       IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC |
			       IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			       IB_QP_RNR_RETRY | IB_QP_SQ_PSN |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IB_ACCESS_REMOTE_READ |
				   IB_ACCESS_REMOTE_WRITE,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.max_dest_rd_atomic = attempt->ird ?: 1,
		.max_rd_atomic = attempt->ord ?: 1,
	};
	int state, error = address_self(qp->device, &attr.ah_attr);

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS && !error; state++) {
		attr.qp_state = state;
		error = ib_modify_qp(qp, &attr, IB_QP_STATE | masks[state]);
	}
	return error;
}

static int attempt_queue(struct ib_pd *pd, const struct attempt *attempt)
{
	struct ib_cq *cq = ib_alloc_cq(pd->device, NULL, 64, 0, IB_POLL_DIRECT);
	struct ib_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = attempt->depth ?: DEPTH,
			 .max_recv_wr = DEPTH,
			 .max_send_sge = attempt->sge ?: 1,
			 .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_qp *qp;
	int error;

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	qp = ib_create_qp(pd, &init);
	if (IS_ERR(qp)) {
		ib_free_cq(cq);
		return PTR_ERR(qp);
	}
	error = connect_self(qp, attempt);
	if (!error && attempt->act)
		error = attempt->act(qp);
	ib_destroy_qp(qp);
	ib_free_cq(cq);
	return error;
}

static int attempt_region(struct ib_pd *pd, u32 pages)
{
	struct ib_mr *mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, pages);

	return IS_ERR(mr) ? PTR_ERR(mr) : ib_dereg_mr(mr);
}

static int attempt_all(struct ib_device *device)
{
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	int i, length = 0;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	for (i = 0; i < ARRAY_SIZE(attempts); i++) {
		const struct attempt *attempt = &attempts[i];
		int error = attempt->mr_pages ?
				    attempt_region(pd, attempt->mr_pages) :
				    attempt_queue(pd, attempt);

		length += scnprintf(results + length, sizeof(results) - length,
				    "%s %d\n", attempt->name, -error);
	}
	ib_dealloc_pd(pd);
	return 0;
}

static int misuse_run(const char *name, const struct kernel_param *param)
{
	struct ib_device *device = adapter_device_get(name);
	int error;

	if (!device)
		return -ENODEV;
	error = rdma_protocol_roce(device, 1) ? attempt_all(device) :
						-EOPNOTSUPP;
	ib_device_put(device);
	return error;
}

static int misuse_show(char *buffer, const struct kernel_param *param)
{
	return strscpy(buffer, results, sizeof(results));
}

static const struct kernel_param_ops misuse_ops = {
	.get = misuse_show,
	.set = misuse_run,
};
module_param_cb(misuse, &misuse_ops, NULL, 0644);
MODULE_PARM_DESC(misuse, "Write a device's name to overstep its limits");
