# What `cmake --install` puts in place, but for the fronts, which add their own. No file names the prefix, so the tree can
# be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/for-install)

# Sets `result` to the way from one installed place to another.
function(refocal_installed_path result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from} OUTPUT_VARIABLE way)
  set(${result} ${way} PARENT_SCOPE)
endfunction()

# Installs into `folder` a link to the installed `file`.
function(refocal_install_link folder file)
  refocal_installed_path(way ${folder} ${file})
  cmake_path(GET file FILENAME name)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links)
  file(CREATE_LINK ${way} ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${name} DESTINATION ${folder})
endfunction()

install(TARGETS refocal)
install(TARGETS refocal_library EXPORT refocal INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/ TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs data TYPE DOC)
install(FILES ${DUCC0_NOTICE} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences/ducc0)

# The library's users need none of its dependencies, so its target is the whole of the package file.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/refocal)
install(EXPORT refocal NAMESPACE refocal:: FILE refocalConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/refocalConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/refocalConfigVersion.cmake DESTINATION ${package_folder})

refocal_installed_path(to_headers ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/refocal.pc.in ${generated}/refocal.pc @ONLY)
install(FILES ${generated}/refocal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes its own man page and completions, for which Windows has no use.
if(WIN32)
  return()
endif()
add_custom_command(OUTPUT ${generated}/refocal.1 ${generated}/refocal ${generated}/_refocal ${generated}/refocal.fish
                   COMMAND refocal manual > refocal.1
                   COMMAND refocal completion bash > refocal
                   COMMAND refocal completion zsh > _refocal
                   COMMAND refocal completion fish > refocal.fish
                   DEPENDS refocal WORKING_DIRECTORY ${generated} COMMENT "Writing the man page and completions" VERBATIM)
add_custom_target(usage ALL DEPENDS ${generated}/refocal.1)
install(FILES ${generated}/refocal.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/refocal DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${generated}/refocal.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Under /usr, Debian's zsh reads only the second.
install(FILES ${generated}/_refocal DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${generated}/_refocal DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
