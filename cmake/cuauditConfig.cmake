# find_package(cuaudit) gives the executable target cuaudit::cuaudit and the function cuaudit_add_test.
include("${CMAKE_CURRENT_LIST_DIR}/cuauditTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddTest.cmake")
