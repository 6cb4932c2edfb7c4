mcsim_library(mcsim_schedule mcsim_cpu mcsim_cuda mcsim_result Threads::Threads)
mcsim_test(engine/schedule mcsim_schedule)
