cuaudit_unit_test(probe_tests LIBRARIES cuaudit_fake_driver
  SOURCES breadcrumbs_test.cpp cuda_pages_test.cpp digest_test.cpp methods_test.cpp pointers_test.cpp signature_test.cpp)
cuaudit_unit_test(device_digest_test SOURCES device_digest_test.cpp LIBRARIES cuaudit_probe LABELS gpu)
