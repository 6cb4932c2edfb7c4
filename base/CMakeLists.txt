mcsim_library(mcsim_base fmt::fmt ${CMAKE_DL_LIBS})
target_link_libraries(mcsim_base PRIVATE Boost::headers)
mcsim_test(base mcsim_base)
