cuaudit_unit_test(journal_tests LIBRARIES cuaudit_journal)
target_compile_definitions(journal_tests PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
