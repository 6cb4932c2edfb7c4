mcsim_library(mcsim_lower mcsim_ir)
