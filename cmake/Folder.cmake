# A static library of every source file in the current folder and below it, so that a new file needs no entry here.
function(refocal_add_folder target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(REFOCAL_WITH_CUDA)
    file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
  endif()
  add_library(${target} STATIC ${sources} ${kernels})
endfunction()
