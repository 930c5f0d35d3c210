# It shares no code with stages/, so that processing what it simulates is an independent check of them.
refocal_add_folder(refocal_simulate)
target_link_libraries(refocal_simulate PUBLIC refocal_engine)
