# The demo writes out the pipeline that it runs, so the command carries its text.
set(demo_pipeline ${PROJECT_SOURCE_DIR}/data/hologram.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${demo_pipeline})
file(READ ${demo_pipeline} demo_pipeline_text)
file(CONFIGURE OUTPUT hologram_pipeline.inc CONTENT "R\"toml(@demo_pipeline_text@)toml\"\n" @ONLY)

add_executable(refocal
  refocal/compare.cpp
  refocal/console.cpp
  refocal/demo.cpp
  refocal/hologram_scene.cpp
  refocal/inspect.cpp
  refocal/main.cpp
  refocal/plan.cpp
  refocal/progress_bar.cpp
  refocal/request.cpp
  refocal/run.cpp
  refocal/stage_help.cpp
  refocal/summary.cpp)
target_include_directories(refocal PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(refocal PRIVATE refocal_stages refocal_io CLI11::CLI11 nlohmann_json::nlohmann_json)
# Parsing arguments takes no time, but optimising CLI11 takes long.
set_source_files_properties(refocal/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(REFOCAL_TESTS AND REFOCAL_WITH_CUDA)
  add_executable(refocal_benchmark benchmarks/copy_ceiling.cpp benchmarks/streaming.cpp)
  target_link_libraries(refocal_benchmark PRIVATE refocal_stages nlohmann_json::nlohmann_json)
endif()
