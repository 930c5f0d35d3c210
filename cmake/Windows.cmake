# What all code for Windows is built with. The compiler is MinGW's g++.
enable_language(RC)

# Windows 10 of May 2019 is the first that gives a program UTF-8 as its code page.
target_compile_definitions(refocal_options INTERFACE NTDDI_VERSION=0x0A000007 _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
# g++ puts AVX vectors on a stack that it has not aligned for them (GCC bug 54412).
list(APPEND cxx_options -Wa,-muse-unaligned-vector-move)
# Users have none of MinGW's libraries.
add_link_options(-static)
