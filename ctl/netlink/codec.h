// SPDX-License-Identifier: GPL-2.0
// Between the family's attributes and the library's types. Decoding skips what a newer module
// adds and does without what an older one omits.
#pragma once

#include "model/peer.h"
#include "netlink/message.h"
#include "policy/rule.h"

namespace nfsrdma::netlink {

ModuleInfo decode_info(const Attributes& attributes);
Connection decode_connection(const Attributes& attributes);
Connection decode_connection_outline(const Attributes& attributes); // its ID, role and state
Peer decode_peer(const Attributes& attributes);
Listener decode_listener(const Attributes& attributes);
Event decode_event(const Attributes& attributes);
Rule decode_rule(const Attributes& reply);

// No rule takes more bytes than this.
inline constexpr size_t max_rule_size = 16384;

// Appends one NFSRDMA_A_POLICY_RULE.
void encode_rule(Message& message, const Rule& rule);

} // namespace nfsrdma::netlink
