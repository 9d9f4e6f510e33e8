cuaudit_unit_test(threads_test SOURCES threads_test.cpp LIBRARIES cuaudit_record LABELS thread)
cuaudit_unit_test(labels_test SOURCES labels_test.cpp LIBRARIES cuaudit_record)
