# What stored numbers stand for. It needs no HDF5, so librefocal has it too.
add_library(refocal_conventions STATIC
  conventions/decoding.cpp
  conventions/matlab.cpp
  conventions/packing.cpp
  sources/converted.cpp)
target_link_libraries(refocal_conventions PUBLIC refocal_engine)

add_library(refocal_io STATIC
  address.cpp
  catalogue.cpp
  codecs.cpp
  extensions.cpp
  formats/inflater.cpp
  formats/mat5.cpp
  formats/mat5_variables.cpp
  formats/npy.cpp
  formats/raw.cpp
  formats/tiff.cpp
  formats/tiff_microscopes.cpp
  formats/tiff_ome.cpp
  formats/tiff_reader.cpp
  formats/tiff_series.cpp
  formats/tiff_tags.cpp
  hdf5/api.cpp
  hdf5/attributes.cpp
  hdf5/companions.cpp
  hdf5/conventions.cpp
  hdf5/dataset_source.cpp
  hdf5/direct_source.cpp
  hdf5/filters.cpp
  hdf5/input_attributes.cpp
  hdf5/listing.cpp
  hdf5/metadata.cpp
  hdf5/provenance.cpp
  hdf5/reader.cpp
  hdf5/replacing.cpp
  hdf5/result_file.cpp
  hdf5/result_layout.cpp
  hdf5/scales.cpp
  hdf5/storage.cpp
  hdf5/types.cpp
  hdf5/writer.cpp
  input.cpp
  output_target.cpp
  pending_file.cpp
  result/dense_sink.cpp
  result/parts.cpp
  result/spool.cpp
  result/values.cpp
  resume/checkpointer.cpp
  resume/journal.cpp
  resume/result_files.cpp
  resume/resumable_result.cpp
  resume/run_folder.cpp
  resume/run_result.cpp
  seal.cpp
  shares/merge.cpp
  shares/part_file.cpp
  shares/share_checkpoint_store.cpp
  shares/shared_result.cpp
  shares/shares_folder.cpp
  sources/dense.cpp
  sources/sliced.cpp
  sources/storage_chunks.cpp
  trace_file.cpp)

target_include_directories(refocal_io SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
  ${PUGIXML_INCLUDE_DIR})
target_link_libraries(refocal_io
  PUBLIC refocal_conventions hdf5::hdf5_hl HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY} ${PUGIXML_LIBRARY})
