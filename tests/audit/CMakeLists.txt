cuaudit_unit_test(audit_tests SOURCES busy_buffers_test.cpp devices_test.cpp explain_test.cpp horizon_test.cpp
  ordering_test.cpp range_set_test.cpp LIBRARIES cuaudit_audit)

# To renew the page: cuaudit explain --markdown > docs/rules.md
add_test(NAME audit.rule_reference_is_current COMMAND sh -c "\"$0\" explain --markdown | diff -u \"$1\" -"
  $<TARGET_FILE:cuaudit_command> ${PROJECT_SOURCE_DIR}/docs/rules.md)
