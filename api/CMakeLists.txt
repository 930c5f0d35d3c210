add_library(refocal_library SHARED
  arguments.cpp
  callback_endpoint.cpp
  caller_array.cpp
  caller_stream.cpp
  command.cpp
  context.cpp
  datasets.cpp
  decoder.cpp
  device_source.cpp
  file_stamps.cpp
  files.cpp
  job.cpp
  loader.cpp
  lowered_pipeline.cpp
  machine.cpp
  pinned_pool.cpp
  pipeline_builder.cpp
  pipeline_job.cpp
  plan.cpp
  refocal.cpp
  shared_engine.cpp)
add_library(refocal::refocal ALIAS refocal_library)
target_include_directories(refocal_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(refocal_library PRIVATE refocal_conventions refocal_runner)
set_target_properties(refocal_library PROPERTIES
  OUTPUT_NAME refocal
  EXPORT_NAME refocal
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(WIN32)
  set_target_properties(refocal_library PROPERTIES PREFIX "" DEFINE_SYMBOL REFOCAL_BUILDING_DLL)
  return()
endif()

# Hosts bring their own libstdc++, so ours is inside and hidden. TBB's threads outlive an unload, and would
# crash if the code went.
target_link_options(refocal_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-z,nodelete)
if(NOT REFOCAL_SANITIZE)
  target_link_options(refocal_library PRIVATE -static-libstdc++ LINKER:-z,defs)
endif()
