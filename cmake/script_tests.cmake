# The tests that are Python scripts.

# The first python3 on the path may not be the one that the system's packages serve.
function(mcsim_can_read_schemas result python)
  execute_process(COMMAND ${python} -c "import jsonschema, yaml" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(MCSIM_TEST_PYTHON python3 VALIDATOR mcsim_can_read_schemas)

# mcsim_script_test(NAME ARGUMENT...): runs tests/NAME_test.py.
function(mcsim_script_test name)
  if(MCSIM_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${MCSIM_TEST_PYTHON} ${PROJECT_SOURCE_DIR}/tests/${name}_test.py ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT MCSIM_PROGRAM=$<TARGET_FILE:mcsim>)
  else()
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: no Python with jsonschema and yaml")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: no")
  endif()
endfunction()

mcsim_script_test(scenarios/pinned)
mcsim_script_test(share/schema $<TARGET_FILE:make_schema>)
mcsim_script_test(share/completion)
mcsim_script_test(share/man_page)
# A sanitized library cannot be linked to a plain program.
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  mcsim_script_test(install/install ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
endif()
