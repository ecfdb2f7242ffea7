// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/sched.h>

/* It came with the scheduler's test of tk_rpc_status. */
static_assert(__same_type(rpc_task_set_rpc_status,
			  bool(struct rpc_task *, int)));
