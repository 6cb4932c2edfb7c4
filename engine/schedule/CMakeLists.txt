mcsim_library(mcsim_schedule mcsim_cpu mcsim_cuda Threads::Threads)
mcsim_test(engine/schedule mcsim_schedule)
