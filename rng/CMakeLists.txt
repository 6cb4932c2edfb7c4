add_library(mcsim_rng INTERFACE)
target_link_libraries(mcsim_rng INTERFACE mcsim_options)

mcsim_test(rng mcsim_rng Boost::headers)
mcsim_test(rng/math mcsim_rng Boost::headers)
mcsim_test(rng/laws mcsim_rng Boost::headers)
