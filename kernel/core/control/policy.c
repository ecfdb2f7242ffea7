// SPDX-License-Identifier: GPL-2.0
/* Rules, and the settings that they give a peer. */

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <nfsrdma/values.h>

#include "core/control/policy.h"

#define AUTO_MEMORY_SHARE 8

static_assert(NFSRDMA_KEY_COUNT <= 32, "a key mask is a u32");

void nfsrdma_settings_builtin(struct nfsrdma_settings *settings,
			      enum nfsrdma_role role)
{
	unsigned int key;

	memset(settings, 0, sizeof(*settings));
	for (key = 1; key < NFSRDMA_KEY_COUNT; key++) {
		if (!nfsrdma_key_has_role(key, role))
			continue;
		settings->mask |= BIT(key);
		settings->value[key] = nfsrdma_key_info(key)->preset[role];
	}
}

void nfsrdma_settings_overlay(struct nfsrdma_settings *settings,
			      const struct nfsrdma_settings *over)
{
	unsigned int key;

	settings->mask |= over->mask;
	settings->overlaid |= over->mask;
	for (key = 1; key < NFSRDMA_KEY_COUNT; key++)
		if (over->mask & BIT(key))
			settings->value[key] = over->value[key];
}

/**
 * nfsrdma_settings_differ - compare the values in two sets of settings
 * @a: one set
 * @b: the other
 *
 * Context: Any. The caller keeps both sets from changing.
 * Return: A mask with BIT(key) set for each key whose values differ.
 */
u32 nfsrdma_settings_differ(const struct nfsrdma_settings *a,
			    const struct nfsrdma_settings *b)
{
	unsigned int key;
	u32 mask = 0;

	for (key = 1; key < NFSRDMA_KEY_COUNT; key++)
		if (a->value[key] != b->value[key])
			mask |= BIT(key);
	return mask;
}
EXPORT_SYMBOL_GPL(nfsrdma_settings_differ);

void nfsrdma_settings_request(const struct nfsrdma_settings *settings,
			      enum nfsrdma_role role,
			      struct nfsrdma_requested *requested)
{
	*requested = (struct nfsrdma_requested){
		.role = role,
		.memreg = settings->value[NFSRDMA_KEY_MEMREG],
		.allow_unsafe = settings->value[NFSRDMA_KEY_ALLOW_UNSAFE],
		.credits = settings->value[NFSRDMA_KEY_CREDITS],
		.inline_size = settings->value[NFSRDMA_KEY_INLINE],
		.mr_pages = settings->value[NFSRDMA_KEY_MR_PAGES],
		.ird = settings->value[NFSRDMA_KEY_IRD],
		.ord = settings->value[NFSRDMA_KEY_ORD],
	};
}

/* Whether every peer in @inner is in @outer. */
static bool scope_covers(const struct nfsrdma_scope *outer,
			 const struct nfsrdma_scope *inner)
{
	unsigned int whole = outer->prefix_length / BITS_PER_BYTE;
	unsigned int bits = outer->prefix_length % BITS_PER_BYTE;

	if (outer->role != inner->role)
		return false;
	if (!outer->addr_length)
		return true;
	if (outer->addr_length != inner->addr_length ||
	    outer->prefix_length > inner->prefix_length ||
	    memcmp(outer->prefix, inner->prefix, whole))
		return false;
	return !bits || !((outer->prefix[whole] ^ inner->prefix[whole]) >>
			  (BITS_PER_BYTE - bits));
}

static int scope_compare(const void *left, const void *right)
{
	const struct nfsrdma_scope *a = left, *b = right;

	if (!a->addr_length != !b->addr_length)
		return a->addr_length ? 1 : -1;
	if (a->prefix_length != b->prefix_length)
		return a->prefix_length - b->prefix_length;
	if (a->role != b->role)
		return (int)a->role - (int)b->role;
	if (a->addr_length != b->addr_length)
		return a->addr_length - b->addr_length;
	return memcmp(a->prefix, b->prefix, a->addr_length);
}

static u64 resolve_key(const struct nfsrdma_policy *policy,
		       const struct nfsrdma_scope *scope, enum nfsrdma_key key)
{
	const struct nfsrdma_settings *params =
		nfsrdma_module_settings(scope->role);
	unsigned int i = policy ? policy->count : 0;

	while (i--)
		if (policy->rules[i].settings.mask & BIT(key) &&
		    scope_covers(&policy->rules[i].scope, scope))
			return policy->rules[i].settings.value[key];
	return params->mask & BIT(key) ?
		       params->value[key] :
		       nfsrdma_key_info(key)->preset[scope->role];
}

static struct nfsrdma_scope scope_of(enum nfsrdma_role role,
				     const union nfsrdma_address *peer)
{
	struct nfsrdma_scope scope = { .role = role };
	const u8 *bytes;

	scope.addr_length = nfsrdma_address_bytes(peer, &bytes);
	scope.prefix_length = scope.addr_length * BITS_PER_BYTE;
	memcpy(scope.prefix, bytes, scope.addr_length);
	return scope;
}

void nfsrdma_policy_resolve(const struct nfsrdma_policy *policy,
			    enum nfsrdma_role role,
			    const union nfsrdma_address *peer,
			    struct nfsrdma_settings *settings,
			    struct nfsrdma_lists *lists)
{
	const struct nfsrdma_scope scope = scope_of(role, peer);
	enum nfsrdma_list list;
	unsigned int i;

