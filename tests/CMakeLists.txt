if(MCSIM_TESTS)
  add_subdirectory(support)
endif()

mcsim_test(models/distributions mcsim_lower Boost::headers)
if(TARGET test_models_distributions)
  target_sources(test_models_distributions PRIVATE rng/laws/oracle.cpp)
endif()

mcsim_test(models/ir mcsim_estimators mcsim_read mcsim_random_program)
mcsim_test(models/lower mcsim_study mcsim_read)
mcsim_test(scenarios mcsim_validation mcsim_study mcsim_read)
mcsim_skippable_test(scenarios nvrtc)
