# Compiles the `.cu` file SOURCE with the command NVCC into STEM.fatbin, and writes STEM.cpp. That holds the fatbin, and
# defines kListedKernel of engine/backends/cuda/launch.hpp for each kernel in it.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET STEM PARENT_PATH folder)
file(MAKE_DIRECTORY ${folder})
# nvcc needs no -c here, but ccache does. The report of resources names the kernels.
execute_process(COMMAND ${NVCC} -c --fatbin --resource-usage -MD -MF ${STEM}.d -MT ${STEM}.cpp ${SOURCE} -o ${STEM}.fatbin
                RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
string(REGEX REPLACE "(ptxas info|    [0-9]+ bytes stack frame)[^\n]*\n" "" warnings "${log}")
if(warnings)
  message(NOTICE "${warnings}")
endif()
if(failed)
  message(FATAL_ERROR "nvcc cannot compile ${SOURCE}")
endif()

execute_process(COMMAND ${BIN2C} --const --static --type longlong --name kFatbin ${STEM}.fatbin
                OUTPUT_VARIABLE fatbin COMMAND_ERROR_IS_FATAL ANY)

# run_kernel<Kernel, kBytes> and kListedKernel<Kernel, kBytes> have the same arguments in their mangled names.
set(entry "_ZN7refocal4cuda10run_kernel(I[A-Za-z0-9_]+)vT_")
string(REGEX MATCHALL "'${entry}'" kernels "${log}")
list(REMOVE_DUPLICATES kernels)
list(TRANSFORM kernels REPLACE "'(${entry})'"
     "extern \"C\" const refocal::cuda::CompiledKernel _ZN7refocal4cuda13kListedKernel\\2{kFatbin, \"\\1\"}")
list(JOIN kernels ";\n" definitions)
if(NOT definitions)
  set(definitions "static_assert(sizeof kFatbin > 0)")
endif()
file(WRITE ${STEM}.cpp "#include \"engine/backends/cuda/compiled_kernel.hpp\"\n${fatbin}${definitions};\n")
