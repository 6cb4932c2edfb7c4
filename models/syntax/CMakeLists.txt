mcsim_library(mcsim_syntax fmt::fmt)
mcsim_test(models/syntax mcsim_syntax)
