/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an RPC task shows of its NFS operation. The message itself may be
 * encrypted. A change to these conventions of the NFS client does not show in a
 * compile probe, so read this file against each new kernel.
 */
#ifndef NFSRDMA_COMPAT_NFS_PRIVATE_H
#define NFSRDMA_COMPAT_NFS_PRIVATE_H

#include <linux/nfs_fs.h>
#include <linux/sunrpc/clnt.h>

enum nfsrdma_nfs_call {
	NFSRDMA_NFS_OTHER,
	NFSRDMA_NFS_MOUNT_BEGINS,
	NFSRDMA_NFS_FSINFO, /* NFS asks it of the root of each new mount */
	/* Only the reply cache, which goes by address, keeps it from running twice. */
	NFSRDMA_NFS_NOT_IDEMPOTENT,
};

static inline enum nfsrdma_nfs_call nfsrdma_nfs3_call(u32 procedure)
{
	if (procedure == NFS3PROC_FSINFO)
		return NFSRDMA_NFS_FSINFO;
	return procedure == NFS3PROC_SETATTR || (procedure >= NFS3PROC_CREATE &&
						 procedure <= NFS3PROC_LINK) ?
		       NFSRDMA_NFS_NOT_IDEMPOTENT :
		       NFSRDMA_NFS_OTHER;
}

static inline enum nfsrdma_nfs_call
nfsrdma_nfs4_call(const struct rpc_task *task)
{
	switch (task->tk_msg.rpc_proc->p_statidx) {
	case NFSPROC4_CLNT_LOOKUP_ROOT:
		return NFSRDMA_NFS_MOUNT_BEGINS;
	case NFSPROC4_CLNT_FSINFO:
		return NFSRDMA_NFS_FSINFO;
	case NFSPROC4_CLNT_SETATTR:
	case NFSPROC4_CLNT_REMOVE:
	case NFSPROC4_CLNT_RENAME:
	case NFSPROC4_CLNT_LINK:
	case NFSPROC4_CLNT_SYMLINK:
	case NFSPROC4_CLNT_CREATE:
		/* NFS sets this flag on the calls of a session, which has a cache. */
		return task->tk_flags & RPC_TASK_MOVEABLE ?
			       NFSRDMA_NFS_OTHER :
			       NFSRDMA_NFS_NOT_IDEMPOTENT;
	default:
		return NFSRDMA_NFS_OTHER;
	}
}

static inline enum nfsrdma_nfs_call
nfsrdma_nfs_call(const struct rpc_task *task)
{
	const struct rpc_clnt *clnt = task->tk_client;

	if (clnt->cl_prog != NFS_PROGRAM)
		return NFSRDMA_NFS_OTHER;
	if (clnt->cl_vers == 3)
		return nfsrdma_nfs3_call(task->tk_msg.rpc_proc->p_proc);
	return clnt->cl_vers == 4 ? nfsrdma_nfs4_call(task) : NFSRDMA_NFS_OTHER;
}

/* For NFSRDMA_NFS_FSINFO. */
static inline const struct nfs_fh *
nfsrdma_fsinfo_handle(const struct rpc_task *task)
{
#if IS_ENABLED(CONFIG_NFS_V4)
	const struct nfs4_fsinfo_arg *arguments = task->tk_msg.rpc_argp;

	if (task->tk_client->cl_vers == 4)
		return arguments->fh;
#endif
	return task->tk_msg.rpc_argp;
}

#endif /* NFSRDMA_COMPAT_NFS_PRIVATE_H */
