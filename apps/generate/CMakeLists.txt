# The program that writes what follows from the stages' contracts.
add_executable(refocal_generate contracts.cpp files.cpp main.cpp manual.cpp matlab.cpp python.cpp spelling.cpp)
target_link_libraries(refocal_generate PRIVATE refocal_pipeline)
# It runs for a moment, but optimising <regex> takes long.
target_compile_options(refocal_generate PRIVATE -O0)

# Each front's files go into a folder that holds nothing else, so that a stage which is gone leaves nothing behind.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(mex_front ${PROJECT_SOURCE_DIR}/mex_front)
file(GLOB special CONFIGURE_DEPENDS ${mex_front}/+refocal/+internal/+special/*.m)
add_custom_command(OUTPUT ${generated}/stamp DEPENDS refocal_generate ${mex_front}/Contents.m.in ${special}
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${generated}
                   COMMAND refocal_generate python ${generated}/python
                   COMMAND refocal_generate matlab ${generated}/matlab ${mex_front}
                   COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
                   COMMENT "Writing the stages' functions for Python and MATLAB" VERBATIM)
add_custom_target(refocal_generated ALL DEPENDS ${generated}/stamp)

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(manual COMMAND refocal_generate manual ${PROJECT_SOURCE_DIR}/docs
                    COMMENT "Refreshing the stages' pages" VERBATIM)
endif()
