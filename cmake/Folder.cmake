# A static library of every source file in the current folder and below it, so that a new file needs no entry here.
# Files named NAME_cuda.cpp launch kernels, and are left out with those in a build without CUDA.
# Its sources can include the text of each NAME_math.hpp as NAME_math.inc, for the formulas of generated kernels.
function(refocal_add_folder target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(NOT REFOCAL_WITH_CUDA)
    list(FILTER sources EXCLUDE REGEX "_cuda\\.cpp$")
  endif()
  add_library(${target} STATIC ${sources})
  if(REFOCAL_WITH_CUDA)
    file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
    refocal_add_kernels(${target} ${kernels})
  endif()
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS *_math.hpp)
  foreach(header IN LISTS headers)
    cmake_path(GET header STEM stem)
    refocal_embed_headers(${target} ${stem}.inc ${header})
  endforeach()
endfunction()
