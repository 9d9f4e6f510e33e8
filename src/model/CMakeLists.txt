cuaudit_stage(model SOURCES apis.cpp basics.cpp cupti_search.cpp injection.cpp options.cpp status.cpp text.cpp)
target_link_libraries(cuaudit_model PUBLIC cuaudit_spdlog)
