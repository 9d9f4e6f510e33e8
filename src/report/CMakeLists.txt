add_subdirectory(binary)

# Compiled in, so that the command needs only glibc and libstdc++.
find_path(PUGIXML_INCLUDE_DIR pugixml.hpp REQUIRED)
find_library(PUGIXML_ARCHIVE libpugixml.a REQUIRED)

cuaudit_stage(report USES binary SOURCES
  assemble.cpp baseline.cpp faults.cpp forest.cpp identity.cpp known.cpp merge.cpp phrases.cpp places.cpp printable.cpp
  progress.cpp scanned.cpp settle.cpp status_use.cpp story.cpp summary.cpp suppressions.cpp symbols.cpp
  formats/html.cpp formats/html_charts.cpp formats/json.cpp formats/junit.cpp formats/markup.cpp formats/sarif.cpp
  formats/text.cpp)
target_include_directories(cuaudit_report SYSTEM PRIVATE ${PUGIXML_INCLUDE_DIR})
target_link_libraries(cuaudit_report PRIVATE cuaudit_xxhash nlohmann_json::nlohmann_json ${PUGIXML_ARCHIVE})
