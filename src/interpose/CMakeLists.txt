cuaudit_stage(detour SOURCES detour.cpp)

add_library(cuaudit_preload SHARED allocator.cpp elf_file.cpp life.cpp runtimes.cpp static_runtime.cpp wrappers.cpp)
cuaudit_warnings(cuaudit_preload)
target_link_libraries(cuaudit_preload PRIVATE cuaudit_cupti cuaudit_detour cuaudit_record)
set_target_properties(cuaudit_preload PROPERTIES
  OUTPUT_NAME cuaudit LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A shared libstdc++ would be loaded ahead of the program's own, which may be newer, and would slow every start.
target_link_options(cuaudit_preload PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs,-z,nodelete)
