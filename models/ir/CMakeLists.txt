mcsim_library(mcsim_ir WITH_SUBFOLDERS mcsim_rng mcsim_syntax fmt::fmt)
