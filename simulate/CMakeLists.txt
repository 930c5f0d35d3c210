# It shares no code with stages/, so that focusing its echoes is an independent check of them.
add_library(refocal_simulate STATIC echoes.cpp geometry.cpp)
target_link_libraries(refocal_simulate PUBLIC refocal_engine)
