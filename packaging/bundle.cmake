# What the toolchains share: the folder of tools, and that libraries come from `system`'s folder there and nowhere else.
set(REFOCAL_TOOLS $ENV{REFOCAL_TOOLS})
if(NOT REFOCAL_TOOLS)
  cmake_path(SET REFOCAL_TOOLS NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/tools)
endif()
set(REFOCAL_BUNDLE ${REFOCAL_TOOLS}/${system})

list(APPEND CMAKE_FIND_ROOT_PATH ${REFOCAL_BUNDLE})
list(APPEND CMAKE_PREFIX_PATH ${REFOCAL_BUNDLE})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${REFOCAL_BUNDLE}/lib/pkgconfig)
# FindHDF5 would ask this machine's h5cc.
set(HDF5_ROOT ${REFOCAL_BUNDLE})
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON)
set(HDF5_C_COMPILER_EXECUTABLE "" CACHE FILEPATH "")
set(CUDAToolkit_ROOT ${REFOCAL_TOOLS}/cuda-12.9)
