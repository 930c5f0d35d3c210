# The component `wheel`: the library, the command and the generated modules, inside the Python package. pyproject.toml
# adds the other modules.
set(only_in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS refocal refocal_library
        RUNTIME DESTINATION refocal/native ${only_in_wheel}
        LIBRARY DESTINATION refocal/native ${only_in_wheel} NAMELINK_SKIP
        ARCHIVE COMPONENT unused EXCLUDE_FROM_ALL)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/python/ DESTINATION refocal ${only_in_wheel})
install(FILES ${DUCC0_NOTICE} DESTINATION refocal/licences/ducc0 ${only_in_wheel})
