add_library(refocal_engine STATIC
  backends/cpu/device.cpp
  backends/cpu/fftw.cpp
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
  planner/coverage.cpp
  planner/cut.cpp
  planner/grouping.cpp
  planner/outline.cpp
  planner/pass.cpp
  planner/planner.cpp
  planner/repacking.cpp
  planner/sharing.cpp
  planner/tiler.cpp
  platform/host_copy.cpp
  platform/linux_mappings.cpp
  platform/linux_tables.cpp
  platform/posix.cpp
  platform/posix_file.cpp
  platform/posix_limits.cpp
  platform/posix_process.cpp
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
  runtime/slabs.cpp
  runtime/split_endpoint.cpp
  runtime/stores.cpp
  runtime/workspace.cpp)

refocal_embed_headers(refocal_engine fusion_common.inc
  fusion/kernels/standard.cuh core/index.hpp core/complex.hpp core/stored_types.hpp fusion/kernels/operands.cuh)
refocal_embed_headers(refocal_engine fusion_pack.inc fusion/kernels/pack.cuh)
refocal_embed_headers(refocal_engine fusion_transform.inc
  core/boundary.hpp backends/cuda/butterfly.cuh fusion/kernels/line_fft.cuh)

target_include_directories(refocal_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(refocal_engine SYSTEM PRIVATE ${FFTW_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(refocal_engine PUBLIC REFOCAL_WITH_CUDA=$<IF:$<BOOL:${REFOCAL_WITH_CUDA}>,true,false>)
target_link_libraries(refocal_engine
  PUBLIC refocal_options refocal_fmt Threads::Threads
  PRIVATE TBB::tbb ${FFTW_DOUBLE} ${FFTW_SINGLE} ${CMAKE_DL_LIBS})

if(REFOCAL_WITH_CUDA)
  target_sources(refocal_engine PRIVATE
    backends/cuda/caller.cpp
    backends/cuda/compiler.cpp
    backends/cuda/cufft.cpp
    backends/cuda/device.cpp
    backends/cuda/driver.cpp
    backends/cuda/libraries.cpp
    backends/cuda/loaded_kernel.cpp
    backends/cuda/marker.cpp
    backends/cuda/probe.cu
    backends/cuda/stream.cpp
    backends/cuda/survey.cpp)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  set_property(SOURCE backends/cuda/compiler.cpp backends/cuda/libraries.cpp PROPERTY COMPILE_DEFINITIONS
    REFOCAL_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}" REFOCAL_CUDA_INCLUDE_FOLDER="${cuda_headers}")
  target_link_libraries(refocal_engine PUBLIC CUDA::cudart_static)
else()
  target_sources(refocal_engine PRIVATE backends/cuda/absent.cpp)
endif()
