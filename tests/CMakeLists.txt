find_package(GTest REQUIRED)

# Tests spend their time in the libraries, and GoogleTest's macros are slow to optimise.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

if(WIN32)
  set(system windows)
  set_source_files_properties(apps/windows_child.cpp support/windows_system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  set(system posix)
endif()

add_library(refocal_test_support STATIC
  support/${system}_system.cpp
  support/arrays.cpp
  support/async_device.cpp
  support/backends.cpp
  support/expect.cpp
  support/temporary_folder.cpp
  support/thread_executor.cpp)
target_link_libraries(refocal_test_support PUBLIC refocal_engine GTest::gtest_main)
target_precompile_headers(refocal_test_support PRIVATE <gtest/gtest.h> <filesystem> <random> <complex>)

function(refocal_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_tests ${given_SOURCES})
  target_link_libraries(${name}_tests PRIVATE refocal_test_support ${given_LIBRARIES})
  target_precompile_headers(${name}_tests PRIVATE <gtest/gtest.h> <filesystem> <random> <complex>)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Generated kernels stay out of the user's own cache.
  set_property(TEST ${name} PROPERTY ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
endfunction()

# Apart from the rest and without TBB, so that ThreadSanitizer can judge it.
refocal_add_tests(scheduler SOURCES
  engine/live_test.cpp
  engine/planner_test.cpp
  engine/resume_test.cpp
  engine/scheduler_devices_test.cpp
  engine/scheduler_random_test.cpp
  engine/scheduler_test.cpp
  engine/sharing_test.cpp
  engine/stand_in.cpp)
refocal_add_tests(engine SOURCES engine/core_test.cpp engine/device_test.cpp engine/kernel_cache_test.cpp
  engine/platform_test.cpp engine/resources_test.cpp support/reference.cpp)
if(WIN32)
  target_sources(engine_tests PRIVATE engine/windows_test.cpp)
endif()
add_executable(platform_helper engine/platform_helper.cpp)
target_link_libraries(platform_helper PRIVATE refocal_engine)
add_dependencies(engine_tests platform_helper)
if(REFOCAL_ENGINE_ONLY)
  return()
endif()

refocal_add_tests(stages LIBRARIES refocal_runner refocal_simulate SOURCES
  stages/backproject_stack_test.cpp
  stages/backproject_test.cpp
  stages/cap_test.cpp
  stages/card_test.cpp
  stages/cast_test.cpp
  stages/convolve_accuracy_test.cpp
  stages/convolve_test.cpp
  stages/cuda_test.cpp
  stages/distance_reading_test.cpp
  stages/flow_test.cpp
  stages/focus_test.cpp
  stages/free_space_test.cpp
  stages/fusion_test.cpp
  stages/graph_test.cpp
  stages/map_test.cpp
  stages/pipeline_test.cpp
  stages/point_test.cpp
  stages/property_test.cpp
  stages/rearrange_test.cpp
  stages/reduction_test.cpp
  stages/scale_test.cpp
  stages/spectral_test.cpp
  stages/stage_fixture.cpp
  stages/stolt_frequency_test.cpp
  stages/stolt_test.cpp
  stages/transform_test.cpp
  stages/tuner_test.cpp
  support/echo_reference.cpp
  support/reference.cpp)
refocal_add_tests(stream LIBRARIES refocal_runner SOURCES
  stages/stage_fixture.cpp stages/stream_closing_test.cpp stages/stream_memory_test.cpp stages/stream_test.cpp)
refocal_add_tests(io LIBRARIES refocal_preview SOURCES io/output_test.cpp io/preview_test.cpp io/reader_test.cpp io/sources_test.cpp support/hdf5_files.cpp)
refocal_add_tests(command LIBRARIES refocal_preview nlohmann_json::nlohmann_json SOURCES
  apps/${system}_child.cpp
  apps/command.cpp
  apps/command_test.cpp
  apps/measured_test.cpp
  apps/resume_test.cpp
  support/hdf5_files.cpp
  support/reference.cpp)
add_dependencies(command_tests refocal)
add_test(NAME manual_tables COMMAND refocal_generate check-manual ${PROJECT_SOURCE_DIR}/docs)

# Other programs make and judge these files. The system's Python is the one that has the packages.
find_program(REFOCAL_PYTHON python3 HINTS /usr/bin)
set(command $<TARGET_FILE:refocal>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(command ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/refocal)
  file(GENERATE OUTPUT ${command}
       CONTENT "#!/bin/sh\nexec '${CMAKE_CROSSCOMPILING_EMULATOR}' '$<TARGET_FILE:refocal>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()
add_test(NAME files COMMAND ${REFOCAL_PYTHON} -B -m unittest discover WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/files)
set_property(TEST files PROPERTY ENVIRONMENT REFOCAL=${command} REFOCAL_SYSTEM=${CMAKE_SYSTEM_NAME}
  REFOCAL_WITH_MPI=${REFOCAL_WITH_MPI}
  REFOCAL_SANITIZE=${REFOCAL_SANITIZE})

# zarr-python 3 needs a newer NumPy than the system's packages are built for, so it has a Python of its own.
set(zarr_python ${PROJECT_BINARY_DIR}/zarr-python)
add_test(NAME install_zarr COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/zarr/install ${REFOCAL_PYTHON} ${zarr_python})
set_property(TEST install_zarr PROPERTY FIXTURES_SETUP zarr_python)
add_test(NAME zarr COMMAND ${zarr_python}/bin/python -B -m unittest discover WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/zarr)
set_property(TEST zarr PROPERTY FIXTURES_REQUIRED zarr_python)
set_property(TEST zarr PROPERTY ENVIRONMENT REFOCAL=${command} REFOCAL_SYSTEM=${CMAKE_SYSTEM_NAME}
  REFOCAL_WITH_MPI=${REFOCAL_WITH_MPI}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/files)

if(REFOCAL_FRONTS AND NOT REFOCAL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME python COMMAND ${REFOCAL_PYTHON} -B -m unittest discover WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/py_front)
  set_property(TEST python PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  if(REFOCAL_INSTALL)
    add_test(NAME install COMMAND ${REFOCAL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/packages/from_build.py ${PROJECT_BINARY_DIR})
  endif()
endif()

refocal_add_tests(api LIBRARIES refocal_library nlohmann_json::nlohmann_json SOURCES
  api/borrowing_test.cpp api/library_test.cpp api/stream_test.cpp apps/${system}_child.cpp apps/command.cpp)
if(TARGET CUDA::cudart_static)
  target_sources(api_tests PRIVATE api/gpu_test.cpp)
  target_link_libraries(api_tests PRIVATE CUDA::cudart_static)
endif()
add_executable(plain_c api/plain_c.c)
target_compile_options(plain_c PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(plain_c PRIVATE refocal_library)
add_test(NAME plain_c COMMAND plain_c)

# The manual's example is built as a user would, and in the oldest C++ that the header allows.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/library.md)
file(READ ${PROJECT_SOURCE_DIR}/docs/library.md manual)
string(REGEX MATCH "```cpp([^`]*)```" block "${manual}")
file(CONFIGURE OUTPUT manual_example.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(manual_example ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cpp)
set_target_properties(manual_example PROPERTIES CXX_STANDARD 14)
target_link_libraries(manual_example PRIVATE refocal_library)
add_test(NAME manual_example COMMAND manual_example)

add_subdirectory(fuzz)
add_subdirectory(mex_front)

# The references are sums by definition, which do need the optimiser.
set_source_files_properties(support/echo_reference.cpp support/reference.cpp stages/convolve_accuracy_test.cpp
  stages/free_space_test.cpp stages/scale_test.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

if(REFOCAL_WITH_CUDA)
  # NVRTC compiles these when a pipeline runs. Here they get nvcc's warnings and clang-tidy.
  set(example_options -I${PROJECT_SOURCE_DIR}/stages/cuda
    -DREFOCAL_REAL=float -DREFOCAL_SAMPLE=float -DREFOCAL_RANK=2 -DREFOCAL_HALO=1 "-DREFOCAL_PARAMETERS=double threshold")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/example_kernel_options.txt "${example_options}")
  refocal_add_kernels(refocal_example_kernel ../data/despeckle.cu OPTIONS ${example_options})
endif()
