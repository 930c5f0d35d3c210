add_library(refocal_io STATIC
  address.cpp
  catalogue.cpp
  codecs.cpp
  formats/inflater.cpp
  formats/mat5.cpp
  formats/mat5_variables.cpp
  formats/npy.cpp
  formats/raw.cpp
  formats/tiff.cpp
  formats/tiff_reader.cpp
  hdf5/api.cpp
  hdf5/attributes.cpp
  hdf5/companions.cpp
  hdf5/conventions.cpp
  hdf5/dataset_source.cpp
  hdf5/direct_source.cpp
  hdf5/filters.cpp
  hdf5/listing.cpp
  hdf5/provenance.cpp
  hdf5/reader.cpp
  hdf5/result_file.cpp
  hdf5/result_layout.cpp
  hdf5/scales.cpp
  hdf5/storage.cpp
  hdf5/types.cpp
  hdf5/writer.cpp
  input.cpp
  lettering.cpp
  margin.cpp
  output_target.cpp
  pending_file.cpp
  picture.cpp
  preview.cpp
  result/dense_sink.cpp
  result/parts.cpp
  result/spool.cpp
  result/values.cpp
  resume/checkpointer.cpp
  resume/journal.cpp
  resume/result_files.cpp
  resume/resumable_result.cpp
  resume/run_folder.cpp
  ruler.cpp
  sources/cells.cpp
  sources/converted.cpp
  sources/dense.cpp
  sources/sliced.cpp
  trace_file.cpp)

target_include_directories(refocal_io SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
target_link_libraries(refocal_io
  PUBLIC refocal_engine hdf5::hdf5_hl HDF5::HDF5 PNG::PNG TIFF::TIFF ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY})
