find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(HDF5 1.10 REQUIRED COMPONENTS C HL)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(EIGEN_INCLUDE_DIR Eigen/Eigenvalues PATH_SUFFIXES eigen3 REQUIRED)
find_path(STB_INCLUDE_DIR stb_easy_font.h PATH_SUFFIXES stb REQUIRED)
# Static where there is an archive, so that users have one package less to install.
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
find_library(PUGIXML_LIBRARY NAMES libpugixml.a pugixml REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Static, because MATLAB and Octave each bring an FFTW whose planner must not be shared.
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW_DOUBLE libfftw3.a REQUIRED)
find_library(FFTW_SINGLE libfftw3f.a REQUIRED)

# fmt and toml++ are used header-only, each compiled in one file, so that we ask nothing more of libstdc++.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
add_library(refocal_fmt INTERFACE)
target_include_directories(refocal_fmt SYSTEM INTERFACE ${FMT_INCLUDE_DIR})
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
