// SPDX-License-Identifier: GPL-2.0
/* The family's commands: what each looks up, and under which lock. */

#include <linux/module.h>

#include "core/control/netlink.h"

/* The largest message is a connection with every path, or a rule with full lists. */
#define MESSAGE_MAX 12288

/* Built-in defaults and module parameters, for each role, come before rules. */
#define FIXED_LAYERS 4

/* Put the item at or after *@cursor and move it on; -ENOENT past the last. */
typedef int (*put_next_fn)(struct sk_buff *skb, struct nfsrdma_net *state,
			   unsigned long *cursor);

static int dump(struct sk_buff *skb, struct netlink_callback *cb, u8 command,
		put_next_fn put_next)
{
	struct nfsrdma_net *state = nfsrdma_net(sock_net(skb->sk));
	int err = 0;

	mutex_lock(&state->lock);
	if (command == NFSRDMA_CMD_POLICY_GET)
		cb->seq = state->policy ? state->policy->generation + 1 : 1;
	while (!err) {
		unsigned long cursor = cb->args[0];
		void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid,
					   cb->nlh->nlmsg_seq, &nfsrdma_family,
					   NLM_F_MULTI, command);

		err = header ? put_next(skb, state, &cursor) : -EMSGSIZE;
		if (err) {
			genlmsg_cancel(skb, header);
		} else {
			genl_dump_check_consistent(cb, header);
			genlmsg_end(skb, header);
			cb->args[0] = cursor;
		}
	}
	mutex_unlock(&state->lock);
	return err == -ENOENT || skb->len ? skb->len : err;
}

static int put_next_conn(struct sk_buff *skb, struct nfsrdma_net *state,
			 unsigned long *cursor)
{
	struct nfsrdma_conn *conn =
		xa_find(&state->conns, cursor, ULONG_MAX, XA_PRESENT);

	++*cursor;
	return conn ? nfsrdma_put_conn(skb, conn) : -ENOENT;
}

static int put_next_peer(struct sk_buff *skb, struct nfsrdma_net *state,
			 unsigned long *cursor)
{
	struct nfsrdma_peer *peer =
		xa_find(&state->peers.by_id, cursor, ULONG_MAX, XA_PRESENT);

	++*cursor;
	return peer ? nfsrdma_put_peer(skb, peer) : -ENOENT;
}

static int put_next_listener(struct sk_buff *skb, struct nfsrdma_net *state,
			     unsigned long *cursor)
{
	struct nfsrdma_listening *listening;
	unsigned long skip = (*cursor)++;

	list_for_each_entry(listening, &state->listeners, node)
		if (!skip--)
			return nfsrdma_put_address(skb,
						   NFSRDMA_A_LISTENER_LOCAL,
						   &listening->local);
	return -ENOENT;
}

static int put_next_rule(struct sk_buff *skb, struct nfsrdma_net *state,
			 unsigned long *cursor)
{
	unsigned long index = (*cursor)++;
	struct nfsrdma_scope scope = { .role = index % 2 };
	const struct nfsrdma_lists none = {};
	struct nfsrdma_settings builtin;
	const struct nfsrdma_rule *rule;

	if (index < FIXED_LAYERS / 2) {
		nfsrdma_settings_builtin(&builtin, scope.role);
		return nfsrdma_put_rule(skb, NFSRDMA_SOURCE_BUILTIN, &scope,
					&builtin, &none);
	}
	if (index < FIXED_LAYERS)
		return nfsrdma_put_rule(skb, NFSRDMA_SOURCE_MODULE, &scope,
					nfsrdma_module_settings(scope.role),
					&none);
	if (!state->policy || index - FIXED_LAYERS >= state->policy->count)
		return -ENOENT;
	rule = &state->policy->rules[index - FIXED_LAYERS];
	return nfsrdma_put_rule(skb,
				rule->scope.addr_length ?
					NFSRDMA_SOURCE_PEER :
					NFSRDMA_SOURCE_DEFAULT,
				&rule->scope, &rule->settings, &rule->lists);
}

static int put_next_event(struct sk_buff *skb, struct nfsrdma_net *state,
			  unsigned long *cursor)
{
	struct nfsrdma_event event;

	if (!nfsrdma_history_next(&state->history, *cursor, &event))
		return -ENOENT;
	*cursor = event.seq;
	return nfsrdma_put_event(skb, &event);
}

static int large_dump_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = MESSAGE_MAX;
	return 0;
}

static int conn_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, NFSRDMA_CMD_CONN_GET, put_next_conn);
}

static int peer_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, NFSRDMA_CMD_PEER_GET, put_next_peer);
}

static int listener_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, NFSRDMA_CMD_LISTENER_GET, put_next_listener);
}

static int policy_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, NFSRDMA_CMD_POLICY_GET, put_next_rule);
}

static int history_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return dump(skb, cb, NFSRDMA_CMD_HISTORY_GET, put_next_event);
}

