# SPDX-License-Identifier: GPL-2.0
# The unit tests hold kernel/proto against this second codec.
add_library(peer_codec STATIC wire/message.cpp)
target_include_directories(peer_codec PUBLIC .)
target_link_libraries(peer_codec PUBLIC nfsrdma)

file(GLOB_RECURSE peer_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER peer_sources EXCLUDE REGEX /wire/message.cpp$)
add_executable(nfsrdma-peer ${peer_sources})
target_link_libraries(nfsrdma-peer PRIVATE peer_codec nfsrdma_cli)
# It spends its time waiting for the kernel, so optimising would only slow the build.
target_compile_options(nfsrdma-peer PRIVATE -O0 -g1)
