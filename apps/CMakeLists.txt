add_executable(refocal
  refocal/appender.cpp
  refocal/compare.cpp
  refocal/completion.cpp
  refocal/console.cpp
  refocal/demo.cpp
  refocal/doctor.cpp
  refocal/examples.cpp
  refocal/file_loader.cpp
  refocal/info.cpp
  refocal/inputs.cpp
  refocal/live_preview.cpp
  refocal/live_scene.cpp
  refocal/main.cpp
  refocal/man_page.cpp
  refocal/merge.cpp
  refocal/plan.cpp
  refocal/preview.cpp
  refocal/progress_bar.cpp
  refocal/pusher.cpp
  refocal/request.cpp
  refocal/run.cpp
  refocal/runner.cpp
  refocal/scenes.cpp
  refocal/stage_help.cpp
  refocal/stream.cpp
  refocal/stream_request.cpp
  refocal/summary.cpp
  refocal/tune.cpp
  refocal/wire.cpp)
# The demo writes out the pipeline that it runs, so the command carries its text.
file(GLOB pipelines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/*.toml)
refocal_embed_by_name(refocal pipelines.inc ${pipelines})
target_link_libraries(refocal PRIVATE refocal_runner refocal_preview refocal_simulate CLI11::CLI11)
if(REFOCAL_BUNDLE)
  target_link_options(refocal PRIVATE -static-libstdc++ -static-libgcc)
endif()
if(REFOCAL_WITH_MPI)
  target_sources(refocal PRIVATE refocal/mpi.cpp)
  target_include_directories(refocal SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  get_filename_component(mpi_folder "${MPI_mpi_LIBRARY}" DIRECTORY)
  target_compile_definitions(refocal PRIVATE OMPI_SKIP_MPICXX REFOCAL_MPI_LIBRARY_FOLDER="${mpi_folder}")
else()
  target_sources(refocal PRIVATE refocal/mpi_absent.cpp)
endif()
# Parsing arguments takes no time, but optimising CLI11 takes long.
set_source_files_properties(refocal/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(REFOCAL_TESTS AND TARGET CUDA::cudart_static)
  add_executable(refocal_benchmark benchmarks/copy_ceiling.cpp benchmarks/streaming.cpp)
  target_link_libraries(refocal_benchmark PRIVATE refocal_runner CUDA::cudart_static)
  add_executable(refocal_large benchmarks/large.cpp)
  target_link_libraries(refocal_large PRIVATE refocal_runner refocal_io)
  # Its data comes from one short loop, which takes nearly twice as long if it happens to cross a cache line.
  target_compile_options(refocal_large PRIVATE -falign-loops=64)
endif()
if(REFOCAL_TESTS AND REFOCAL_WITH_OCTAVE)
  refocal_add_octave_mex(blank ${PROJECT_BINARY_DIR}/bin benchmarks/blank.cpp)
endif()
