# Lets `target` include `name` for the text of `file`, as a string literal.
function(refocal_embed target file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} content)
  file(CONFIGURE OUTPUT ${name} CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Lets `target` include `name` for the entries of a map, from each of these files' stems to its text.
function(refocal_embed_by_name target name)
  set(entries "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    cmake_path(GET file STEM stem)
    file(READ ${file} content)
    string(APPEND entries "{\"${stem}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Lets `target` include `name` for these headers, as one source for generated kernels. NVRTC is given no files, so what
# they include must come before them.
function(refocal_embed_headers target name)
  set(content "")
  foreach(header IN LISTS ARGN)
    # Ninja refuses a file that two folders name in different ways.
    cmake_path(ABSOLUTE_PATH header NORMALIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} part)
    string(APPEND content "${part}")
  endforeach()
  string(REGEX REPLACE "#pragma once\n|#include [^\n]*\n| *//[^\n]*" "" content "${content}")
  file(CONFIGURE OUTPUT ${name} CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
