// SPDX-License-Identifier: GPL-2.0
/* The table of paths, and how long a path rests after a failure. */

#include "logic/paths.h"

/* After a failed attempt; and after a lost connection, doubling if it flaps. */
#define RETRY_REST 3000
#define FLAP_REST 4000
#define FLAP_DOUBLINGS 2
#define FLAP_MEMORY 120000
#define SKIP_REST 15000

/* A path that stays bad rests for an eighth of that time, since a fleet tries it. */
#define LASTING_SHARE 8
#define LASTING_REST_MAX 60000

/* Finding another server can take four connections, and it seldom becomes the right one. */
#define WRONG_SERVER_REST_MAX 600000

const struct nfsrdma_path *nfsrdma_home_path(const struct nfsrdma_paths *paths)
{
	return paths->count && paths->table->listed.is_home ? paths->table :
							      NULL;
}

bool nfsrdma_paths_have_source(const struct nfsrdma_paths *paths,
			       const struct nfsrdma_ip *source)
{
	const struct nfsrdma_path *path;

	nfsrdma_for_each_path(path, paths)
		if (nfsrdma_same_ip(&path->listed.source, source))
			return true;
	return false;
}

struct nfsrdma_path *nfsrdma_path_find(struct nfsrdma_paths *paths,
				       const struct nfsrdma_path_key *key)
{
	unsigned int i;

	for (i = 0; i < paths->known_count; i++)
		if (nfsrdma_same_path(&paths->table[i].listed.key, key))
			return &paths->table[i];
	return NULL;
}

static bool is_listed(const struct nfsrdma_path *path,
		      const struct nfsrdma_listing *listing)
{
	unsigned int i;

	for (i = 0; i < listing->count; i++)
		if (nfsrdma_same_path(&path->listed.key,
				      &listing->paths[i].key))
			return true;
	return false;
}

/* A full table has a path that is gone, since a listed one is not in it yet. */
static struct nfsrdma_path *spare_entry(struct nfsrdma_paths *paths,
					const struct nfsrdma_listing *listing)
{
	struct nfsrdma_path *path;

	if (paths->known_count < NFSRDMA_MAX_PATHS)
		return &paths->table[paths->known_count++];
	path = &paths->table[NFSRDMA_MAX_PATHS - 1];
	while (path > paths->table && is_listed(path, listing))
		path--;
	return path;
}

void nfsrdma_paths_install(struct nfsrdma_paths *paths,
			   const struct nfsrdma_listing *listing, __u64 now)
{
	struct nfsrdma_path *path, displaced;
	unsigned int i;

	for (i = 0; i < listing->count; i++) {
		path = nfsrdma_path_find(paths, &listing->paths[i].key);
		if (!path) {
			path = spare_entry(paths, listing);
			*path = (struct nfsrdma_path){ .tried_at = now };
		}
		path->listed = listing->paths[i];
		displaced = paths->table[i];
		paths->table[i] = *path;
		*path = displaced;
	}
	paths->count = listing->count;
}

void nfsrdma_path_mark_up(struct nfsrdma_path *path, bool server_has_id)
{
	path->cause = NFSRDMA_CAUSE_NONE;
	path->is_doubted = false;
	path->was_verified = server_has_id;
	path->state = NFSRDMA_PATH_UP;
}

static bool can_explain(enum nfsrdma_cause cause, bool had_connected)
{
	switch (cause) {
	case NFSRDMA_CAUSE_RETRY_EXCEEDED:
	case NFSRDMA_CAUSE_PEER_SILENT:
	case NFSRDMA_CAUSE_DEVICE_REMOVED:
	case NFSRDMA_CAUSE_PORT_DOWN:
	case NFSRDMA_CAUSE_ADAPTER_ERROR:
		return true;
	case NFSRDMA_CAUSE_ADMIN:
	case NFSRDMA_CAUSE_OUT_OF_MEMORY:
		return false;
	default:
		return !had_connected;
	}
}

void nfsrdma_path_blame(struct nfsrdma_path *path, enum nfsrdma_cause cause,
			bool had_connected, __u64 now)
{
	__u64 longest = cause == NFSRDMA_CAUSE_WRONG_SERVER ?
				WRONG_SERVER_REST_MAX :
				LASTING_REST_MAX;
	__u64 lasting, rest = RETRY_REST;

	if (!can_explain(cause, had_connected))
		return;

	/* The connections that a path loses together are one flap. */
	if (had_connected && !nfsrdma_path_is_bad(path)) {
		if (now > path->failed_at + FLAP_MEMORY)
			path->flaps = 0;
		path->failed_at = now;
		path->flaps += path->flaps <= FLAP_DOUBLINGS;
	}
	if (had_connected && path->flaps)
		rest = FLAP_REST << (path->flaps - 1);

	if (!nfsrdma_path_is_bad(path))
		path->bad_since = now;
	path->cause = cause;
	path->state = NFSRDMA_PATH_DOWN;
	if (cause == NFSRDMA_CAUSE_WRONG_SERVER ||
	    cause == NFSRDMA_CAUSE_NOT_EXPORTED ||
	    cause == NFSRDMA_CAUSE_PAYLOAD_TOO_SMALL) {
		path->state = NFSRDMA_PATH_SKIPPED;
		rest = SKIP_REST;
	}
	path->blamed_at = now;
	lasting = (now - path->bad_since) / LASTING_SHARE;
	if (lasting > rest)
		rest = lasting < longest ? lasting : longest;
	path->retry_at = now + rest;
}
