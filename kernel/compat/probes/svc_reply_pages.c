// SPDX-License-Identifier: GPL-2.0
/* This field came with the reply's own array of pages. */
#include <linux/sunrpc/svc.h>

static_assert(sizeof_field(struct svc_rqst, rq_pages_nfree));
