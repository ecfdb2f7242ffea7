/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths to one server, and what is known of their health. Like all of
 * logic/, this has no lock, clock or verb. Times are in milliseconds.
 */
#ifndef NFSRDMA_LOGIC_PATHS_H
#define NFSRDMA_LOGIC_PATHS_H

#include <nfsrdma/ip.h>
#include <nfsrdma/netlink.h>

NFSRDMA_BEGIN_DECLS

/* To the mounted address, and to each of a full list. */
#define NFSRDMA_MAX_PATHS (NFSRDMA_MAX_ADDRS + 1)

/* Routing picks the local address if there is none. */
struct nfsrdma_path_key {
	struct nfsrdma_ip local;
	struct nfsrdma_ip remote;
};

struct nfsrdma_listed_path {
	struct nfsrdma_path_key key;
	struct nfsrdma_ip source; /* the address it sends from, if known */
	struct nfsrdma_port_info local_port;
	struct nfsrdma_port_info remote_port;
	__u64 losses; /* the local port's count of lost packets */
	int node; /* the local port's NUMA node */
	bool is_primary; /* it leads to the address that was mounted */
	/* The first such path. It stands for the one that stock would take. */
	bool is_home;
	bool is_discovered;
};

/* The paths that some settings give on the interfaces as they are now. */
struct nfsrdma_listing {
	unsigned int count;
	unsigned int capacity;
	struct nfsrdma_listed_path *paths;
};

struct nfsrdma_path {
	struct nfsrdma_listed_path listed;
	enum nfsrdma_path_state state;
	enum nfsrdma_cause cause;
	__u64 retry_at; /* when it is down or skipped */
	__u64 bad_since;
	__u64 failed_at; /* when it last lost its connections */
	__u64 blamed_at; /* when it last lost those, or an attempt */
	__u64 tried_at;
	unsigned int flaps;
	bool is_doubted; /* an attempt was given up before its time */

	/* See identity.c. */
	bool was_verified; /* it has given the server's present id */
	bool gave_new_id;
	bool has_joined;

	/* See checks.c. */
	bool has_passed;
	bool awaits_reference;
	bool is_undecided; /* its latest attempt ended for want of a reference */
	bool is_ahead;
	bool is_refuted;
	__u32 passed_exports;
	__u64 changed;

	/* See load.c. */
	unsigned int users;
	__u64 bytes;
	__u64 losses_seen;
	__u64 lossy_until;
	bool has_losses_seen;
	bool was_losing;
};

struct nfsrdma_paths {
	unsigned int count;
	/* Behind those come paths that are gone, in case their address returns. */
	unsigned int known_count;
	struct nfsrdma_path table[NFSRDMA_MAX_PATHS];
};

#define nfsrdma_for_each_path(path, paths)                                  \
	for (path = (paths)->table; path < (paths)->table + (paths)->count; \
	     path++)

static inline bool nfsrdma_same_path(const struct nfsrdma_path_key *a,
				     const struct nfsrdma_path_key *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool nfsrdma_path_is_bad(const struct nfsrdma_path *path)
{
	return path->state == NFSRDMA_PATH_DOWN ||
	       path->state == NFSRDMA_PATH_SKIPPED;
}

static inline bool nfsrdma_path_works(const struct nfsrdma_path *path)
{
	return !nfsrdma_path_is_bad(path) && !path->is_doubted &&
	       path->state != NFSRDMA_PATH_UNTRIED;
}

static inline bool nfsrdma_path_is_listed(const struct nfsrdma_paths *paths,
					  const struct nfsrdma_path *path)
{
	return path && path < paths->table + paths->count;
}

/* NULL if none is listed. */
const struct nfsrdma_path *nfsrdma_home_path(const struct nfsrdma_paths *paths);
/* NULL if the table has forgotten the path. */
struct nfsrdma_path *nfsrdma_path_find(struct nfsrdma_paths *paths,
				       const struct nfsrdma_path_key *key);
/* Whether a listed path sends from @source. */
bool nfsrdma_paths_have_source(const struct nfsrdma_paths *paths,
			       const struct nfsrdma_ip *source);
/* Make the listed paths the current ones, each with its history. */
void nfsrdma_paths_install(struct nfsrdma_paths *paths,
			   const struct nfsrdma_listing *listing, __u64 now);
void nfsrdma_path_mark_up(struct nfsrdma_path *path, bool server_has_id);
/* Mark @path down if it can explain @cause, which ended an attempt or a connection. */
void nfsrdma_path_blame(struct nfsrdma_path *path, enum nfsrdma_cause cause,
			bool had_connected, __u64 now);

NFSRDMA_END_DECLS

#endif /* NFSRDMA_LOGIC_PATHS_H */
