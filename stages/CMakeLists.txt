# Every file in a stage's folder is built, so that adding a stage is one folder and one line of stage.cpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(REFOCAL_WITH_CUDA)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
endif()

add_library(refocal_stages STATIC ${sources} ${kernels})
target_include_directories(refocal_stages SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
refocal_embed(refocal_stages ${CMAKE_CURRENT_SOURCE_DIR}/cuda/refocal.cuh refocal_cuh.inc)
target_link_libraries(refocal_stages PUBLIC refocal_engine nlohmann_json::nlohmann_json)
