cuaudit_unittest_classes(test_released.py ENVIRONMENT COMMAND=$<TARGET_FILE:cuaudit_command>
  PROGRAMS=${CMAKE_CURRENT_BINARY_DIR} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
