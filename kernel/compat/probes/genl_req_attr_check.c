// SPDX-License-Identifier: GPL-2.0
#include <net/genetlink.h>

#ifndef GENL_REQ_ATTR_CHECK
#error
#endif
