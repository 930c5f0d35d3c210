# Fills build/matlab, the folder that users add to their path.
set(folder ${PROJECT_BINARY_DIR}/matlab)
set(gateway_folder ${folder}/+refocal/+internal)
file(MAKE_DIRECTORY ${gateway_folder})
if(NOT WIN32)
  file(CREATE_LINK ../lib ${folder}/lib SYMBOLIC)
endif()

refocal_copy_files(scripts ${folder} ${CMAKE_CURRENT_SOURCE_DIR} *.m)
refocal_copy_files(gateway_inputs ${folder} ${CMAKE_CURRENT_SOURCE_DIR} src/*)
refocal_copy_files(gateway_inputs ${folder} ${PROJECT_SOURCE_DIR}/api include/*)
set(generated ${PROJECT_BINARY_DIR}/generated/matlab)
add_custom_target(matlab_folder DEPENDS ${scripts} ${gateway_inputs}
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${generated} ${folder} VERBATIM)
add_custom_target(matlab ALL)
add_dependencies(matlab_folder refocal_generated refocal_library refocal)
add_dependencies(matlab matlab_folder)

set(gateway_sources src/arrays.cpp src/gateway.cpp src/gpu_arrays.cpp src/streams.cpp src/watcher.cpp)
list(TRANSFORM gateway_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(REFOCAL_GATEWAY_SOURCES ${gateway_sources} PARENT_SCOPE)

if(REFOCAL_WITH_OCTAVE)
  add_custom_command(OUTPUT ${gateway_folder}/gateway.mex DEPENDS ${gateway_inputs} ${folder}/refocal_setup.m
                     COMMAND ${REFOCAL_OCTAVE} --norc --no-history --eval
                             "warning('off', 'Octave:shadowed-function'), addpath([pwd '/matlab']); refocal_setup"
                     WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMENT "Building the gateway for Octave" VERBATIM)
  add_custom_target(octave_gateway DEPENDS ${gateway_folder}/gateway.mex)
  add_dependencies(octave_gateway matlab_folder)
  add_custom_target(octave_folder COMMAND ${REFOCAL_OCTAVE} --norc --no-history ${PROJECT_SOURCE_DIR}/cmake/octave_folder.m
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR} VERBATIM)
  add_dependencies(octave_folder octave_gateway)
  add_dependencies(matlab octave_folder)
endif()

set(installed ${CMAKE_INSTALL_DATADIR}/refocal/matlab)
# No host can load a sanitised library.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT REFOCAL_SANITIZE)
  add_subdirectory(matlab)
  add_dependencies(matlab matlab_gateway)
endif()

if(REFOCAL_INSTALL)
  install(DIRECTORY +refocal ${generated}/+refocal examples src ${PROJECT_SOURCE_DIR}/api/include DESTINATION ${installed})
  install(FILES refocal_setup.m DESTINATION ${installed})
  if(NOT WIN32)
    refocal_install_link(${installed}/lib ${CMAKE_INSTALL_LIBDIR}/librefocal.so)
    refocal_install_link(${installed}/lib ${CMAKE_INSTALL_LIBDIR}/librefocal.so.1)
  endif()
  if(REFOCAL_WITH_OCTAVE)
    install(FILES ${gateway_folder}/gateway.mex DESTINATION ${installed}/+refocal/+internal)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/octave DESTINATION ${CMAKE_INSTALL_DATADIR}/refocal)
  endif()
endif()
