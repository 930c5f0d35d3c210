# A wheel has the library and the command inside its package. pyproject.toml adds the modules.
install(TARGETS refocal refocal_library
        RUNTIME DESTINATION refocal/native
        LIBRARY DESTINATION refocal/native NAMELINK_SKIP)
