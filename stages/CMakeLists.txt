refocal_add_folder(refocal_stages)
refocal_embed(refocal_stages ${CMAKE_CURRENT_SOURCE_DIR}/cuda/refocal.cuh refocal_cuh.inc)
target_link_libraries(refocal_stages PUBLIC refocal_pipeline)
