// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/finding.h"

#include <algorithm>
#include <initializer_list>
#include <tuple>

#include "diagnosis/advice.h"
#include "model/names.h"

namespace nfsrdma {
namespace {

constexpr size_t max_evidence = 8;
constexpr size_t max_groups_of_a_cause = 8;
constexpr const char* other_peers = "other peers";

using Causes = std::initializer_list<nfsrdma_cause>;

bool is_among(nfsrdma_cause cause, Causes causes) {
    return std::find(causes.begin(), causes.end(), cause) != causes.end();
}

// The ways in which a peer that cannot be reached, or has gone, shows itself.
bool is_loss_of_contact(nfsrdma_cause cause) {
    return is_among(cause, {NFSRDMA_CAUSE_RDMA_BLOCKED, NFSRDMA_CAUSE_PEER_SILENT,
                            NFSRDMA_CAUSE_RETRY_EXCEEDED, NFSRDMA_CAUSE_RPC_TIMEOUT});
}

bool follows_broken_path(nfsrdma_cause cause) {
    return is_loss_of_contact(cause) ||
           is_among(cause, {NFSRDMA_CAUSE_LINK_ERRORS, NFSRDMA_CAUSE_TCP_IN_USE});
}

// These come after faults, which may be what makes it slow.
bool is_slowness(nfsrdma_cause cause) {
    return is_among(cause,
                    {NFSRDMA_CAUSE_THROTTLED, NFSRDMA_CAUSE_SLOW_LINK, NFSRDMA_CAUSE_SLOW_STORAGE,
                     NFSRDMA_CAUSE_TOO_FEW_THREADS, NFSRDMA_CAUSE_SLOW_SETTING});
}

bool leads_to(nfsrdma_cause root, nfsrdma_cause effect) {
    switch (root) {
    case NFSRDMA_CAUSE_SYMBOL_MISMATCH:
        return is_among(effect, {NFSRDMA_CAUSE_MODULE_MISSING, NFSRDMA_CAUSE_STOCK_LOADED});
    case NFSRDMA_CAUSE_DEVICE_REMOVED:
        return is_among(effect, {NFSRDMA_CAUSE_PORT_DOWN, NFSRDMA_CAUSE_NO_RDMA_ROUTE}) ||
               follows_broken_path(effect);
    case NFSRDMA_CAUSE_PORT_DOWN:
        return effect == NFSRDMA_CAUSE_NO_RDMA_ROUTE || follows_broken_path(effect);
    case NFSRDMA_CAUSE_NO_RDMA_ROUTE:
    case NFSRDMA_CAUSE_RDMA_BLOCKED:
    case NFSRDMA_CAUSE_PEER_SILENT:
        return follows_broken_path(effect);
    case NFSRDMA_CAUSE_CM_STOPPED:
        return is_among(effect, {NFSRDMA_CAUSE_RDMA_BLOCKED, NFSRDMA_CAUSE_TCP_IN_USE});
    case NFSRDMA_CAUSE_WRONG_PORT:
    case NFSRDMA_CAUSE_NO_LISTENER:
        return is_among(effect, {NFSRDMA_CAUSE_NO_LISTENER, NFSRDMA_CAUSE_TCP_IN_USE});
    case NFSRDMA_CAUSE_BAD_CONFIG:
        return effect == NFSRDMA_CAUSE_NO_RDMA_ROUTE || is_loss_of_contact(effect);
    case NFSRDMA_CAUSE_NOT_ALLOWED:
        return effect == NFSRDMA_CAUSE_TCP_IN_USE;
    case NFSRDMA_CAUSE_PATH_MTU:
        return is_among(effect, {NFSRDMA_CAUSE_RETRY_EXCEEDED, NFSRDMA_CAUSE_PEER_SILENT,
                                 NFSRDMA_CAUSE_RPC_TIMEOUT, NFSRDMA_CAUSE_DIES_ON_FIRST_RPC,
                                 NFSRDMA_CAUSE_LINK_ERRORS, NFSRDMA_CAUSE_CALL_STUCK,
                                 NFSRDMA_CAUSE_SLOW_LINK, NFSRDMA_CAUSE_PEER_CLOSED});
    case NFSRDMA_CAUSE_CALL_STUCK:
        return effect == NFSRDMA_CAUSE_RPC_TIMEOUT;
    case NFSRDMA_CAUSE_QUEUE_OVERFLOW:
    case NFSRDMA_CAUSE_RECEIVER_NOT_READY:
    case NFSRDMA_CAUSE_REMOTE_ACCESS:
    case NFSRDMA_CAUSE_LOCAL_PROTECTION:
    case NFSRDMA_CAUSE_MESSAGE_TOO_LONG:
    case NFSRDMA_CAUSE_PROTOCOL_ERROR:
        return effect == NFSRDMA_CAUSE_DIES_ON_FIRST_RPC;
    case NFSRDMA_CAUSE_LINK_ERRORS:
        return effect == NFSRDMA_CAUSE_RETRY_EXCEEDED;
    default:
        return false;
    }
}

bool covers(const Finding& root, const Finding& effect) {
    const bool same_device = root.device == effect.device;
    const bool devices_agree = same_device || root.device.empty() || effect.device.empty();
    if (root.peer.empty()) {
        return root.device.empty() || same_device;
    }
    return devices_agree &&
           (effect.peer.empty() ? same_device && !root.device.empty() : root.peer == effect.peer);
}

bool explains(const Finding& root, const Finding& effect) {
    if (root.severity == Severity::info || (root.hearsay && !effect.hearsay)) {
        return false;
    }
    // With no transport, nothing on this machine can listen or mount; servers are not affected.
    if (root.cause == NFSRDMA_CAUSE_MODULE_MISSING) {
        return effect.cause == NFSRDMA_CAUSE_TCP_IN_USE ||
               (effect.cause == NFSRDMA_CAUSE_NO_LISTENER && effect.peer.empty());
    }
    // This machine's own listeners have nothing to do with the servers that it mounts, and a
    // setting explains only the paths that it is known to have made.
    if (root.peer.empty() &&
        is_among(root.cause,
                 {NFSRDMA_CAUSE_NO_LISTENER, NFSRDMA_CAUSE_WRONG_PORT, NFSRDMA_CAUSE_BAD_CONFIG})) {
        return false;
    }
    const bool is_sighting =
        root.cause == effect.cause && !root.hearsay && root.peer.empty() && !effect.peer.empty();
    return covers(root, effect) &&
           (is_sighting || (root.cause != effect.cause && leads_to(root.cause, effect.cause)));
}

bool explains_through(const Finding& root, const Finding& effect) {
    return explains(root, effect) ||
           std::any_of(root.consequences.begin(), root.consequences.end(),
                       [&](const Finding& link) { return explains(link, effect); });
}

void merge(Finding& group, Finding more) {
    group.count += more.count;
    for (const std::string& line : more.evidence) {
        add_evidence(group, line);
    }
    if (more.severity > group.severity) {
        group.severity = more.severity;
        if (more.hearsay == group.hearsay) {
            group.summary = std::move(more.summary);
            group.fix = std::move(more.fix);
        }
    }
}

bool same_subject(const Finding& left, const Finding& right) {
    return left.cause == right.cause && left.peer == right.peer &&
           (left.device == right.device || left.device.empty() || right.device.empty());
}

} // namespace

bool Diagnosis::has(Severity severity) const {
    return std::any_of(findings.begin(), findings.end(),
                       [&](const Finding& finding) { return finding.severity == severity; });
}

void Diagnosis::add_note(const std::string& note) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) {
        notes.push_back(note);
    }
}

