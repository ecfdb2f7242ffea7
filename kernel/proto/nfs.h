/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of RFC 5531, 1813 and 8881 that the transport looks at. */
#ifndef NFSRDMA_PROTO_NFS_H
#define NFSRDMA_PROTO_NFS_H

#define PROGRAM_NFS 100003
#define FLAVOR_SYS 1

enum {
	PROC3_GETATTR = 1,
	PROC3_ACCESS = 4,
	PROC3_LINK = 15,
	PROC4_COMPOUND = 1,
};

enum {
	OP4_ACCESS = 3,
	OP4_GETATTR = 9,
	OP4_LINK = 11,
	OP4_PUTFH = 22,
	OP4_READ = 25,
	OP4_SAVEFH = 32,
	OP4_EXCHANGE_ID = 42,
	OP4_CREATE_SESSION = 43,
	OP4_DESTROY_SESSION = 44,
	OP4_SEQUENCE = 53,
	OP4_DESTROY_CLIENTID = 57,
};

/* In the first word of an attribute mask, and the second. */
#define ATTR4_FSID (1U << 8)
#define ATTR4_FILEID (1U << 20)
#define ATTR4_TIME_METADATA (1U << 20)

/* Read, look up, modify, extend and delete. */
#define ACCESS_DIRECTORY 0x1f

enum {
	STATUS_OK = 0,
	STATUS_ROFS = 30,
	STATUS_DELAY = 10008, /* NFSv3 calls it JUKEBOX */
	STATUS_WRONGSEC = 10016,
	STATUS_MINOR_VERS_MISMATCH = 10021,
};

#endif /* NFSRDMA_PROTO_NFS_H */
