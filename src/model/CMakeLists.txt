cuaudit_stage(model SOURCES apis.cpp basics.cpp cupti_search.cpp format.cpp injection.cpp options.cpp status.cpp text.cpp)
target_link_libraries(cuaudit_model PUBLIC cuaudit_fmt)
set_source_files_properties(format.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY SKIP_PRECOMPILE_HEADERS ON)
