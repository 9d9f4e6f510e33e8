add_subdirectory(binary)

# Compiled in, so that the command needs only glibc.
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
find_library(PUGIXML_ARCHIVE libpugixml.a REQUIRED)

cuaudit_stage(report USES binary compare json rules EXCEPT binary/)
cuaudit_optimise_less(cuaudit_report)
target_include_directories(cuaudit_report SYSTEM PRIVATE ${PUGIXML_INCLUDE_DIR})
target_link_libraries(cuaudit_report PRIVATE cuaudit_xxhash ${PUGIXML_ARCHIVE})
