# Sets REFOCAL_WITH_OCTAVE. No host can load a sanitised library, and this machine's Octave is not that of a package's user.
find_program(REFOCAL_OCTAVE octave-cli)
find_program(REFOCAL_MKOCTFILE mkoctfile)
set(REFOCAL_WITH_OCTAVE OFF)
if(NOT REFOCAL_OCTAVE OR NOT REFOCAL_MKOCTFILE OR REFOCAL_SANITIZE OR REFOCAL_BUNDLE OR NOT REFOCAL_FRONTS)
  return()
endif()
set(REFOCAL_WITH_OCTAVE ON)

execute_process(COMMAND ${REFOCAL_MKOCTFILE} -p OCTINCLUDEDIR OUTPUT_VARIABLE octave_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(refocal_octave_headers INTERFACE)
target_include_directories(refocal_octave_headers SYSTEM INTERFACE ${octave_headers})
target_link_libraries(refocal_octave_headers INTERFACE refocal_options)

# For tests and benchmarks: adds the target `name`_mex, with the sources that follow.
function(refocal_add_octave_mex name folder)
  add_library(${name}_mex MODULE ${ARGN})
  target_link_libraries(${name}_mex PRIVATE refocal_octave_headers)
  set_target_properties(${name}_mex PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX .mex
    LIBRARY_OUTPUT_DIRECTORY ${folder}
    CXX_VISIBILITY_PRESET default)
endfunction()