	nfsrdma_settings_builtin(settings, role);
	nfsrdma_settings_overlay(settings, nfsrdma_module_settings(role));
	*lists = (struct nfsrdma_lists){};
	for (i = 0; policy && i < policy->count; i++) {
		const struct nfsrdma_rule *rule = &policy->rules[i];

		if (!scope_covers(&rule->scope, &scope))
			continue;
		nfsrdma_settings_overlay(settings, &rule->settings);
		for (list = 0; list < NFSRDMA_LISTS; list++)
			if (rule->settings.mask & BIT(nfsrdma_list_key(list)))
				lists->of[list] = rule->lists.of[list];
	}
}

void nfsrdma_policy_resolve_peer(const struct nfsrdma_policy *policy,
				 const union nfsrdma_address *client,
				 struct nfsrdma_settings *settings,
				 struct nfsrdma_lists *lists)
{
	static const enum nfsrdma_key keys[] = {
		NFSRDMA_KEY_WEIGHT,	   NFSRDMA_KEY_MAX_RPCS,
		NFSRDMA_KEY_MAX_BANDWIDTH, NFSRDMA_KEY_MAX_CONNECTIONS,
		NFSRDMA_KEY_RESERVED_PORT, NFSRDMA_KEY_WITHHOLD_ADDRS,
	};
	struct nfsrdma_settings whole;
	unsigned int i;

	nfsrdma_policy_resolve(policy, NFSRDMA_ROLE_SERVER, client, &whole,
			       lists);
	for (i = 0; i < ARRAY_SIZE(keys); i++)
		settings->value[keys[i]] = whole.value[keys[i]];
	settings->value[NFSRDMA_KEY_ALLOW] &= whole.value[NFSRDMA_KEY_ALLOW];
}

bool nfsrdma_policy_allows(const struct nfsrdma_policy *policy,
			   const union nfsrdma_address *client)
{
	const struct nfsrdma_scope scope =
		scope_of(NFSRDMA_ROLE_SERVER, client);

	return resolve_key(policy, &scope, NFSRDMA_KEY_ALLOW);
}

unsigned long nfsrdma_policy_memory_limit(const struct nfsrdma_policy *policy)
{
	const struct nfsrdma_scope scope = { .role = NFSRDMA_ROLE_SERVER };
	u64 limit = resolve_key(policy, &scope, NFSRDMA_KEY_MEMORY_LIMIT);

	if (!limit)
		limit = (u64)(totalram_pages() / AUTO_MEMORY_SHARE)
			<< PAGE_SHIFT;
	return min_t(u64, limit, LONG_MAX);
}

struct nfsrdma_policy *nfsrdma_policy_copy(const struct nfsrdma_policy *policy,
					   unsigned int extra)
{
	unsigned int i, count = policy ? policy->count : 0;
	struct nfsrdma_policy *copy;

	copy = kvzalloc(struct_size(copy, rules, count + extra),
			GFP_KERNEL_ACCOUNT);
	if (!copy)
		return NULL;
	copy->count = count;
	for (i = 0; i < count; i++) {
		copy->rules[i].scope = policy->rules[i].scope;
		copy->rules[i].settings = policy->rules[i].settings;
		nfsrdma_lists_assign(&copy->rules[i].lists,
				     &policy->rules[i].lists);
	}
	return copy;
}

void nfsrdma_policy_free(struct nfsrdma_policy *policy)
{
	unsigned int i;

	for (i = 0; policy && i < policy->count; i++)
		nfsrdma_lists_assign(&policy->rules[i].lists, NULL);
	kvfree(policy);
}

struct nfsrdma_rule *nfsrdma_policy_rule(struct nfsrdma_policy *policy,
					 const struct nfsrdma_scope *scope)
{
	unsigned int i;

	for (i = 0; i < policy->count; i++)
		if (!scope_compare(&policy->rules[i].scope, scope))
			return &policy->rules[i];
	policy->rules[i].scope = *scope;
	return &policy->rules[policy->count++];
}

static bool lacks_consent(const struct nfsrdma_policy *policy,
			  const struct nfsrdma_rule *rule)
{
	const struct nfsrdma_scope *scope = &rule->scope;

	return rule->settings.mask & (BIT(NFSRDMA_KEY_MEMREG) |
				      BIT(NFSRDMA_KEY_ALLOW_UNSAFE)) &&
	       resolve_key(policy, scope, NFSRDMA_KEY_MEMREG) ==
		       NFSRDMA_MEMREG_PHYSICAL &&
	       !resolve_key(policy, scope, NFSRDMA_KEY_ALLOW_UNSAFE);
}

static void drop_unset_lists(struct nfsrdma_rule *rule)
{
	enum nfsrdma_list list;

	for (list = 0; list < NFSRDMA_LISTS; list++)
		if (!(rule->settings.mask & BIT(nfsrdma_list_key(list))))
			nfsrdma_list_assign(&rule->lists.of[list], NULL);
}

const char *nfsrdma_policy_finish(struct nfsrdma_policy *policy)
{
	unsigned int i, kept = 0, peers = 0;

	for (i = 0; i < policy->count; i++) {
		drop_unset_lists(&policy->rules[i]);
		if (!policy->rules[i].settings.mask)
			continue;
		peers += !!policy->rules[i].scope.addr_length;
		if (kept != i)
			policy->rules[kept] = policy->rules[i];
		kept++;
	}
	policy->count = kept;
	if (peers > NFSRDMA_MAX_RULES)
		return "more than " __stringify(
			NFSRDMA_MAX_RULES) " peer rules";

	static_assert(!offsetof(struct nfsrdma_rule, scope));
	sort(policy->rules, kept, sizeof(*policy->rules), scope_compare, NULL);

	for (i = 0; i < kept; i++) {
		if (lacks_consent(policy, &policy->rules[i]))
			return "memreg=physical opens all memory to the server, so it needs allow-unsafe=yes";
		cond_resched();
	}
	return NULL;
}
