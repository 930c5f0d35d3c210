# The toolchain for every Linux on x86-64 with glibc 2.28 or later. `make tools NAMES=linux` fetches it.
set(system linux)
include(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)

set(CMAKE_C_COMPILER ${REFOCAL_TOOLS}/gcc/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${REFOCAL_TOOLS}/gcc/bin/x86_64-conda-linux-gnu-g++)
list(APPEND CMAKE_FIND_ROOT_PATH ${REFOCAL_TOOLS}/gcc/x86_64-conda-linux-gnu/sysroot)
# GCC 12.4 warns falsely wherever a vector is given a list of one element. The preset `ci` checks for warnings.
set(CMAKE_CXX_FLAGS_INIT -w)
