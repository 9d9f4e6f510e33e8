# The system's Python comes first, since that is the one that sees the distribution's jsonschema.
find_program(CUAUDIT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# One CTest test for each unittest class of a file, so that a class whose tool is absent shows as skipped.
function(cuaudit_unittest_classes file)
  cmake_parse_arguments(ARG "" "" "CLASSES;ENVIRONMENT" ${ARGN})
  get_filename_component(suite ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  foreach(class ${ARG_CLASSES})
    add_test(NAME ${suite}.${class} COMMAND ${CUAUDIT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${class})
    set_tests_properties(${suite}.${class} PROPERTIES
      ENVIRONMENT "${ARG_ENVIRONMENT}" SKIP_REGULAR_EXPRESSION "OK \\(skipped=" TIMEOUT 300)
  endforeach()
endfunction()
