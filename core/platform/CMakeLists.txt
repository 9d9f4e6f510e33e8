cuaudit_stage(platform)
target_link_libraries(cuaudit_platform PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(cuaudit_platform SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
cuaudit_compiles_fmt(line_logger.cpp)
