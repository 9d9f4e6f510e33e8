cuaudit_stage(json)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)
target_include_directories(cuaudit_json SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
