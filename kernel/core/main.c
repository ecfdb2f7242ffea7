// SPDX-License-Identifier: GPL-2.0
/* The core module's start and end, and those of each network namespace. */

#include <linux/module.h>
#include <linux/random.h>

#include "core/core.h"
#include "core/control/netlink.h"
#include "core/control/peer.h"
#include "core/control/policy.h"
#include "core/rdma/cq.h"
#include "core/xprt.h"

static int __net_init net_init(struct net *net)
{
	struct nfsrdma_net *state = nfsrdma_net(net);

	mutex_init(&state->lock);
	xa_init_flags(&state->conns, XA_FLAGS_ALLOC1);
	INIT_LIST_HEAD(&state->listeners);
	nfsrdma_peers_init(&state->peers);
	mutex_init(&state->pools_lock);
	INIT_LIST_HEAD(&state->pools);
	nfsrdma_history_init(&state->history, nfsrdma_netlink_notify);
	nfsrdma_ports_init(&state->ports, net);
	state->server_memory_limit = nfsrdma_policy_memory_limit(NULL);
	state->instance = get_random_u64() | 1;
	return 0;
}

/*
 * No connection or listener is left: each holds a reference to the namespace,
 * and one to the client or server module, which depends on this one.
 */
static void __net_exit net_exit(struct net *net)
{
	struct nfsrdma_net *state = nfsrdma_net(net);

	WARN_ON_ONCE(!xa_empty(&state->conns));
	WARN_ON_ONCE(!list_empty(&state->listeners));
	WARN_ON_ONCE(atomic_long_read(&state->server_memory));
	xa_destroy(&state->conns);
	nfsrdma_peers_destroy(&state->peers);
	nfsrdma_history_destroy(&state->history);
	nfsrdma_ports_destroy(&state->ports);
	nfsrdma_policy_free(state->policy);
}

static struct pernet_operations net_ops = {
	.init = net_init,
	.exit = net_exit,
	.id = &nfsrdma_net_id,
	.size = sizeof(struct nfsrdma_net),
};

static int __init nfsrdma_core_init(void)
{
	int err = nfsrdma_module_settings_check();

	if (err)
		return err;
	nfsrdma_wq = alloc_workqueue("nfsrdma", WQ_UNBOUND, 0);
	if (!nfsrdma_wq)
		return -ENOMEM;
	nfsrdma_poll_wq = alloc_workqueue(
		"nfsrdma-poll", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!nfsrdma_poll_wq) {
		err = -ENOMEM;
		goto destroy_wq;
	}
	err = nfsrdma_xprt_init();
	if (err)
		goto destroy_poll_wq;
	err = register_pernet_subsys(&net_ops);
	if (err)
		goto free_reserve;
	err = genl_register_family(&nfsrdma_family);
	if (err)
		goto unregister_net;
	return 0;

unregister_net:
	unregister_pernet_subsys(&net_ops);
free_reserve:
	nfsrdma_xprt_exit();
destroy_poll_wq:
	destroy_workqueue(nfsrdma_poll_wq);
destroy_wq:
	destroy_workqueue(nfsrdma_wq);
	return err;
}

static void __exit nfsrdma_core_exit(void)
{
	genl_unregister_family(&nfsrdma_family);
	unregister_pernet_subsys(&net_ops);
	nfsrdma_xprt_exit();
	destroy_workqueue(nfsrdma_poll_wq);
	destroy_workqueue(nfsrdma_wq);
}

module_init(nfsrdma_core_init);
module_exit(nfsrdma_core_exit);

MODULE_DESCRIPTION("NFS over RDMA: what the client and the server share");
MODULE_LICENSE("GPL");
MODULE_VERSION(NFSRDMA_VERSION);
