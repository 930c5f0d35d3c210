# Fills build/matlab, the folder that users add to their path.
set(folder ${PROJECT_BINARY_DIR}/matlab)
set(gateway_folder ${folder}/+refocal/+internal)
file(MAKE_DIRECTORY ${gateway_folder})
file(CREATE_LINK ../lib ${folder}/lib SYMBOLIC)

refocal_copy_files(scripts ${folder} ${CMAKE_CURRENT_SOURCE_DIR} *.m)
refocal_copy_files(gateway_inputs ${folder} ${CMAKE_CURRENT_SOURCE_DIR} src/*)
refocal_copy_files(gateway_inputs ${folder} ${PROJECT_SOURCE_DIR}/api include/*)
set(generated ${PROJECT_BINARY_DIR}/generated/matlab)
add_custom_target(matlab_folder DEPENDS ${scripts} ${gateway_inputs}
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${generated} ${folder} VERBATIM)
add_custom_target(matlab ALL)
add_dependencies(matlab_folder refocal_generated refocal_library refocal)
add_dependencies(matlab matlab_folder)

set(gateway_sources src/arrays.cpp src/gateway.cpp src/gpu_arrays.cpp src/watcher.cpp)
list(TRANSFORM gateway_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(REFOCAL_GATEWAY_SOURCES ${gateway_sources} PARENT_SCOPE)

if(REFOCAL_WITH_OCTAVE)
  add_custom_command(OUTPUT ${gateway_folder}/gateway.mex DEPENDS ${gateway_inputs} ${folder}/refocal_setup.m
                     COMMAND ${REFOCAL_OCTAVE} --norc --no-history --eval
                             "warning('off', 'Octave:shadowed-function'), addpath([pwd '/matlab']); refocal_setup"
                     WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMENT "Building the gateway for Octave" VERBATIM)
  add_custom_target(octave_gateway DEPENDS ${gateway_folder}/gateway.mex)
  add_dependencies(octave_gateway matlab_folder)
  add_dependencies(matlab octave_gateway)
endif()

# Without starting MATLAB, which would take a licence.
find_package(Matlab QUIET)
if(Matlab_FOUND AND NOT REFOCAL_SANITIZE)
  matlab_add_mex(NAME matlab_gateway SRC ${gateway_sources} OUTPUT_NAME gateway R2018a NO_IMPLICIT_LINK_TO_MATLAB_LIBRARIES
                 LINK_TO refocal_library ${Matlab_MEX_LIBRARY} ${Matlab_MX_LIBRARY})
  cmake_path(GET Matlab_MEX_LIBRARY PARENT_PATH matlab_libraries)
  target_link_directories(matlab_gateway PRIVATE ${matlab_libraries})
  target_link_libraries(matlab_gateway ut)
  set(gpu_headers ${Matlab_ROOT_DIR}/toolbox/parallel/gpu/extern/include)
  find_library(REFOCAL_MATLAB_GPU NAMES mwgpumexbinder mwgpu PATHS ${matlab_libraries} NO_DEFAULT_PATH)
  if(REFOCAL_MATLAB_GPU AND EXISTS ${gpu_headers}/gpu/mxGPUArray.h)
    target_compile_definitions(matlab_gateway PRIVATE REFOCAL_GPU_ARRAYS)
    target_include_directories(matlab_gateway PRIVATE ${gpu_headers})
    target_link_libraries(matlab_gateway ${REFOCAL_MATLAB_GPU})
  endif()
  set_target_properties(matlab_gateway PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${gateway_folder}
    CXX_VISIBILITY_PRESET default
    BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH $ORIGIN/../../lib
    INSTALL_RPATH_USE_LINK_PATH OFF)
  add_dependencies(matlab matlab_gateway)
endif()

if(REFOCAL_INSTALL)
  set(installed ${CMAKE_INSTALL_DATADIR}/refocal/matlab)
  install(DIRECTORY +refocal ${generated}/+refocal examples src ${PROJECT_SOURCE_DIR}/api/include DESTINATION ${installed})
  install(FILES refocal_setup.m DESTINATION ${installed})
  refocal_install_link(${installed}/lib ${CMAKE_INSTALL_LIBDIR}/librefocal.so)
  refocal_install_link(${installed}/lib ${CMAKE_INSTALL_LIBDIR}/librefocal.so.1)
  if(REFOCAL_WITH_OCTAVE)
    install(FILES ${gateway_folder}/gateway.mex DESTINATION ${installed}/+refocal/+internal)
  endif()
  if(TARGET matlab_gateway)
    install(TARGETS matlab_gateway LIBRARY DESTINATION ${installed}/+refocal/+internal)
  endif()
endif()
