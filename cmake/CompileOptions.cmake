set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Half of a file's time goes into the standard library, which a batch reads and instantiates once.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32 CACHE STRING "How many files a unity build compiles together")

# Designated initialisers leave members at their defaults on purpose.
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# These let loops vectorise and fuse. Unlike -ffast-math, they keep NaN, Inf and the order of sums.
set(cxx_options ${warnings} -Wpedantic -fno-math-errno -fno-trapping-math -ffp-contract=fast)
if(CMAKE_UNITY_BUILD)
  # Files that are compiled together see each other's private names.
  list(APPEND cxx_options -Wno-shadow -Wno-subobject-linkage)
endif()
if(REFOCAL_WERROR)
  list(APPEND cxx_options -Werror)
endif()

add_library(refocal_options INTERFACE)
target_compile_definitions(refocal_options INTERFACE REFOCAL_VERSION="${PROJECT_VERSION}")
if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/Windows.cmake)
endif()
if(REFOCAL_SANITIZE)
  list(APPEND cxx_options -fsanitize=${REFOCAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(refocal_options INTERFACE -fsanitize=${REFOCAL_SANITIZE})
endif()
target_compile_options(refocal_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options};-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")
