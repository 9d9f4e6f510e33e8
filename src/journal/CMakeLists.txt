cuaudit_stage(journal SOURCES
  decode.cpp encode.cpp event_log.cpp handshake.cpp log_file.cpp mapping.cpp reader.cpp writer.cpp)
target_link_libraries(cuaudit_journal PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(cuaudit_journal SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
set_source_files_properties(event_log.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY SKIP_PRECOMPILE_HEADERS ON)
