# It shares no code with stages/, so that processing what it simulates is an independent check of them.
refocal_add_folder(refocal_simulate)
# The fields are finite, so their complex products need no check for NaN.
set_source_files_properties(diffraction.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${EIGEN_INCLUDE_DIR};-fcx-limited-range" SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(refocal_simulate PUBLIC refocal_engine)
