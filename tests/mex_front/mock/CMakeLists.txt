# A program in MATLAB's place, with mocks of its libraries under their real names, all in a folder of their own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock-matlab)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(CMAKE_CXX_VISIBILITY_PRESET default)

foreach(library mx mex ut gpu)
  add_library(mock_${library} SHARED lib${library}.cpp)
  set_target_properties(mock_${library} PROPERTIES PREFIX lib OUTPUT_NAME ${library})
  if(NOT library STREQUAL mx)
    target_link_libraries(mock_${library} PRIVATE mock_mx)
  endif()
endforeach()
target_link_libraries(mock_mx PUBLIC refocal_matlab_headers)
if(WIN32)
  set_target_properties(mock_gpu PROPERTIES PREFIX "" OUTPUT_NAME gpumexbinder)
  # They would else export the C++ runtime that is linked into them.
  set_property(TARGET mock_mx mock_mex APPEND PROPERTY LINK_OPTIONS LINKER:--exclude-libs,ALL)
else()
  set_target_properties(mock_gpu PROPERTIES OUTPUT_NAME mwgpumexbinder)
endif()

add_executable(mock_matlab host_test.cpp)
target_link_libraries(mock_matlab PRIVATE mock_mx mock_mex GTest::gtest ${CMAKE_DL_LIBS})
add_dependencies(mock_matlab mock_ut mock_gpu matlab_gateway refocal)
add_test(NAME mock_matlab COMMAND mock_matlab --gtest_brief=1 $<TARGET_FILE:matlab_gateway>)

if(NOT WIN32)
  # As MATLAB's launcher does.
  set_property(TEST mock_matlab PROPERTY ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  add_test(NAME gateway_symbols COMMAND ${REFOCAL_PYTHON} -B ${PROJECT_SOURCE_DIR}/scripts/check_gateway.py $<TARGET_FILE:matlab_gateway>)
  add_test(NAME toolbox COMMAND ${REFOCAL_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/../test_toolbox.py ${PROJECT_BINARY_DIR})
endif()
