if(TARGET matlab_gateway)
  add_subdirectory(mock)
endif()

# The front's tests are run by Octave, from the project's root.
if(NOT REFOCAL_WITH_OCTAVE)
  return()
endif()

add_test(NAME octave WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${REFOCAL_OCTAVE} --norc --no-history tests/mex_front/run_suites.m ${PROJECT_BINARY_DIR}/matlab)

if(REFOCAL_WITH_CUDA)
  # A second gateway, built with gpuArrays against the double. A test puts its folder in front of build/matlab.
  set(folder ${PROJECT_BINARY_DIR}/gpu-double)
  add_library(refocal_gpu_double OBJECT double/gpu_array.cpp)
  target_include_directories(refocal_gpu_double PUBLIC double)
  target_link_libraries(refocal_gpu_double PUBLIC refocal_octave_headers CUDA::cudart_static)
  refocal_add_octave_mex(gpu_double ${folder} double/gpu_double.cpp)
  refocal_add_octave_mex(gateway ${folder}/gateway/+refocal/+internal ${REFOCAL_GATEWAY_SOURCES})
  target_compile_definitions(gateway_mex PRIVATE REFOCAL_GPU_ARRAYS)
  target_link_libraries(gateway_mex PRIVATE refocal_gpu_double refocal_library)
  target_link_libraries(gpu_double_mex PRIVATE refocal_gpu_double)
endif()
