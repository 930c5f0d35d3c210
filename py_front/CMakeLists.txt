# Fills build/python, the folder that users add to their path.
set(package ${PROJECT_BINARY_DIR}/python/refocal)
file(MAKE_DIRECTORY ${package}/native)
file(CREATE_LINK ../../../lib/librefocal.so ${package}/native/librefocal.so SYMBOLIC)
file(CREATE_LINK ../../../bin/refocal ${package}/native/refocal SYMBOLIC)

refocal_copy_files(modules ${package} ${CMAKE_CURRENT_SOURCE_DIR}/refocal *.py py.typed)
add_custom_target(python ALL DEPENDS ${modules})
add_dependencies(python refocal_library refocal)
