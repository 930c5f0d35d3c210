# A user's project. It finds an installed Refocal, or else builds the one at REFOCAL_URL.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(REFOCAL_URL)
  include(FetchContent)
  FetchContent_Declare(refocal GIT_REPOSITORY ${REFOCAL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(refocal)
else()
  find_package(refocal 0.1 REQUIRED)
endif()

add_executable(focus focus.cpp)
target_link_libraries(focus PRIVATE refocal::refocal)
