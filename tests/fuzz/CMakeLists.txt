# SPDX-License-Identifier: GPL-2.0
# For clang-tidy's database only: mk/peer.mk builds the fuzzers, with clang.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(fuzz_targets PRIVATE nfsrdma)
