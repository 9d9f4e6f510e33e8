# The system's Python comes first, since that is the one that sees the distribution's jsonschema.
find_program(CUAUDIT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# One CTest test for each unittest class of a file, so that a class whose tool is absent shows as skipped. Without
# CLASSES, these are all the classes that have or inherit a test and derive from a base class.
# WITH_GPU puts that variable in their environment, and names and labels them as tests that need one.
function(cuaudit_unittest_classes file)
  cmake_parse_arguments(ARG "WITH_GPU" "" "CLASSES;ENVIRONMENT" ${ARGN})
  get_filename_component(suite ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(ARG_WITH_GPU)
    set(suite gpu.${suite})
    set(on_gpu LABELS gpu RESOURCE_LOCK gpu)
    list(APPEND ARG_ENVIRONMENT WITH_GPU=1)
  endif()
  if(NOT ARG_CLASSES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    execute_process(COMMAND ${CUAUDIT_TEST_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/list_test_classes.py
      ${CMAKE_CURRENT_SOURCE_DIR}/${file} OUTPUT_VARIABLE ARG_CLASSES COMMAND_ERROR_IS_FATAL ANY)
  endif()
  foreach(class ${ARG_CLASSES})
    add_test(NAME ${suite}.${class} COMMAND ${CUAUDIT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${class})
    set_tests_properties(${suite}.${class} PROPERTIES
      ENVIRONMENT "${ARG_ENVIRONMENT}" SKIP_REGULAR_EXPRESSION "OK \\(skipped=" TIMEOUT 300 ${on_gpu})
  endforeach()
endfunction()
