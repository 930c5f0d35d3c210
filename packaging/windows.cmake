# The toolchain for Windows 10 and later on x86-64. `make tools NAMES=windows` fetches it.
set(system windows)
include(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER ${REFOCAL_TOOLS}/mingw/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER ${REFOCAL_TOOLS}/mingw/bin/x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER ${REFOCAL_TOOLS}/mingw/bin/x86_64-w64-mingw32-windres)
cmake_path(SET wine NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../scripts/wine)
set(CMAKE_CROSSCOMPILING_EMULATOR ${wine} CACHE FILEPATH "Runs what is built")