static int reply(struct genl_info *info,
		 int (*put)(struct sk_buff *skb, struct genl_info *info))
{
	struct nfsrdma_net *state = nfsrdma_net(genl_info_net(info));
	struct sk_buff *skb = genlmsg_new(MESSAGE_MAX, GFP_KERNEL);
	void *header;
	int err;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &nfsrdma_family, 0,
				   info->genlhdr->cmd);
	mutex_lock(&state->lock);
	err = header ? put(skb, info) : -EMSGSIZE;
	mutex_unlock(&state->lock);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int put_info(struct sk_buff *skb, struct genl_info *info)
{
	struct nfsrdma_net *state = nfsrdma_net(genl_info_net(info));
	u64 seq;

	mutex_lock(&state->history.lock);
	seq = state->history.seq;
	mutex_unlock(&state->history.lock);

	if (nla_put_string(skb, NFSRDMA_A_INFO_VERSION, NFSRDMA_VERSION) ||
	    nla_put_u32(skb, NFSRDMA_A_INFO_KEYS,
			GENMASK(NFSRDMA_KEY_COUNT - 1, 1)) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_INFO_MEMORY_USED,
			      atomic_long_read(&state->server_memory),
			      NFSRDMA_A_INFO_PAD) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_INFO_MEMORY_LIMIT,
			      state->server_memory_limit, NFSRDMA_A_INFO_PAD) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_INFO_EVENT_SEQ, seq,
			      NFSRDMA_A_INFO_PAD))
		return -EMSGSIZE;
	return 0;
}

static int info_get(struct sk_buff *skb, struct genl_info *info)
{
	return reply(info, put_info);
}

static struct nfsrdma_conn *find_conn(struct genl_info *info)
{
	struct nfsrdma_net *state = nfsrdma_net(genl_info_net(info));
	struct nlattr *id = info->attrs[NFSRDMA_A_CONN_ID];
	struct nfsrdma_conn *conn;

	lockdep_assert_held(&state->lock);
	if (GENL_REQ_ATTR_CHECK(info, NFSRDMA_A_CONN_ID))
		return ERR_PTR(-EINVAL);
	conn = xa_load(&state->conns, nla_get_u32(id));
	if (conn)
		return conn;
	NL_SET_ERR_MSG_ATTR(info->extack, id, "no such connection");
	return ERR_PTR(-ENOENT);
}

static int put_named_conn(struct sk_buff *skb, struct genl_info *info)
{
	struct nfsrdma_conn *conn = find_conn(info);

	return IS_ERR(conn) ? PTR_ERR(conn) : nfsrdma_put_conn(skb, conn);
}

static int conn_get(struct sk_buff *skb, struct genl_info *info)
{
	return reply(info, put_named_conn);
}

static int conn_reconnect(struct sk_buff *skb, struct genl_info *info)
{
	struct nfsrdma_net *state = nfsrdma_net(genl_info_net(info));
	struct nfsrdma_conn *conn;

	mutex_lock(&state->lock);
	conn = find_conn(info);
	if (!IS_ERR(conn))
		conn->ops->reconnect(conn);
	mutex_unlock(&state->lock);
	return PTR_ERR_OR_ZERO(conn);
}

void nfsrdma_netlink_notify(struct net *net, const struct nfsrdma_event *event)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&nfsrdma_family, net, 0))
		return;
	skb = genlmsg_new(sizeof(*event) * 2, NFSRDMA_GFP_TRY);
	header = skb ? genlmsg_put(skb, 0, 0, &nfsrdma_family, 0,
				   NFSRDMA_CMD_EVENT) :
		       NULL;
	if (!header || nfsrdma_put_event(skb, event)) {
		/* Listeners take this as an overrun, and dump again. */
		nlmsg_free(skb);
		genl_set_err(&nfsrdma_family, net, 0, 0, -ENOBUFS);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&nfsrdma_family, net, skb, 0, 0,
				NFSRDMA_GFP_TRY);
}

static const struct nla_policy conn_attrs[NFSRDMA_A_CONN_ID + 1] = {
	[NFSRDMA_A_CONN_ID] = { .type = NLA_U32 },
};

static const struct genl_ops commands[] = {
	{
		.cmd = NFSRDMA_CMD_INFO_GET,
		.doit = info_get,
	},
	{
		.cmd = NFSRDMA_CMD_CONN_GET,
		.doit = conn_get,
		.start = large_dump_start,
		.dumpit = conn_dump,
		.policy = conn_attrs,
		.maxattr = NFSRDMA_A_CONN_ID,
	},
	{
		.cmd = NFSRDMA_CMD_CONN_RECONNECT,
		.doit = conn_reconnect,
		.policy = conn_attrs,
		.maxattr = NFSRDMA_A_CONN_ID,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = NFSRDMA_CMD_LISTENER_GET,
		.dumpit = listener_dump,
	},
	{
		.cmd = NFSRDMA_CMD_POLICY_GET,
		.start = large_dump_start,
		.dumpit = policy_dump,
	},
	{
		.cmd = NFSRDMA_CMD_POLICY_SET,
		.doit = nfsrdma_policy_set,
		.policy = nfsrdma_policy_attrs,
		.maxattr = NFSRDMA_A_POLICY_NOW,
		.flags = GENL_UNS_ADMIN_PERM,
	},
	{
		.cmd = NFSRDMA_CMD_HISTORY_GET,
		.dumpit = history_dump,
	},
	{
		.cmd = NFSRDMA_CMD_PEER_GET,
		.dumpit = peer_dump,
	},
};

static const struct genl_multicast_group groups[] = {
	{ .name = NFSRDMA_MCGRP_EVENTS },
};

struct genl_family nfsrdma_family __ro_after_init = {
	.name = NFSRDMA_FAMILY_NAME,
	.version = NFSRDMA_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = commands,
	.n_ops = ARRAY_SIZE(commands),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};
