# SPDX-License-Identifier: GPL-2.0
# Every directory here belongs to the library, except the metrics and those of the two programs.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER library_sources EXCLUDE REGEX "^(cli|commands|daemon|metrics)/")
add_library(nfsrdma STATIC ${library_sources})
target_include_directories(nfsrdma PUBLIC .)
target_link_libraries(nfsrdma PUBLIC
  nfsrdma_proto fmt::fmt nlohmann_json::nlohmann_json
  PkgConfig::icu PkgConfig::kmod PkgConfig::mount PkgConfig::netlink PkgConfig::rdma)
set_property(SOURCE base/version.cpp
  PROPERTY COMPILE_DEFINITIONS NFSRDMA_VERSION="${PROJECT_VERSION}")

# CLI11 is slow to compile, so one object serves both programs.
add_library(nfsrdma_cli STATIC cli/parser.cpp)
target_link_libraries(nfsrdma_cli PUBLIC nfsrdma PRIVATE CLI11::CLI11)

file(GLOB command_sources CONFIGURE_DEPENDS commands/*.cpp)
add_executable(nfsrdmactl ${command_sources})
target_link_libraries(nfsrdmactl PRIVATE nfsrdma_cli)

file(GLOB daemon_sources CONFIGURE_DEPENDS daemon/*.cpp)
add_executable(nfsrdmad ${daemon_sources})
target_link_libraries(nfsrdmad PRIVATE nfsrdma_cli PkgConfig::systemd)

if(TARGET PkgConfig::exporter)
  file(GLOB metrics_sources CONFIGURE_DEPENDS metrics/*.cpp)
  add_library(nfsrdma_metrics STATIC ${metrics_sources})
  target_link_libraries(nfsrdma_metrics PUBLIC nfsrdma PkgConfig::exporter Threads::Threads)
  target_link_libraries(nfsrdmad PRIVATE nfsrdma_metrics)
  set_property(SOURCE daemon/exporter.cpp PROPERTY COMPILE_DEFINITIONS NFSRDMA_METRICS)
endif()

add_custom_target(programs DEPENDS nfsrdmactl nfsrdmad)
install(TARGETS nfsrdmactl nfsrdmad DESTINATION ${CMAKE_INSTALL_SBINDIR})
