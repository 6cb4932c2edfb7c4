mcsim_library(mcsim_base fmt::fmt ${CMAKE_DL_LIBS})
mcsim_test(base mcsim_base)
