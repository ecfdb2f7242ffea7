# SPDX-License-Identifier: GPL-2.0
set(SYSTEMD_UNIT_DIR lib/systemd/system CACHE STRING "Where the unit goes, absolute or under the prefix")
configure_file(systemd/nfsrdmad.service.in nfsrdmad.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nfsrdmad.service DESTINATION ${SYSTEMD_UNIT_DIR})

install(FILES completion/nfsrdmactl.bash RENAME nfsrdmactl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in a different place for what packages install.
if(DEFINED ZSH_COMPLETION_DIR)
  set(zsh_directory ${ZSH_COMPLETION_DIR})
elseif(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_directory ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
else()
  set(zsh_directory ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
install(FILES completion/nfsrdmactl.zsh RENAME _nfsrdmactl DESTINATION ${zsh_directory})

install(FILES monitoring/alerts.yml monitoring/dashboard.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/nfsrdma)

# The programs read /etc under any prefix. The file is the administrator's, so never overwritten.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}/etc/nfsrdma.conf\")
    file(COPY \"${CMAKE_CURRENT_SOURCE_DIR}/nfsrdma.conf\" DESTINATION \"\$ENV{DESTDIR}/etc\"
      NO_SOURCE_PERMISSIONS)
  endif()")
install(DIRECTORY DESTINATION /etc/nfsrdma.conf.d)
install(DIRECTORY DESTINATION /var/lib/nfsrdma)
