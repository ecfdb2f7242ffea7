// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static_assert(sizeof_field(struct ib_device_attr, kernel_cap_flags));
