# The gateway for MATLAB. It needs no MATLAB to build: this folder has the declarations, and stubs to link against.
add_library(refocal_matlab_headers INTERFACE)
target_include_directories(refocal_matlab_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(refocal_matlab_headers INTERFACE refocal_options)

# As C++20 the gateway would ask for a newer libstdc++ than MATLAB's.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

foreach(library mx mex)
  add_library(refocal_${library}_stub SHARED stub.cpp)
  target_compile_definitions(refocal_${library}_stub PRIVATE REFOCAL_STUB_OF_${library})
  target_link_libraries(refocal_${library}_stub PUBLIC refocal_matlab_headers)
  set_target_properties(refocal_${library}_stub PROPERTIES
    PREFIX lib OUTPUT_NAME ${library} CXX_VISIBILITY_PRESET default RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(matlab_gateway MODULE api_version.cpp)
target_link_libraries(matlab_gateway PRIVATE refocal_mx_stub refocal_mex_stub)
set_target_properties(matlab_gateway PROPERTIES PREFIX "" OUTPUT_NAME gateway LIBRARY_OUTPUT_DIRECTORY ${gateway_folder})

if(WIN32)
  set(gateway matlab_gateway_dll)
  add_library(${gateway} MODULE)
  target_link_libraries(${gateway} PRIVATE refocal_mx_stub refocal_mex_stub)
  set_target_properties(${gateway} PROPERTIES
    PREFIX "" OUTPUT_NAME refocal_gateway LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_sources(matlab_gateway PRIVATE windows_loader.cpp)
  set_target_properties(matlab_gateway PROPERTIES SUFFIX .mexw64)
  add_dependencies(matlab_gateway ${gateway})
else()
  set(gateway matlab_gateway)
  # The stubs' folder must stay out of the run path, in the build folder too.
  set_target_properties(matlab_gateway PROPERTIES
    SUFFIX .mexa64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../../lib INSTALL_RPATH_USE_LINK_PATH OFF)
  target_link_options(matlab_gateway PRIVATE LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
target_sources(${gateway} PRIVATE ${gateway_sources} host_function.cpp)
target_compile_definitions(${gateway} PRIVATE REFOCAL_GPU_ARRAYS)
target_link_libraries(${gateway} PRIVATE refocal_library ${CMAKE_DL_LIBS})

if(REFOCAL_INSTALL)
  install(TARGETS matlab_gateway LIBRARY DESTINATION ${installed}/+refocal/+internal)
  if(WIN32)
    install(TARGETS ${gateway} LIBRARY DESTINATION ${CMAKE_INSTALL_BINDIR})
  endif()
endif()
