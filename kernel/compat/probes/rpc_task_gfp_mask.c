// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/sched.h>

static_assert(__same_type(rpc_task_gfp_mask, gfp_t(void)));
