cuaudit_unit_test(journal_tests SOURCES journal_test.cpp log_test.cpp LIBRARIES cuaudit_journal)
target_compile_definitions(journal_tests PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
