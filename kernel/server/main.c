// SPDX-License-Identifier: GPL-2.0
/* The server module: nfsd's transport class "rdma", and its callback transport. */

#include <linux/module.h>

#include "compat/sunrpc.h"
#include "server/duplicate.h"
#include "server/gss.h"
#include "server/ready.h"

static struct svc_xprt_class server_class;

static struct svc_xprt *create(struct svc_serv *serv, struct net *net,
			       struct sockaddr *address, int length, int flags)
{
	return nfsrdma_listener_create(&server_class, serv, net, address,
				       length);
}

static void detach(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		nfsrdma_listener_detach(xprt);
	else
		nfsrdma_server_conn_detach(xprt);
}

static void release(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		nfsrdma_listener_free(xprt);
	else
		nfsrdma_server_conn_put(nfsrdma_server_conn_of(xprt));
}

static void address_removed(struct svc_xprt *xprt)
{
	nfsrdma_queue_fail(&nfsrdma_server_conn_of(xprt)->queue,
			   NFSRDMA_CAUSE_PORT_DOWN,
			   "the address that the client mounted was removed");
}

/* ready.c offers nfsd only connections that have room. */
static int has_room(struct svc_xprt *xprt)
{
	return true;
}

static const struct svc_xprt_ops server_ops = {
	.xpo_create = create,
	.xpo_accept = nfsrdma_listener_accept,
	.xpo_has_wspace = has_room,
	.xpo_recvfrom = nfsrdma_recvfrom,
	.xpo_sendto = nfsrdma_sendto,
	.xpo_result_payload = nfsrdma_result_payload,
	.xpo_release_ctxt = nfsrdma_release_call,
	.xpo_detach = detach,
	.xpo_free = release,
	.xpo_kill_temp_xprt = address_removed,
	NFSRDMA_SVC_SECURE_PORT(nfsrdma_set_secure)
};

static struct svc_xprt_class server_class = {
	.xcl_name = "rdma",
	.xcl_owner = THIS_MODULE,
	.xcl_ops = &server_ops,
	.xcl_max_payload = NFSRDMA_PAYLOAD_MAX,
	.xcl_ident = XPRT_TRANSPORT_RDMA,
};

static int register_classes(void)
{
	int err = xprt_register_transport(&nfsrdma_callback_class);

	if (err)
		return err;
	err = svc_reg_xprt_class(&server_class);
	if (err)
		xprt_unregister_transport(&nfsrdma_callback_class);
	return err;
}

static int __init nfsrdma_server_init(void)
{
	int err;

	nfsrdma_duplicates_init();
	nfsrdma_gss_init();
	err = nfsrdma_schedulers_init();
	if (err)
		return err;
	err = register_classes();
	if (err)
		nfsrdma_schedulers_exit();
	if (err == -EEXIST) {
		pr_err("stock-loaded: rpcrdma.ko holds the RDMA transport's name; run 'nfsrdmactl activate'\n");
		return -EBUSY; /* modprobe takes -EEXIST for success */
	}
	return err;
}

static void __exit nfsrdma_server_exit(void)
{
	svc_unreg_xprt_class(&server_class);
	xprt_unregister_transport(&nfsrdma_callback_class);
	/* A rejected connection's worker drops its reference before it returns. */
	flush_workqueue(nfsrdma_wq);
	nfsrdma_schedulers_exit();
}

module_init(nfsrdma_server_init);
module_exit(nfsrdma_server_exit);

MODULE_DESCRIPTION("NFS over RDMA: the server transport");
MODULE_LICENSE("GPL");
MODULE_VERSION(NFSRDMA_VERSION);
