// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static_assert(__same_type(rdma_free_hw_stats_struct,
			  void(struct rdma_hw_stats *)));
