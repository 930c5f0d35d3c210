# Builds a library whose authors give no CMake file that suits us. Each of LIBRARIES has its files in NAME_SOURCES.
cmake_minimum_required(VERSION 3.25)
project(plain_library LANGUAGES C)

foreach(name IN LISTS LIBRARIES)
  add_library(${name} STATIC ${${name}_SOURCES})
  target_include_directories(${name} PRIVATE ${CMAKE_INSTALL_PREFIX}/include)
  install(TARGETS ${name} DESTINATION lib)
endforeach()
