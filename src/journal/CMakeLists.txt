cuaudit_stage(journal SOURCES
  decode.cpp encode.cpp event_log.cpp handshake.cpp log_file.cpp mapping.cpp reader.cpp writer.cpp)
target_link_libraries(cuaudit_journal PRIVATE nlohmann_json::nlohmann_json)
