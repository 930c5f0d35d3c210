# Sets REFOCAL_WITH_CUDA, and enables the language if it is true.
set(REFOCAL_WITH_CUDA OFF)
if(NOT REFOCAL_CUDA)
  return()
endif()

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No CUDA toolkit 12 or later: Refocal will run on the CPU alone")
  return()
endif()

set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
# Machine code for every generation that the toolkit supports, and PTX for later ones.
set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "GPU architectures to compile for")
enable_language(CUDA)
set(REFOCAL_WITH_CUDA ON)
