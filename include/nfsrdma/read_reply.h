/* SPDX-License-Identifier: GPL-2.0 */
/* Where the data belongs in the reply to an NFS READ (RFC 8267). */
#ifndef NFSRDMA_READ_REPLY_H
#define NFSRDMA_READ_REPLY_H

#include <nfsrdma/types.h>

NFSRDMA_BEGIN_DECLS

struct nfsrdma_read_data {
	__u32 position; /* in the RPC message, just after the length word */
	__u32 length; /* what that word says */
};

/*
 * @reply is the first @length bytes of an RPC reply that is not wrapped by
 * RPCSEC_GSS. Returns false if the READ failed, or the bytes end before its data.
 */
bool nfsrdma_read_reply_locate(const void *reply, __u32 length,
			       __u32 nfs_version,
			       struct nfsrdma_read_data *data);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_READ_REPLY_H */
