# Every build knows the sources, so that clang-tidy reads them. Only the preset fuzz can link them.
if(REFOCAL_SANITIZE MATCHES fuzzer)
  add_executable(reader_fuzzer reader_fuzzer.cpp)
  target_link_options(reader_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(reader_fuzzer OBJECT EXCLUDE_FROM_ALL reader_fuzzer.cpp)
endif()
target_link_libraries(reader_fuzzer PRIVATE refocal_io)
