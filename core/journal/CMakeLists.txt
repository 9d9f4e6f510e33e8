cuaudit_stage(journal USES platform)
cuaudit_optimise(cuaudit_journal 2)
target_link_libraries(cuaudit_journal PRIVATE nlohmann_json::nlohmann_json)
