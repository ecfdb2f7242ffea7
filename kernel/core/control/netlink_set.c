// SPDX-License-Identifier: GPL-2.0
/* Changing the policy. All edits go to a copy, so a refusal changes nothing. */

#include <linux/siphash.h>
#include <nfsrdma/values.h>

#include "core/control/netlink.h"

/* Enough to delete every rule and make as many again. */
#define EDITS_MAX (2 * (NFSRDMA_MAX_RULES + 2))

static const struct nla_policy addrs_attrs[NFSRDMA_A_ADDRS_AUTO + 1] = {
	[NFSRDMA_A_ADDRS_ADDR] = { .type = NLA_BINARY,
				   .len = sizeof(struct in6_addr) },
	[NFSRDMA_A_ADDRS_IFNAME] = { .type = NLA_NUL_STRING,
				     .len = NFSRDMA_MAX_NAME },
	[NFSRDMA_A_ADDRS_SUBNET] = { .type = NLA_BINARY,
				     .len = sizeof(struct in6_addr) + 1 },
	[NFSRDMA_A_ADDRS_AUTO] = { .type = NLA_FLAG },
};

/* clang-format off */
#define VALUE_MEMREG { .type = NLA_U64 }
#define VALUE_PORTS VALUE_MEMREG
#define VALUE_BOOL VALUE_MEMREG
#define VALUE_COUNT VALUE_MEMREG
#define VALUE_SIZE VALUE_MEMREG
#define VALUE_TIME VALUE_MEMREG
#define VALUE_SHORT_TIME VALUE_MEMREG
#define VALUE_ADDRS NLA_POLICY_NESTED(addrs_attrs)
#define KEY_ATTR(id, number, name, type, ...) \
	[number] = VALUE_##type,
/* clang-format on */

static const struct nla_policy settings_attrs[NFSRDMA_KEY_COUNT] = {
	NFSRDMA_KEYS(KEY_ATTR)
};

static const struct nla_policy rule_attrs[NFSRDMA_A_RULE_UNSET + 1] = {
	[NFSRDMA_A_RULE_ROLE] = NLA_POLICY_MAX(NLA_U32, NFSRDMA_ROLE_SERVER),
	[NFSRDMA_A_RULE_PREFIX] = { .type = NLA_BINARY,
				    .len = sizeof(struct in6_addr) },
	[NFSRDMA_A_RULE_PREFIX_LEN] = NLA_POLICY_MAX(NLA_U32, 128),
	[NFSRDMA_A_RULE_SETTINGS] = NLA_POLICY_NESTED(settings_attrs),
	[NFSRDMA_A_RULE_UNSET] = { .type = NLA_U32 },
};

const struct nla_policy nfsrdma_policy_attrs[NFSRDMA_A_POLICY_NOW + 1] = {
	[NFSRDMA_A_POLICY_RULE] = NLA_POLICY_NESTED(rule_attrs),
	[NFSRDMA_A_POLICY_REPLACE] = { .type = NLA_FLAG },
	[NFSRDMA_A_POLICY_NOW] = { .type = NLA_FLAG },
};

/* @why must be a constant: the ack is sent after this command has returned. */
static int refuse(struct genl_info *info, const struct nlattr *attr,
		  const char *why)
{
	NL_SET_BAD_ATTR(info->extack, attr);
	info->extack->_msg = why;
	return -EINVAL;
}

static bool is_address(int length)
{
	return length == sizeof(struct in_addr) ||
	       length == sizeof(struct in6_addr);
}

static int parse_scope(struct genl_info *info, const struct nlattr *rule,
		       struct nlattr **attrs, struct nfsrdma_scope *scope)
{
	const struct nlattr *length = attrs[NFSRDMA_A_RULE_PREFIX_LEN];
	const struct nlattr *prefix = attrs[NFSRDMA_A_RULE_PREFIX];
	unsigned int bit;

	memset(scope, 0, sizeof(*scope));
	if (!attrs[NFSRDMA_A_RULE_ROLE])
		return refuse(info, rule, "a rule needs a role");
	scope->role = nla_get_u32(attrs[NFSRDMA_A_RULE_ROLE]);
	if (!prefix != !length)
		return refuse(info, rule,
			      "a prefix and its length go together");
	if (!prefix)
		return 0;

