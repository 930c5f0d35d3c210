refocal_add_folder(refocal_pipeline)
target_include_directories(refocal_pipeline SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
# It includes nothing of the stages, but asks them for their list.
target_link_libraries(refocal_pipeline PUBLIC refocal_ops PRIVATE refocal_stages)
