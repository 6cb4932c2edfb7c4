mcsim_library(mcsim_estimators mcsim_lower)
target_link_libraries(mcsim_estimators PRIVATE Boost::headers)
mcsim_test(models/estimators mcsim_estimators mcsim_read)
