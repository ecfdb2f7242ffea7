// SPDX-License-Identifier: GPL-2.0
/* The state that every part of the three modules may use. */

#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "core/core.h"

struct workqueue_struct *nfsrdma_wq;
EXPORT_SYMBOL_GPL(nfsrdma_wq);

unsigned int nfsrdma_net_id;

/**
 * nfsrdma_net - find a namespace's state
 * @net: the namespace, which the state lasts as long as
 *
 * Context: Any.
 * Return: The state.
 */
struct nfsrdma_net *nfsrdma_net(const struct net *net)
{
	return net_generic(net, nfsrdma_net_id);
}
EXPORT_SYMBOL_GPL(nfsrdma_net);
