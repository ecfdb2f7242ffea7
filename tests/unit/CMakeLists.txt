# SPDX-License-Identifier: GPL-2.0
find_package(Catch2 QUIET)
if(NOT Catch2_FOUND OR NOT TARGET nfsrdma_metrics)
  add_custom_target(unit-tests
    COMMAND ${CMAKE_COMMAND} -E echo
      "The unit tests need Catch2 and the libraries of the exporter. Install them and run 'make clean'."
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB logic_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernel/logic/*.c)
add_executable(unit-tests ${unit_sources} ${logic_sources})
target_include_directories(unit-tests PRIVATE . ${PROJECT_SOURCE_DIR}/kernel)
target_compile_definitions(unit-tests PRIVATE NFSRDMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising assertion macros takes longer than running them.
target_compile_options(unit-tests PRIVATE -O0 -g1)
target_link_libraries(unit-tests PRIVATE nfsrdma_metrics peer_codec Catch2::Catch2)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
