/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the RDMA stack about the port behind a local address. */
#ifndef NFSRDMA_CORE_SURVEY_H
#define NFSRDMA_CORE_SURVEY_H

#include "core/control/ports.h"

/* Update @port, which may hold an earlier result. False if @ip has none. Sleeps. */
bool nfsrdma_survey_port(struct net *net, const struct nfsrdma_ip *ip,
			 struct nfsrdma_port *port);

#endif /* NFSRDMA_CORE_SURVEY_H */
