file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuaudit_preload SHARED ${sources})
cuaudit_product_options(cuaudit_preload)
target_precompile_headers(cuaudit_preload REUSE_FROM cuaudit_model)
target_link_libraries(cuaudit_preload PRIVATE cuaudit_cupti cuaudit_decode cuaudit_platform cuaudit_process cuaudit_record
  cuaudit_sanitizer)
set_target_properties(cuaudit_preload PROPERTIES OUTPUT_NAME cuaudit LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  UNITY_BUILD OFF DEFINE_SYMBOL "" LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A shared libstdc++ would be loaded ahead of the program's own, which may be newer, and would slow every start.
target_link_options(cuaudit_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs,-z,nodelete
  LINKER:--wrap=dl_iterate_phdr,--wrap=_Unwind_Find_FDE)
