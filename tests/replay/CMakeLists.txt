cuaudit_script_test(recordings.replay replay.py)
cuaudit_script_test(recordings.second_fault second_fault.py)
cuaudit_unittest_classes(test_kernel_reports.py ENVIRONMENT COMMAND=$<TARGET_FILE:cuaudit_command>)
