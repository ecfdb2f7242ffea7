// SPDX-License-Identifier: GPL-2.0
// What a support archive keeps of a text, and what it must not.
#pragma once

#include <string>
#include <string_view>

namespace nfsrdma {

// A comment may say anything. Its line stays, so that messages about line numbers hold.
std::string without_comments(std::string_view config);

// Only what concerns NFS or RDMA. The rest of these files may hold passwords.
std::string nfs_lines_of_fstab(std::string_view fstab);
std::string nfs_mountstats(std::string_view mountstats);
std::string relevant_settings(std::string_view config);
std::string relevant_log_lines(std::string_view log);

// Replaces the values of memory keys, passwords and the like with "[removed]".
std::string without_secrets(std::string_view text);

} // namespace nfsrdma
