/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the generic netlink family share. */
#ifndef NFSRDMA_CORE_NETLINK_H
#define NFSRDMA_CORE_NETLINK_H

#include <net/genetlink.h>

#include "core/control/peer.h"

extern struct genl_family nfsrdma_family;

void nfsrdma_netlink_notify(struct net *net, const struct nfsrdma_event *event);

/* Each returns 0 or -EMSGSIZE, and leaves it to the caller to cancel. */
int nfsrdma_put_address(struct sk_buff *skb, int type,
			const union nfsrdma_address *address);
int nfsrdma_put_conn(struct sk_buff *skb, struct nfsrdma_conn *conn);
int nfsrdma_put_peer(struct sk_buff *skb, const struct nfsrdma_peer *peer);
int nfsrdma_put_event(struct sk_buff *skb, const struct nfsrdma_event *event);
int nfsrdma_put_rule(struct sk_buff *skb, enum nfsrdma_source source,
		     const struct nfsrdma_scope *scope,
		     const struct nfsrdma_settings *settings,
		     const struct nfsrdma_lists *lists);

extern const struct nla_policy nfsrdma_policy_attrs[NFSRDMA_A_POLICY_NOW + 1];
int nfsrdma_policy_set(struct sk_buff *skb, struct genl_info *info);

#endif /* NFSRDMA_CORE_NETLINK_H */
