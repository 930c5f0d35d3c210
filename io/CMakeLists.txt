add_library(refocal_io STATIC
  address.cpp
  hdf5/api.cpp
  hdf5/attributes.cpp
  hdf5/dataset_source.cpp
  hdf5/listing.cpp
  hdf5/reader.cpp
  hdf5/result_file.cpp
  hdf5/result_layout.cpp
  hdf5/scales.cpp
  hdf5/storage.cpp
  hdf5/types.cpp
  lettering.cpp
  margin.cpp
  output_target.cpp
  pending_file.cpp
  picture.cpp
  preview.cpp
  resume/checkpointer.cpp
  resume/journal.cpp
  resume/resumable_result.cpp
  resume/run_folder.cpp
  ruler.cpp)

target_include_directories(refocal_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(refocal_io PUBLIC refocal_engine hdf5::hdf5_hl HDF5::HDF5 PNG::PNG PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
