// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/sched.h>

static_assert(sizeof(&rpc_task_gfp_mask));
