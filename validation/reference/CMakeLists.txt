# Links nothing of the engine, so that the two cannot share a mistake.
mcsim_library(mcsim_reference mcsim_syntax fmt::fmt Boost::headers)
