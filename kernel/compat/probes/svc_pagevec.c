// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/svc.h>

static_assert(sizeof_field(struct svc_rqst, rq_pvec));
