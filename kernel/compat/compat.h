/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every source file. The sources are written for the newest
 * kernel; what an older one lacks is found by compiling the files in probes/,
 * each of which defines HAVE_ and its name if it compiles.
 */
#ifndef NFSRDMA_COMPAT_COMPAT_H
#define NFSRDMA_COMPAT_COMPAT_H

#define pr_fmt(format) "nfsrdma: " format

#include "compat/probed.h"

#endif /* NFSRDMA_COMPAT_COMPAT_H */