Finding* Tally::find(nfsrdma_cause cause, const std::string& peer) {
    Finding* rest = nullptr;
    for (Finding& group : groups_) {
        if (group.cause == cause && group.peer == peer) {
            return &group;
        }
        if (group.cause == cause && group.peer == other_peers) {
            rest = &group;
        }
    }
    return rest;
}

Finding& Tally::add(Finding finding) {
    size_t groups_of_cause = 0;
    for (Finding& group : groups_) {
        if (group.cause == finding.cause &&
            (same_subject(group, finding) || group.peer == other_peers)) {
            merge(group, std::move(finding));
            return group;
        }
        groups_of_cause += group.cause == finding.cause ? 1 : 0;
    }
    if (groups_of_cause == max_groups_of_a_cause) {
        finding.peer = other_peers;
        finding.device.clear();
        finding.summary = about(other_peers, "", cause_meaning(finding.cause));
    }
    return groups_.emplace_back(std::move(finding));
}

std::string about(const std::string& peer, const std::string& device, const std::string& text) {
    const std::string subject = peer + (peer.empty() || device.empty() ? "" : " via ") + device;
    return subject.empty() ? text : subject + ": " + text;
}

void add_evidence(Finding& finding, const std::string& line) {
    std::vector<std::string>& lines = finding.evidence;
    if (std::find(lines.begin(), lines.end(), line) != lines.end()) {
        return;
    }
    if (lines.size() >= max_evidence) {
        lines.pop_back();
    }
    lines.push_back(line);
}

std::vector<Finding> arrange(std::vector<Finding> findings) {
    // Roots come before their effects in this order, so one pass places everything.
    const auto depth = [](const Finding& finding) {
        return std::tuple(finding.hearsay, rank_of(finding.cause));
    };
    std::stable_sort(
        findings.begin(), findings.end(),
        [&](const Finding& left, const Finding& right) { return depth(left) < depth(right); });

    std::vector<Finding> roots;
    for (Finding& finding : findings) {
        if (finding.fix.empty()) {
            finding.fix = usual_fix(finding.cause);
        }
        const auto twin = std::find_if(roots.begin(), roots.end(), [&](const Finding& root) {
            return finding.hearsay && !root.hearsay && same_subject(root, finding);
        });
        const auto root = std::find_if(roots.begin(), roots.end(), [&](const Finding& candidate) {
            return explains_through(candidate, finding);
        });
        if (twin != roots.end()) {
            finding.count = 0;
            merge(*twin, std::move(finding));
        } else if (root != roots.end()) {
            root->severity = std::max(root->severity, finding.severity);
            root->consequences.push_back(std::move(finding));
        } else {
            roots.push_back(std::move(finding));
        }
    }
    std::stable_sort(roots.begin(), roots.end(), [](const Finding& left, const Finding& right) {
        return std::pair(left.severity, !is_slowness(left.cause)) >
               std::pair(right.severity, !is_slowness(right.cause));
    });
    return roots;
}

const char* severity_name(Severity severity) {
    switch (severity) {
    case Severity::error:
        return "error";
    case Severity::warning:
        return "warning";
    default:
        return "info";
    }
}

} // namespace nfsrdma
