/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pages of a READ or WRITE, from the arguments of its RPC task. A change to
 * these conventions of the NFS client does not show in a compile probe, so read
 * this file against each new kernel.
 */
#ifndef NFSRDMA_COMPAT_NFS_IO_H
#define NFSRDMA_COMPAT_NFS_IO_H

#include <linux/nfs_fs.h>
#include <linux/sunrpc/clnt.h>

enum nfsrdma_nfs_io_kind {
	NFSRDMA_NFS_NO_IO,
	NFSRDMA_NFS_READ,
	NFSRDMA_NFS_READ_PLUS, /* Linux does not choose it on an RDMA mount */
	NFSRDMA_NFS_WRITE,
};

struct nfsrdma_nfs_io {
	enum nfsrdma_nfs_io_kind kind;
	unsigned int page_count; /* 0 if the call moves no file data */
	struct page **pages;
};

static inline enum nfsrdma_nfs_io_kind
nfsrdma_nfs_io_kind(const struct rpc_task *task)
{
	const struct rpc_procinfo *procedure = task->tk_msg.rpc_proc;
	u32 version = task->tk_client->cl_vers, read, write;

	if (task->tk_client->cl_prog != NFS_PROGRAM)
		return NFSRDMA_NFS_NO_IO;
	if (version == 4) {
		read = NFSPROC4_CLNT_READ;
		write = NFSPROC4_CLNT_WRITE;
	} else {
		read = version == 3 ? NFS3PROC_READ : NFSPROC_READ;
		write = version == 3 ? NFS3PROC_WRITE : NFSPROC_WRITE;
	}
	if (procedure->p_statidx == read)
		return NFSRDMA_NFS_READ;
	if (procedure->p_statidx == write)
		return NFSRDMA_NFS_WRITE;
	/* Older kernels have no number for it. */
	return procedure->p_statidx > NFSPROC4_CLNT_COPY &&
			       !strcmp(procedure->p_name, "READ_PLUS") ?
		       NFSRDMA_NFS_READ_PLUS :
		       NFSRDMA_NFS_NO_IO;
}

static inline struct nfsrdma_nfs_io nfsrdma_nfs_io(const struct rpc_task *task)
{
	struct nfsrdma_nfs_io io = { nfsrdma_nfs_io_kind(task) };
	const struct nfs_pgio_args *arguments = task->tk_msg.rpc_argp;

	if (io.kind == NFSRDMA_NFS_NO_IO || !arguments->count)
		return io;
	/* After a short transfer, the base can lie beyond the first page. */
	io.pages = arguments->pages + (arguments->pgbase >> PAGE_SHIFT);
	io.page_count = DIV_ROUND_UP(offset_in_page(arguments->pgbase) +
					     arguments->count,
				     PAGE_SIZE);
	return io;
}

#endif /* NFSRDMA_COMPAT_NFS_IO_H */
