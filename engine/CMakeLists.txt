add_library(refocal_engine STATIC
  core/array_spec.cpp
  core/dtype.cpp
  core/error.cpp
  core/host_copy.cpp
  core/region.cpp
  core/runs.cpp
  core/tbb_executor.cpp
  core/text.cpp
  core/window.cpp
  cpu/device.cpp
  cpu/fftw.cpp
  cpu/stream.cpp
  engine.cpp
  planning/demand.cpp
  planning/graph.cpp
  planning/pass.cpp
  planning/planner.cpp
  planning/step.cpp
  planning/tiler.cpp
  platform/posix.cpp
  runtime/accumulate.cpp
  runtime/chunk_mover.cpp
  runtime/fft.cpp
  runtime/file_endpoint.cpp
  runtime/host_tasks.cpp
  runtime/job.cpp
  runtime/memory_endpoint.cpp
  runtime/scan.cpp
  runtime/scheduler.cpp
  runtime/stores.cpp
  runtime/workspace.cpp)

target_include_directories(refocal_engine PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(refocal_engine PUBLIC REFOCAL_WITH_CUDA=$<IF:$<BOOL:${REFOCAL_WITH_CUDA}>,true,false>)
target_link_libraries(refocal_engine
  PUBLIC refocal_options refocal_fmt Threads::Threads
  PRIVATE TBB::tbb PkgConfig::FFTW ${CMAKE_DL_LIBS})

if(REFOCAL_WITH_CUDA)
  target_sources(refocal_engine PRIVATE cuda/cufft.cpp cuda/device.cpp cuda/probe.cu cuda/stream.cpp)
  set_source_files_properties(cuda/cufft.cpp PROPERTIES
    COMPILE_DEFINITIONS REFOCAL_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(refocal_engine PUBLIC CUDA::cudart_static)
else()
  target_sources(refocal_engine PRIVATE cuda/absent.cpp)
endif()
