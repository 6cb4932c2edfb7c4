# yaml-cpp 0.8 gave its target a namespace.
if(TARGET yaml-cpp::yaml-cpp)
  mcsim_library(mcsim_read mcsim_syntax yaml-cpp::yaml-cpp)
else()
  mcsim_library(mcsim_read mcsim_syntax yaml-cpp)
endif()
mcsim_test(models/read mcsim_read)

# The library models, as the initialisers that library.cpp includes.
file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/library/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
set(entries "")
foreach(model ${models})
  get_filename_component(name ${model} NAME_WE)
  file(READ ${model} text)
  string(APPEND entries "library_model(\"${name}\", R\"yaml(${text})yaml\"),\n")
endforeach()
file(CONFIGURE OUTPUT library_models.inc CONTENT "@entries@" @ONLY)
target_include_directories(mcsim_read PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
