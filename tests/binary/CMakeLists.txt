# One program in several flavours. The plugins leave the runtime undefined, so that the test can stand in for it.
set(plugin -shared -cudart none -Xcompiler -fPIC)
set(flavour_static_O0 -lcuda)
set(flavour_static_O2 -lcuda -O2 -Xcompiler -fno-pie,-no-pie)
set(flavour_shared_O1 -lcuda -O1 -cudart shared --default-stream per-thread
  -Xcompiler -fcf-protection -Xlinker -z,ibtplt)
set(flavour_plugin_O0 ${plugin} -Xcompiler -fstack-protector-all)
set(flavour_plugin_O3 ${plugin} -O3 -Xcompiler -fno-plt,-fno-omit-frame-pointer)
# These two call through registers.
set(flavour_large_O1 -lcuda -O1 -cudart shared -Xcompiler -mcmodel=large,-fPIC)
set(flavour_retpoline_O2 -lcuda -O2 -cudart shared -Xcompiler -fno-plt,-mindirect-branch=thunk,-fcf-protection=none)
set(flavours static_O0 static_O2 shared_O1 plugin_O0 plugin_O3 large_O1 retpoline_O2)

# nvcc refuses a clang that is newer than itself.
find_program(CUAUDIT_TEST_CLANG NAMES clang++-14 clang++-15 clang++-16)
if(CUAUDIT_TEST_CLANG)
  foreach(level O0 O2)
    set(flavour_plugin_clang_${level} ${plugin} -${level} -ccbin ${CUAUDIT_TEST_CLANG})
    list(APPEND flavours plugin_clang_${level})
  endforeach()
endif()

cuaudit_unit_test(binary_test
  SOURCES fake_runtime.cpp marks.cpp code_owner_test.cpp resolver_test.cpp scan_test.cpp status_flow_test.cpp
  LIBRARIES cuaudit_binary)
set_target_properties(binary_test PROPERTIES ENABLE_EXPORTS ON DEFINE_SYMBOL "")
list(JOIN flavours "," flavour_names)
target_compile_definitions(binary_test PRIVATE FLAVOURS="${flavour_names}" PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}"
  CALLS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs/calls.cu")

foreach(flavour ${flavours})
  cuaudit_cuda_program(calls_${flavour} programs/calls.cu FLAGS ${flavour_${flavour}} -w -Xlinker --build-id)
  add_dependencies(binary_test program_calls_${flavour})
endforeach()

# Copies of one flavour, as they are shipped.
add_custom_command(TARGET program_calls_static_O0 POST_BUILD VERBATIM
  COMMAND ${CMAKE_OBJCOPY} --strip-all calls_static_O0 calls_stripped
  COMMAND ${CMAKE_OBJCOPY} --strip-debug calls_static_O0 calls_without_lines
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug calls_static_O0 calls.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=calls.debug calls_static_O0 calls_with_debug_link)

# Device code in several flavours. A name ends with its architecture.
set(cubin_bare_75)
set(cubin_lines_75 -lineinfo)
set(cubin_lines_80 -lineinfo)
set(cubin_lines_90 -lineinfo)
set(cubin_lines_120 -lineinfo)
set(cubin_debug_75 -G)
set(cubin_debug_90 -G)
# A second unit adds a second line table. The linker would drop the kernels that no host code launches.
set(cubin_linked_90 -lineinfo -rdc=true -dlink -cudadevrt none -Xnvlink --ignore-host-info
  ${CMAKE_CURRENT_SOURCE_DIR}/programs/small_kernel.cu)
set(cubins bare_75 lines_75 lines_80 lines_90 debug_75 debug_90 linked_90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND cubins lines_120)
endif()

cuaudit_unit_test(cubin_test SOURCES cubin_test.cpp cubin_lines_test.cpp LIBRARIES cuaudit_binary cuaudit_trace)
list(JOIN cubins "," cubin_names)
target_compile_definitions(cubin_test PRIVATE CUBINS="${cubin_names}" PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}"
  KERNELS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs/kernels.cu")

foreach(cubin ${cubins})
  string(REGEX MATCH "[0-9]+$" architecture ${cubin})
  cuaudit_cuda_program(kernels_${cubin} programs/kernels.cu DEPENDS programs/small_kernel.cu
    FLAGS -cubin --extended-lambda -gencode arch=compute_${architecture},code=sm_${architecture} ${cubin_${cubin}})
  add_dependencies(cubin_test program_kernels_${cubin})
endforeach()
