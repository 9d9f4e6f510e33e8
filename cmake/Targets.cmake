# How the project's own targets are declared.

function(cuaudit_warnings target)
  # Designated initializers leave members at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
    $<$<BOOL:${CUAUDIT_WERROR}>:-Werror>)
endfunction()

# One source folder as the static library cuaudit_<name>. USES lists the folders that it may call, besides model.
function(cuaudit_stage name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(cuaudit_${name} STATIC ${ARG_SOURCES})
  target_include_directories(cuaudit_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(cuaudit_${name} PRIVATE CUAUDIT_VERSION="${PROJECT_VERSION}")
  target_compile_options(cuaudit_${name} PRIVATE -ffunction-sections -fdata-sections)
  set_target_properties(cuaudit_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  cuaudit_warnings(cuaudit_${name})
  if(NOT name STREQUAL "model")
    list(TRANSFORM ARG_USES PREPEND cuaudit_)
    target_link_libraries(cuaudit_${name} PUBLIC cuaudit_model ${ARG_USES})
  endif()
endfunction()

# Builds ${CMAKE_CURRENT_BINARY_DIR}/<name> from one source with nvcc, as a user would, under the target program_<name>.
# It always has -g, and code for CUAUDIT_TEST_ARCH unless FLAGS has -gencode.
set(CUAUDIT_TEST_ARCH "compute_75" CACHE STRING "The -arch of CUDA test programs, examples and benchmarks")
function(cuaudit_cuda_program name source)
  cmake_parse_arguments(ARG "" "" "FLAGS;DEPENDS" ${ARGN})
  get_filename_component(source ${source} ABSOLUTE)
  if(NOT "-gencode" IN_LIST ARG_FLAGS)
    list(APPEND ARG_FLAGS -arch=${CUAUDIT_TEST_ARCH})
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${output} DEPENDS ${source} ${ARG_DEPENDS} COMMENT "nvcc ${name}" VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -g -std=c++17 -Wno-deprecated-gpu-targets ${source} ${ARG_FLAGS}
            -L${CUDAToolkit_LIBRARY_DIR} -L${CUDAToolkit_LIBRARY_DIR}/stubs
            -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR} -o ${output})
  add_custom_target(program_${name} ALL DEPENDS ${output})
endfunction()
