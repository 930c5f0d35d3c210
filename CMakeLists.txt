cmake_minimum_required(VERSION 3.25)
project(refocal VERSION 0.1.0 LANGUAGES C CXX # FindHDF5 needs C.
        DESCRIPTION "Convolves and focuses signals and images that are larger than a GPU's memory")

option(REFOCAL_CUDA "Build the CUDA back end if nvcc 12 or later is found" ON)
option(REFOCAL_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(REFOCAL_FRONTS "Fill the MATLAB and Python folders" ${PROJECT_IS_TOP_LEVEL})
option(REFOCAL_INSTALL "Add the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(REFOCAL_WERROR "Treat warnings as errors" OFF)
set(REFOCAL_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# An HDF5 or a TBB outside the system's folders is still found once we are installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/Cuda.cmake)
include(cmake/CompileOptions.cmake)
include(cmake/CopyFiles.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Octave.cmake)

add_subdirectory(engine)
add_subdirectory(stages)
add_subdirectory(io)
add_subdirectory(simulate)
add_subdirectory(apps)
add_subdirectory(api)

if(SKBUILD)
  include(cmake/Wheel.cmake)
elseif(REFOCAL_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
endif()

if(REFOCAL_FRONTS)
  add_subdirectory(mex_front)
  add_subdirectory(py_front)
endif()

if(REFOCAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
