# Fills build/python, the folder that users add to their path.
set(package ${PROJECT_BINARY_DIR}/python/refocal)
file(MAKE_DIRECTORY ${package}/native)
if(WIN32)
  set(native_files bin/refocal.dll bin/refocal.exe)
else()
  set(native_files lib/librefocal.so.1 bin/refocal)
endif()
foreach(file IN LISTS native_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ../../../${file} ${package}/native/${name} SYMBOLIC)
endforeach()

refocal_copy_files(modules ${package} ${CMAKE_CURRENT_SOURCE_DIR}/refocal *.py py.typed)
set(generated ${PROJECT_BINARY_DIR}/generated/python)
add_custom_target(python ALL DEPENDS ${modules}
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${generated} ${package} VERBATIM)
add_dependencies(python refocal_generated refocal_library refocal)

# On Windows, Python takes the wheel.
if(REFOCAL_INSTALL AND NOT WIN32)
  # Under /usr, Debian's Python looks here.
  set(installed lib/python3/dist-packages/refocal)
  install(FILES ${modules} DESTINATION ${installed})
  install(DIRECTORY ${generated}/ DESTINATION ${installed})
  refocal_install_link(${installed}/native ${CMAKE_INSTALL_LIBDIR}/librefocal.so.1)
  refocal_install_link(${installed}/native ${CMAKE_INSTALL_BINDIR}/refocal)
endif()
