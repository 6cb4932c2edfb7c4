# The extension is built for a wheel, or for the tests if an interpreter is named.
set(MCSIM_PYTHON "" CACHE STRING "A Python with the packages of .ci/requirements.txt, to build and test the extension")
if(MCSIM_PYTHON)
  set(Python_EXECUTABLE ${MCSIM_PYTHON})
elseif(NOT SKBUILD)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own source is not held to our warnings or checks.
block(SCOPE_FOR VARIABLES)
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  nanobind_add_module(mcsim_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE core.cpp)
endblock()
set(package ${CMAKE_CURRENT_BINARY_DIR}/site/mcsim)
set_target_properties(mcsim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  EXPORT_COMPILE_COMMANDS ON)
target_link_libraries(mcsim_python PRIVATE mcsim_api)
target_compile_definitions(mcsim_python PRIVATE MCSIM_BUILDING_API)
target_link_options(mcsim_python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(mcsim_python mcsim)

# The program and its modules lie beside the extension.
set(companions mcsim)
foreach(module mcsim_sbml mcsim_mpi)
  if(TARGET ${module})
    list(APPEND companions ${module})
  endif()
endforeach()

if(SKBUILD)
  install(TARGETS mcsim_python ${companions} DESTINATION mcsim COMPONENT python)
  install(FILES _mcsim_command.py DESTINATION . COMPONENT python)
  return()
endif()

# site/ in the build folder is laid out as an installed wheel, of links.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS mcsim/*.py mcsim/*.pyi mcsim/py.typed)
list(TRANSFORM companions APPEND .so REGEX _)
list(TRANSFORM companions PREPEND ${PROJECT_BINARY_DIR}/)
foreach(file ${sources} ${companions})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_mcsim_command.py ${package}/../_mcsim_command.py SYMBOLIC)

if(MCSIM_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider tests/python
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}/site)
endif()