	if (!is_address(nla_len(prefix)))
		return refuse(info, prefix, "a prefix has 4 or 16 bytes");
	scope->addr_length = nla_len(prefix);
	scope->prefix_length = nla_get_u32(length);
	if (scope->prefix_length > scope->addr_length * BITS_PER_BYTE)
		return refuse(info, length, "longer than the address");
	memcpy(scope->prefix, nla_data(prefix), scope->addr_length);
	for (bit = scope->prefix_length; bit < 128; bit++)
		if (scope->prefix[bit / BITS_PER_BYTE] &
		    0x80 >> bit % BITS_PER_BYTE)
			return refuse(info, prefix,
				      "bits are set beyond the prefix length");
	return 0;
}

static int parse_addr(struct genl_info *info, const struct nlattr *attr,
		      unsigned int key, struct nfsrdma_addr *addr)
{
	bool is_subnet = nla_type(attr) == NFSRDMA_A_ADDRS_SUBNET;
	const u8 *data = nla_data(attr);

	if (key == NFSRDMA_KEY_REMOTE_ADDRS &&
	    nla_type(attr) != NFSRDMA_A_ADDRS_ADDR)
		return refuse(info, attr, "remote-addrs takes only addresses");
	if (nla_type(attr) == NFSRDMA_A_ADDRS_IFNAME) {
		strscpy(addr->pattern, nla_data(attr), sizeof(addr->pattern));
		return *data && !strpbrk(addr->pattern, "/: \t\n") ?
			       0 :
			       refuse(info, attr,
				      "not the name of an interface or a device");
	}
	if ((!is_subnet && nla_type(attr) != NFSRDMA_A_ADDRS_ADDR) ||
	    !is_address(nla_len(attr) - is_subnet))
		return refuse(info, attr, "an address has 4 or 16 bytes");
	addr->ip.length = nla_len(attr) - is_subnet;
	memcpy(addr->ip.bytes, data, addr->ip.length);
	addr->prefix_length = is_subnet ? data[addr->ip.length] :
					  addr->ip.length * BITS_PER_BYTE;
	return addr->prefix_length > addr->ip.length * BITS_PER_BYTE ?
		       refuse(info, attr, "longer than the address") :
		       0;
}

/* Neither 0 nor NFSRDMA_ADDRS_AUTO. */
static u64 digest_of(const struct nfsrdma_addr_list *list)
{
	static const siphash_key_t no_secret;

	return siphash(list->entries,
		       flex_array_size(list, entries, list->count),
		       &no_secret) |
	       BIT_ULL(63);
}

static int parse_addrs(struct genl_info *info, const struct nlattr *nest,
		       struct nfsrdma_rule *rule)
{
	unsigned int count = 0, key = nla_type(nest);
	struct nfsrdma_addr_list **slot = &rule->lists.of[nfsrdma_list_of(key)];
	struct nfsrdma_addr_list *list;
	const struct nlattr *attr;
	int err, left;

	nfsrdma_list_assign(slot, NULL);
	rule->settings.value[key] = 0;
	nla_for_each_nested(attr, nest, left)
		if (++count > NFSRDMA_MAX_ADDRS)
			return refuse(info, attr, "too many addresses");
	if (!count)
		return 0;
	if (key == NFSRDMA_KEY_REMOTE_ADDRS && count == 1 &&
	    nla_type(nla_data(nest)) == NFSRDMA_A_ADDRS_AUTO) {
		rule->settings.value[key] = NFSRDMA_ADDRS_AUTO;
		return 0;
	}
	if (key == NFSRDMA_KEY_REMOTE_ADDRS && !rule->scope.addr_length)
		return refuse(info, nest,
			      "a list of remote-addrs belongs in a peer rule");

	list = kzalloc(struct_size(list, entries, count), GFP_KERNEL_ACCOUNT);
	if (!list)
		return -ENOMEM;
	refcount_set(&list->refs, 1);
	*slot = list;
	nla_for_each_nested(attr, nest, left) {
		err = parse_addr(info, attr, key,
				 &list->entries[list->count++]);
		if (err)
			return err;
	}
	rule->settings.value[key] = digest_of(list);
	return 0;
}

static int parse_setting(struct genl_info *info, const struct nlattr *attr,
			 struct nfsrdma_rule *rule)
{
	struct nfsrdma_settings *settings = &rule->settings;
	bool for_peer = rule->scope.addr_length;
	unsigned int key = nla_type(attr);
	const char *fault;

