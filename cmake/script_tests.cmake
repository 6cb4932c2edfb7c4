# The tests that are Python scripts.

# The first python3 on the path may not be the one that the system's packages serve.
function(mcsim_can_read_schemas result python)
  execute_process(COMMAND ${python} -c "import jsonschema, yaml" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(MCSIM_TEST_PYTHON python3 VALIDATOR mcsim_can_read_schemas)

# mcsim_script_test(NAME ARGUMENT...): runs tests/NAME_test.py, which exits with 77 if it had to skip anything.
function(mcsim_script_test name)
  if(MCSIM_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${MCSIM_TEST_PYTHON} ${PROJECT_SOURCE_DIR}/tests/${name}_test.py ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT MCSIM_PROGRAM=$<TARGET_FILE:mcsim> SKIP_RETURN_CODE 77)
  else()
    mcsim_skipped_test(${name} "no Python with jsonschema and yaml")
  endif()
endfunction()

mcsim_script_test(scenarios/pinned)
mcsim_script_test(share/schema $<TARGET_FILE:make_schema>)
mcsim_script_test(share/completion)
mcsim_script_test(share/man_page)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  mcsim_skipped_test(install/install "a sanitized library cannot be linked to a plain program")
else()
  mcsim_script_test(install/install ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
endif()

# The outside sets of SBML files. The sanitized program would take too long over them.
if(TARGET mcsim_sbml AND NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  mcsim_script_test(models/sbml/semantic --jobs 2)
  mcsim_script_test(models/sbml/stochastic)
  if(MCSIM_PYTHON)
    add_test(NAME models/sbml/biomodels
      COMMAND ${MCSIM_PYTHON} ${PROJECT_SOURCE_DIR}/tests/models/sbml/biomodels_test.py --every 26)
    set_tests_properties(models/sbml/biomodels PROPERTIES ENVIRONMENT MCSIM_PROGRAM=$<TARGET_FILE:mcsim> SKIP_RETURN_CODE 77)
  else()
    mcsim_skipped_test(models/sbml/biomodels "MCSIM_PYTHON names no interpreter")
  endif()
endif()

find_program(MCSIM_BROWSER_PYTHON python3)
if(MCSIM_BROWSER_PYTHON)
  add_test(NAME browser COMMAND ${MCSIM_BROWSER_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/browser/reports.py $<TARGET_FILE:mcsim>)
  set_tests_properties(browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
else()
  mcsim_skipped_test(browser "no Python")
endif()

# python/ adds the package's tests if it is built. pytest passes even where it skips the case that needs libSBML.
if(NOT MCSIM_PYTHON)
  mcsim_skipped_test(python "MCSIM_PYTHON names no interpreter")
elseif(NOT TARGET mcsim_sbml)
  mcsim_skipped_test(python/sbml "no libSBML")
endif()
