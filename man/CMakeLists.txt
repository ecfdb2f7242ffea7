# SPDX-License-Identifier: GPL-2.0
find_program(SCDOC scdoc REQUIRED)

foreach(page nfsrdma.conf.5 nfsrdmactl.8 nfsrdmad.8)
  add_custom_command(OUTPUT ${page} DEPENDS ${page}.scd
    COMMAND ${SCDOC} < ${CMAKE_CURRENT_SOURCE_DIR}/${page}.scd > ${page})
  string(REGEX MATCH "[0-9]$" section ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  list(APPEND pages ${page})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})
