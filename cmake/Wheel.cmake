# A wheel has the library, the command and the generated modules inside its package. pyproject.toml adds the other modules.
install(TARGETS refocal refocal_library
        RUNTIME DESTINATION refocal/native
        LIBRARY DESTINATION refocal/native NAMELINK_SKIP)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/python/ DESTINATION refocal)
