/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Settings and the layers they come from. A policy in force never changes:
 * an edit works on a copy, which replaces it under the namespace's lock.
 */
#ifndef NFSRDMA_CORE_POLICY_H
#define NFSRDMA_CORE_POLICY_H

#include <nfsrdma/sizing.h>

#include "core/address.h"
#include "core/control/addrs.h"

struct nfsrdma_settings {
	u32 mask; /* the keys that have a value */
	u32 overlaid; /* those that a rule or a module parameter has set */
	u64 value[NFSRDMA_KEY_COUNT];
};

struct nfsrdma_scope {
	enum nfsrdma_role role;
	u8 addr_length; /* 0: the role's defaults */
	u8 prefix_length;
	u8 prefix[sizeof(struct in6_addr)];
};

struct nfsrdma_rule {
	struct nfsrdma_scope scope;
	struct nfsrdma_settings settings;
	struct nfsrdma_lists lists;
};

/* NULL stands for a policy with no rules. */
struct nfsrdma_policy {
	u32 generation;
	unsigned int count;
	struct nfsrdma_rule rules[]; /* weakest first, once finished */
};

void nfsrdma_settings_builtin(struct nfsrdma_settings *settings,
			      enum nfsrdma_role role);
void nfsrdma_settings_overlay(struct nfsrdma_settings *settings,
			      const struct nfsrdma_settings *over);
u32 nfsrdma_settings_differ(const struct nfsrdma_settings *a,
			    const struct nfsrdma_settings *b);
void nfsrdma_settings_request(const struct nfsrdma_settings *settings,
			      enum nfsrdma_role role,
			      struct nfsrdma_requested *requested);

/* Editing: copy with room for @extra rules, get and change rules, finish. */
struct nfsrdma_policy *nfsrdma_policy_copy(const struct nfsrdma_policy *policy,
					   unsigned int extra);
struct nfsrdma_rule *nfsrdma_policy_rule(struct nfsrdma_policy *policy,
					 const struct nfsrdma_scope *scope);
/* Returns NULL, or what is wrong with the policy as a whole. */
const char *nfsrdma_policy_finish(struct nfsrdma_policy *policy);
void nfsrdma_policy_free(struct nfsrdma_policy *policy);

/* @lists get no references of their own, and so last only as long as @policy. */
void nfsrdma_policy_resolve(const struct nfsrdma_policy *policy,
			    enum nfsrdma_role role,
			    const union nfsrdma_address *peer,
			    struct nfsrdma_settings *settings,
			    struct nfsrdma_lists *lists);
/* For a rail of the server's @client: take from that what is about the whole peer. */
void nfsrdma_policy_resolve_peer(const struct nfsrdma_policy *policy,
				 const union nfsrdma_address *client,
				 struct nfsrdma_settings *settings,
				 struct nfsrdma_lists *lists);
bool nfsrdma_policy_allows(const struct nfsrdma_policy *policy,
			   const union nfsrdma_address *client);
unsigned long nfsrdma_policy_memory_limit(const struct nfsrdma_policy *policy);

/* The layer that module parameters make; fixed once the module has loaded. */
const struct nfsrdma_settings *nfsrdma_module_settings(enum nfsrdma_role role);
int nfsrdma_module_settings_check(void);

#endif /* NFSRDMA_CORE_POLICY_H */
