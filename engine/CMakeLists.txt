add_library(refocal_engine STATIC
  backends/cpu/device.cpp
  backends/cpu/fft.cpp
  backends/cpu/stream.cpp
  backends/cuda/kernel_cache.cpp
  backends/fft.cpp
  core/array_spec.cpp
  core/digest.cpp
  core/dtype.cpp
  core/error.cpp
  core/region.cpp
  core/runs.cpp
  core/slice.cpp
  core/text.cpp
  core/units.cpp
  core/window.cpp
  defaults.cpp
  engine.cpp
  fusion/fft_shape.cpp
  fusion/fuse.cpp
  fusion/fused_step.cpp
  fusion/generator.cpp
  fusion/kernel_layout.cpp
  fusion/loops.cpp
  gpu_choice.cpp
  graph/copy_step.cpp
  graph/graph.cpp
  graph/step.cpp
  live/flow.cpp
  live/frame_ring.cpp
  live/live_job.cpp
  live/live_passes.cpp
  live/live_plan.cpp
  live/live_scheduler.cpp
  live/pace.cpp
  planner/coverage.cpp
  planner/cut.cpp
  planner/grouping.cpp
  planner/outline.cpp
  planner/pass.cpp
  planner/planner.cpp
  planner/repacking.cpp
  planner/sharing.cpp
  planner/tiler.cpp
  platform/file.cpp
  platform/host_copy.cpp
  platform/paths.cpp
  platform/tbb_executor.cpp
  platform/uncached_copy.cpp
  runtime/accumulate.cpp
  runtime/chunk_mover.cpp
  runtime/chunked_file.cpp
  runtime/device_queue.cpp
  runtime/disk_space.cpp
  runtime/endpoints.cpp
  runtime/host_tasks.cpp
  runtime/job.cpp
  runtime/memory_endpoint.cpp
  runtime/non_finite.cpp
  runtime/read_numbers.cpp
  runtime/scheduler.cpp
  runtime/set_up.cpp
  runtime/slabs.cpp
  runtime/split_endpoint.cpp
  runtime/spool.cpp
  runtime/stores.cpp
  runtime/workspace.cpp)

if(WIN32)
  file(GLOB system_sources CONFIGURE_DEPENDS platform/windows*.cpp)
  # These include windows.h, whose macros take common words.
  set_property(SOURCE ${system_sources} platform/tbb_executor.cpp backends/cuda/marker.cpp
               PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(refocal_engine PRIVATE ntdll)
  # windows_mingw.cpp says why.
  foreach(function __cxa_thread_atexit __gthr_win32_create __gthr_win32_once _wopendir)
    target_link_options(refocal_engine INTERFACE LINKER:--wrap=${function} LINKER:--undefined=__wrap_${function})
  endforeach()
  # A program gets the manifest, and as much stack as on Linux.
  add_library(refocal_manifest OBJECT platform/program.rc)
  target_include_directories(refocal_manifest PRIVATE platform)
  set_property(SOURCE platform/program.rc PROPERTY OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/platform/program.manifest)
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_sources(refocal_engine INTERFACE "$<${is_program}:$<TARGET_OBJECTS:refocal_manifest>>")
  target_link_options(refocal_engine INTERFACE "$<${is_program}:LINKER:--stack,8388608>")
else()
  file(GLOB system_sources CONFIGURE_DEPENDS platform/linux*.cpp platform/posix*.cpp)
endif()
target_sources(refocal_engine PRIVATE ${system_sources})

refocal_embed_headers(refocal_engine fusion_common.inc
  fusion/kernels/standard.cuh core/index.hpp core/complex.hpp core/stored_types.hpp fusion/kernels/operands.cuh)
refocal_embed_headers(refocal_engine fusion_pack.inc fusion/kernels/pack.cuh)
refocal_embed_headers(refocal_engine fusion_transform.inc
  core/boundary.hpp backends/cuda/butterfly.cuh fusion/kernels/line_fft.cuh)

target_include_directories(refocal_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(refocal_engine SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(refocal_engine PUBLIC REFOCAL_WITH_CUDA=$<IF:$<BOOL:${REFOCAL_WITH_CUDA}>,true,false>)
target_link_libraries(refocal_engine
  PUBLIC refocal_options refocal_fmt Threads::Threads
  PRIVATE TBB::tbb ${CMAKE_DL_LIBS})

# The CPU's transforms, once for each size of vector. A build with sanitizers takes only the narrowest, which saves time
# and tests what old processors run. They are always optimised and never instrumented, or its tests would take hours.
set(fft_vector_sizes 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT REFOCAL_SANITIZE)
  list(APPEND fft_vector_sizes 32 64)
  target_compile_definitions(refocal_engine PRIVATE REFOCAL_WIDE_FFTS)
endif()
foreach(bytes ${fft_vector_sizes})
  set(target refocal_line_fft_${bytes})
  add_library(${target} OBJECT backends/cpu/line_fft.cpp)
  target_compile_definitions(${target} PRIVATE REFOCAL_VECTOR_BYTES=${bytes} REFOCAL_FFT_NAMESPACE=vectors_${bytes})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${DUCC0_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE refocal_options)
  target_sources(refocal_engine PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
set_property(SOURCE backends/cpu/line_fft.cpp PROPERTY COMPILE_OPTIONS -O2 -g0 -fno-sanitize=all)
set_property(SOURCE backends/cpu/line_fft.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

if(REFOCAL_WITH_CUDA)
  target_sources(refocal_engine PRIVATE
    backends/cuda/caller.cpp
    backends/cuda/compiler.cpp
    backends/cuda/context.cpp
    backends/cuda/cufft.cpp
    backends/cuda/device.cpp
    backends/cuda/driver.cpp
    backends/cuda/functions.cpp
    backends/cuda/libraries.cpp
    backends/cuda/loaded_kernel.cpp
    backends/cuda/marker.cpp
    backends/cuda/probe.cpp
    backends/cuda/stream.cpp
    backends/cuda/survey.cpp)
  refocal_add_kernels(refocal_engine_kernels backends/cuda/probe.cu)
  target_sources(refocal_engine PRIVATE $<TARGET_OBJECTS:refocal_engine_kernels>)
  target_include_directories(refocal_engine SYSTEM PRIVATE ${REFOCAL_CUDA_INCLUDE_FOLDER})
  # A package that names no folder of this machine's libraries names none of its headers.
  set(kept_headers "$<$<BOOL:${REFOCAL_CUDA_LIBRARY_FOLDER}>:${REFOCAL_CUDA_INCLUDE_FOLDER}>")
  set_property(SOURCE backends/cuda/libraries.cpp PROPERTY COMPILE_DEFINITIONS
    REFOCAL_CUDA_LIBRARY_FOLDER="${REFOCAL_CUDA_LIBRARY_FOLDER}" REFOCAL_CUDA_INCLUDE_FOLDER="${kept_headers}")
else()
  target_sources(refocal_engine PRIVATE backends/cuda/absent.cpp)
endif()
