mcsim_library(mcsim_syntax mcsim_base)
mcsim_test(models/syntax mcsim_syntax)
