mcsim_library(mcsim_study mcsim_run)
mcsim_test(engine/study mcsim_study mcsim_read)
