mcsim_library(mcsim_stats mcsim_rng Boost::headers)
mcsim_test(engine/stats mcsim_stats)
