# The CPU's transforms use the FFT of ducc0, which Debian does not package. pip fetches its source, so the user's
# settings for an index or a proxy hold. The rest of ducc0 is under the GPL, and only these headers, each of which is
# also under the BSD 3-Clause licence, are put where the compiler can see them.
set(DUCC0_VERSION 0.42.0)
set(ducc0_sha256 4e11c59b53a43355b053aebb2a62ee16eebeed026575f7d216cf09d437ce52ef)
set(ducc0_headers
  fft/fft.h fft/fft1d_impl.h infra/aligned_array.h infra/error_handling.h infra/mav.h infra/misc_utils.h infra/simd.h
  infra/threading.h infra/useful_macros.h math/cmplx.h math/unity_roots.h)

set(REFOCAL_DUCC0_ARCHIVE "$ENV{REFOCAL_DUCC0_ARCHIVE}" CACHE FILEPATH
    "A copy of ducc0-${DUCC0_VERSION}.tar.gz, for a build without a network")
set(ducc0_folder ${PROJECT_BINARY_DIR}/ducc0)
set(DUCC0_INCLUDE_DIR ${ducc0_folder}/ducc0-${DUCC0_VERSION}/src)
set(DUCC0_NOTICE ${ducc0_folder}/LICENSE)

function(refocal_download_ducc0)
  message(STATUS "Fetching ducc0 ${DUCC0_VERSION}")
  file(WRITE ${ducc0_folder}/requirements.txt "ducc0==${DUCC0_VERSION} --hash=sha256:${ducc0_sha256}\n")
  set(messages "")
  # A virtual environment may have no pip, and `pip install` hides pip from a build by setting PYTHONPATH.
  foreach(python ${Python_EXECUTABLE} python3 /usr/bin/python3)
    set(pip ${CMAKE_COMMAND} -E env --unset=PYTHONPATH ${python} -m pip)
    execute_process(COMMAND ${pip} --version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      execute_process(COMMAND ${pip} download --quiet --no-deps --no-binary ducc0 --requirement requirements.txt
                      WORKING_DIRECTORY ${ducc0_folder} RESULT_VARIABLE status ERROR_VARIABLE messages)
      break()
    endif()
    set(messages "No Python with pip was found.")
  endforeach()
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "pip could not fetch ducc0. Without it, give the path of ducc0-${DUCC0_VERSION}.tar.gz as "
                        "-DREFOCAL_DUCC0_ARCHIVE=FILE.\n${messages}")
  endif()
endfunction()

function(refocal_unpack_ducc0 archive)
  if(NOT EXISTS ${archive})
    message(FATAL_ERROR "There is no file ${archive}")
  endif()
  file(SHA256 ${archive} sha256)
  if(NOT sha256 STREQUAL ducc0_sha256)
    message(FATAL_ERROR "${archive} is not ducc0-${DUCC0_VERSION}.tar.gz: its SHA-256 should be ${ducc0_sha256}")
  endif()
  list(TRANSFORM ducc0_headers PREPEND ducc0-${DUCC0_VERSION}/src/ducc0/ OUTPUT_VARIABLE members)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${ducc0_folder} PATTERNS ${members})
  foreach(member ${members})
    file(STRINGS ${ducc0_folder}/${member} licence REGEX "SPDX-License-Identifier: BSD-3-Clause OR")
    if(NOT licence)
      message(FATAL_ERROR "${member} is not under the BSD 3-Clause licence")
    endif()
  endforeach()
  file(TOUCH ${DUCC0_INCLUDE_DIR}/checked)
endfunction()

# The licence asks that packages repeat the headers' copyrights, and its own text.
function(refocal_write_ducc0_notice)
  foreach(header IN LISTS ducc0_headers)
    file(READ ${DUCC0_INCLUDE_DIR}/ducc0/${header} text)
    string(REGEX MATCHALL "Copyright \\(C\\)[^\n]*\n" found "${text}")
    list(APPEND copyrights ${found})
  endforeach()
  list(REMOVE_DUPLICATES copyrights)
  file(READ ${DUCC0_INCLUDE_DIR}/ducc0/fft/fft.h text)
  string(REGEX MATCH "All rights reserved.*SUCH DAMAGE\\." terms "${text}")
  file(WRITE ${DUCC0_NOTICE} "ducc0 ${DUCC0_VERSION}\n\n" ${copyrights} "\n${terms}\n")
endfunction()

if(NOT EXISTS ${DUCC0_INCLUDE_DIR}/checked)
  if(REFOCAL_DUCC0_ARCHIVE)
    refocal_unpack_ducc0(${REFOCAL_DUCC0_ARCHIVE})
  else()
    refocal_download_ducc0()
    refocal_unpack_ducc0(${ducc0_folder}/ducc0-${DUCC0_VERSION}.tar.gz)
  endif()
endif()
refocal_write_ducc0_notice()
