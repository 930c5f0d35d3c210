# A static library does not say which others it needs, so they are named here.
function(refocal_bundled_files result)
  list(TRANSFORM ARGN REPLACE ".+" "${REFOCAL_BUNDLE}/lib/lib\\0.a")
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

refocal_bundled_files(codecs deflate jpeg Lerc lzma webp sharpyuv zstd z)
target_link_libraries(TIFF::TIFF INTERFACE ${codecs})
refocal_bundled_files(codecs sz aec z)
target_link_libraries(HDF5::HDF5 INTERFACE ${codecs} ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:shlwapi>)
refocal_bundled_files(BLOSC_LIBRARY blosc lz4 snappy zstd z)

# libsndfile is the one shared library, and Windows looks for it beside the command.
if(WIN32)
  file(COPY ${REFOCAL_BUNDLE}/bin/libsndfile.dll DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
