mcsim_library(mcsim_ir mcsim_rng mcsim_syntax fmt::fmt)
