// SPDX-License-Identifier: GPL-2.0
#include <linux/sunrpc/svc.h>

static_assert(__same_type(((struct svc_serv *)NULL)->sv_cb_list, struct lwq));
