mcsim_library(mcsim_run mcsim_store mcsim_schedule)
mcsim_test(engine/run mcsim_run mcsim_report_text mcsim_read)