	if (key == NFSRDMA_KEY_PAD)
		return 0;
	if (!nfsrdma_key_has_role(key, rule->scope.role))
		return refuse(info, attr, "this role has no such key");
	if (for_peer && nfsrdma_key_info(key)->flags & NFSRDMA_KEYF_GLOBAL)
		return refuse(info, attr, "cannot be set for one peer");
	settings->mask |= BIT(key);

	if (nfsrdma_list_of(key) < NFSRDMA_LISTS)
		return parse_addrs(info, attr, rule);

	settings->value[key] = nla_get_u64(attr);
	fault = nfsrdma_value_check(key, rule->scope.role,
				    settings->value[key]);
	return fault ? refuse(info, attr, fault) : 0;
}

/*
 * Whether @attr helps to open all memory to a server, which a container's
 * administrator may not decide.
 */
static bool opens_memory(const struct nlattr *attr)
{
	if (nla_type(attr) == NFSRDMA_KEY_ALLOW_UNSAFE)
		return nla_get_u64(attr);
	return nla_type(attr) == NFSRDMA_KEY_MEMREG &&
	       nla_get_u64(attr) == NFSRDMA_MEMREG_PHYSICAL;
}

static int edit_rule(struct sk_buff *skb, struct genl_info *info,
		     const struct nlattr *nest, struct nfsrdma_policy *policy)
{
	struct nlattr *attrs[NFSRDMA_A_RULE_UNSET + 1];
	struct nfsrdma_scope scope;
	struct nfsrdma_rule *rule;
	const struct nlattr *attr;
	int err, left;

	err = nla_parse_nested(attrs, NFSRDMA_A_RULE_UNSET, nest, rule_attrs,
			       info->extack);
	if (!err)
		err = parse_scope(info, nest, attrs, &scope);
	if (err)
		return err;

	rule = nfsrdma_policy_rule(policy, &scope);
	if (attrs[NFSRDMA_A_RULE_UNSET])
		rule->settings.mask &=
			~nla_get_u32(attrs[NFSRDMA_A_RULE_UNSET]);
	if (!attrs[NFSRDMA_A_RULE_SETTINGS])
		return 0;

	nla_for_each_nested(attr, attrs[NFSRDMA_A_RULE_SETTINGS], left) {
		err = parse_setting(info, attr, rule);
		if (err)
			return err;
		if (opens_memory(attr) &&
		    !netlink_capable(skb, CAP_NET_ADMIN)) {
			refuse(info, attr,
			       "needs CAP_NET_ADMIN in the first user namespace");
			return -EPERM;
		}
	}
	return 0;
}

static int edit(struct sk_buff *skb, struct genl_info *info,
		struct nfsrdma_policy *policy)
{
	const struct nlattr *attr;
	const char *fault;
	int err, left;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) != NFSRDMA_A_POLICY_RULE)
			continue;
		err = edit_rule(skb, info, attr, policy);
		if (err)
			return err;
		cond_resched();
	}
	fault = nfsrdma_policy_finish(policy);
	if (fault)
		return refuse(info, NULL, fault);

	fault = nfsrdma_conns_apply(genl_info_net(info), policy,
				    info->attrs[NFSRDMA_A_POLICY_NOW]);
	if (fault) {
		refuse(info, NULL, fault);
		return -EBUSY;
	}
	return 0;
}

int nfsrdma_policy_set(struct sk_buff *skb, struct genl_info *info)
{
	struct nfsrdma_event event = { .type = NFSRDMA_EVENT_POLICY_CHANGED };
	struct nfsrdma_net *state = nfsrdma_net(genl_info_net(info));
	bool replace = info->attrs[NFSRDMA_A_POLICY_REPLACE];
	struct nfsrdma_policy *policy;
	const struct nlattr *attr;
	unsigned int edits = 0;
	int err, left;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left)
		edits += nla_type(attr) == NFSRDMA_A_POLICY_RULE;
	if (edits > EDITS_MAX)
		return refuse(info, NULL, "too many rules in one request");

	/* A list may name an RDMA device. */
	nfsrdma_ports_await(&state->ports);
	mutex_lock(&state->lock);
	policy = nfsrdma_policy_copy(replace ? NULL : state->policy, edits);
	err = policy ? edit(skb, info, policy) : -ENOMEM;
	mutex_unlock(&state->lock);

	if (err)
		nfsrdma_policy_free(policy);
	else
		nfsrdma_event_publish(genl_info_net(info), &event);
	return err;
}
