add_library(refocal_engine STATIC
  core/array_spec.cpp
  core/dtype.cpp
  core/error.cpp
  core/host_copy.cpp
  core/region.cpp
  core/runs.cpp
  core/slice.cpp
  core/tbb_executor.cpp
  core/text.cpp
  core/uncached_copy.cpp
  core/window.cpp
  cpu/device.cpp
  cpu/fftw.cpp
  cpu/stream.cpp
  defaults.cpp
  engine.cpp
  gpu_choice.cpp
  planning/copy_step.cpp
  planning/coverage.cpp
  planning/cut.cpp
  planning/graph.cpp
  planning/grouping.cpp
  planning/outline.cpp
  planning/pass.cpp
  planning/planner.cpp
  planning/repacking.cpp
  planning/sharing.cpp
  planning/step.cpp
  planning/tiler.cpp
  platform/linux_mappings.cpp
  platform/linux_tables.cpp
  platform/posix.cpp
  platform/posix_file.cpp
  platform/posix_limits.cpp
  platform/posix_process.cpp
  runtime/accumulate.cpp
  runtime/cell_file.cpp
  runtime/chunk_mover.cpp
  runtime/disk_space.cpp
  runtime/endpoints.cpp
  runtime/fft.cpp
  runtime/host_tasks.cpp
  runtime/job.cpp
  runtime/memory_endpoint.cpp
  runtime/scan.cpp
  runtime/scheduler.cpp
  runtime/split_endpoint.cpp
  runtime/stores.cpp
  runtime/track.cpp
  runtime/workspace.cpp)

target_include_directories(refocal_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(refocal_engine SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
target_compile_definitions(refocal_engine PUBLIC REFOCAL_WITH_CUDA=$<IF:$<BOOL:${REFOCAL_WITH_CUDA}>,true,false>)
target_link_libraries(refocal_engine
  PUBLIC refocal_options refocal_fmt Threads::Threads
  PRIVATE TBB::tbb ${FFTW_DOUBLE} ${FFTW_SINGLE} ${CMAKE_DL_LIBS})

if(REFOCAL_WITH_CUDA)
  target_sources(refocal_engine PRIVATE
    cuda/caller.cpp
    cuda/compiler.cpp
    cuda/cufft.cpp
    cuda/device.cpp
    cuda/driver.cpp
    cuda/marker.cpp
    cuda/probe.cu
    cuda/stream.cpp
    cuda/survey.cpp)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  set_property(SOURCE cuda/compiler.cpp cuda/cufft.cpp PROPERTY COMPILE_DEFINITIONS
    REFOCAL_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}" REFOCAL_CUDA_INCLUDE_FOLDER="${cuda_headers}")
  target_link_libraries(refocal_engine PUBLIC CUDA::cudart_static)
else()
  target_sources(refocal_engine PRIVATE cuda/absent.cpp)
endif()
