if(MCSIM_TESTS)
  add_subdirectory(support)
endif()

mcsim_test(models/distributions mcsim_lower Boost::headers)
if(TARGET test_models_distributions)
  target_sources(test_models_distributions PRIVATE rng/laws/oracle.cpp)
endif()

mcsim_test(models/ir mcsim_estimators mcsim_read mcsim_random_program)
mcsim_test(models/lower mcsim_run mcsim_read)
mcsim_test(scenarios mcsim_validation mcsim_study mcsim_read)

find_program(MCSIM_TEST_PYTHON python3)
if(MCSIM_TESTS AND MCSIM_TEST_PYTHON)
  add_test(NAME browser COMMAND ${MCSIM_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/browser/reports.py $<TARGET_FILE:mcsim>)
  set_tests_properties(browser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
