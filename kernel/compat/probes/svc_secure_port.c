// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/svc_xprt.h>

static_assert(sizeof_field(struct svc_xprt_ops, xpo_secure_port));
