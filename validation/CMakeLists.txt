add_subdirectory(reference)
add_subdirectory(generator)
mcsim_library(mcsim_validation mcsim_reference mcsim_study)
target_compile_options(mcsim_validation PRIVATE $<$<CONFIG:Release>:-O1>)  # the time goes to the reference
mcsim_test(validation mcsim_validation mcsim_read)
