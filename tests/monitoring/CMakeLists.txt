# SPDX-License-Identifier: GPL-2.0
if(TARGET nfsrdma_metrics)
  add_executable(sample-scrape sample_scrape.cpp)
  target_include_directories(sample-scrape PRIVATE ../unit)
  target_link_libraries(sample-scrape PRIVATE nfsrdma_metrics)
  target_compile_options(sample-scrape PRIVATE -O0 -g1)
  set_target_properties(sample-scrape PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
