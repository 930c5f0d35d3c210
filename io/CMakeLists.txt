# What stored numbers stand for. It needs no HDF5, so librefocal has it too.
file(GLOB convention_sources CONFIGURE_DEPENDS conventions/*.cpp sources/converted.cpp)
add_library(refocal_conventions STATIC ${convention_sources})
target_link_libraries(refocal_conventions PUBLIC refocal_engine)

file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM io_sources ${convention_sources})
add_library(refocal_io STATIC ${io_sources})
target_include_directories(refocal_io SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
  ${PUGIXML_INCLUDE_DIR} ${MINIZIP_INCLUDE_DIR} ${SNDFILE_INCLUDE_DIR} ${LZ4_INCLUDE_DIR} ${LZF_INCLUDE_DIR} ${BLOSC_INCLUDE_DIR})
target_link_libraries(refocal_io
  PUBLIC refocal_conventions hdf5::hdf5_hl HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY} ${PUGIXML_LIBRARY}
    ${MINIZIP_LIBRARY} ${SNDFILE_LIBRARY} ${LZ4_LIBRARY} ${LZF_LIBRARY} ${BLOSC_LIBRARY} JPEG::JPEG PNG::PNG ZLIB::ZLIB)
