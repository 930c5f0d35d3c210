refocal_add_folder(refocal_preview)
target_include_directories(refocal_preview SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(refocal_preview PUBLIC refocal_io PNG::PNG)
