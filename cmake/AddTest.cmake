# cuaudit_add_test(NAME <name> COMMAND <command> [<arg>...] [OPTIONS <cuaudit option>...] [WORKING_DIRECTORY <dir>])
#
# Like add_test, but the command runs under cuaudit, so that the test also fails on findings.
function(cuaudit_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT DEFINED ARG_NAME OR NOT DEFINED ARG_COMMAND OR DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: cuaudit_add_test(NAME <name> COMMAND <command>... [OPTIONS <option>...] "
      "[WORKING_DIRECTORY <dir>])")
  endif()
  if(NOT DEFINED ARG_WORKING_DIRECTORY)
    set(ARG_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  list(POP_FRONT ARG_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  add_test(NAME "${ARG_NAME}" COMMAND cuaudit::cuaudit ${ARG_OPTIONS} -- "${program}" ${ARG_COMMAND}
    WORKING_DIRECTORY "${ARG_WORKING_DIRECTORY}")
endfunction()
