refocal_add_folder(refocal_stages)
refocal_embed(refocal_stages ${CMAKE_CURRENT_SOURCE_DIR}/cuda/refocal.cuh refocal_cuh.inc)
refocal_embed_headers(refocal_stages median_tile.inc ../engine/fusion/kernels/standard.cuh ../engine/core/index.hpp
  ../engine/core/boundary.hpp ../ops/layout/windowed_layout.hpp ../ops/order_key.hpp median/call.hpp median/tile.cuh)
set_source_files_properties(clutter/eigenvectors.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${EIGEN_INCLUDE_DIR}" SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(refocal_stages PUBLIC refocal_pipeline)
