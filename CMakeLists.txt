# SPDX-License-Identifier: GPL-2.0
# The userspace half of nfsrdma. The kernel modules are built by Kbuild.
cmake_minimum_required(VERSION 3.20)

file(STRINGS VERSION NFSRDMA_VERSION LIMIT_COUNT 1)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
project(nfsrdma VERSION ${NFSRDMA_VERSION} LANGUAGES C CXX)

option(NFSRDMA_WERROR "Treat compiler warnings as errors" ON)
option(BUILD_TESTING "Build the unit tests and the lab's test programs" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
add_compile_options(-Wall -Wextra -Wformat=2 $<$<COMPILE_LANGUAGE:C>:-Wshadow>
                    $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
if(NFSRDMA_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(kmod REQUIRED IMPORTED_TARGET libkmod)
pkg_check_modules(mount REQUIRED IMPORTED_TARGET mount)
pkg_check_modules(netlink REQUIRED IMPORTED_TARGET libnl-genl-3.0 libnl-route-3.0)
pkg_check_modules(rdma REQUIRED IMPORTED_TARGET libibverbs librdmacm)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

# Not every distribution has prometheus-cpp, and only the metrics need it.
set(NFSRDMA_METRICS AUTO CACHE STRING "Build the Prometheus exporter: ON, OFF or AUTO")
set(exporter_modules prometheus-cpp-core libmicrohttpd zlib)
if(NFSRDMA_METRICS STREQUAL "AUTO")
  pkg_check_modules(exporter IMPORTED_TARGET ${exporter_modules})
  if(NOT TARGET PkgConfig::exporter)
    list(JOIN exporter_modules ", " names)
    message(WARNING "nfsrdmad will serve no metrics, which need all of: ${names}")
  endif()
elseif(NFSRDMA_METRICS)
  pkg_check_modules(exporter REQUIRED IMPORTED_TARGET ${exporter_modules})
endif()

# The very sources that the core module parses the wire and sizes its queues with.
file(GLOB proto_sources CONFIGURE_DEPENDS kernel/proto/*.c)
add_library(nfsrdma_proto STATIC ${proto_sources})
target_include_directories(nfsrdma_proto PUBLIC include)

add_subdirectory(ctl)
add_subdirectory(etc)
add_subdirectory(man)

if(BUILD_TESTING)
  file(GLOB test_lists CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
  foreach(test_list IN LISTS test_lists)
    cmake_path(GET test_list PARENT_PATH test_directory)
    add_subdirectory(${test_directory} EXCLUDE_FROM_ALL)
  endforeach()
endif()
