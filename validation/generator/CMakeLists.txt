add_executable(mcsim_words words.cpp)
target_link_libraries(mcsim_words PRIVATE mcsim_ir mcsim_rng)
