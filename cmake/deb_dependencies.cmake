# Run by CPack, whose own scan would put the libraries of the optional modules under Depends.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

set(scan -dDepends ${CPACK_MCSIM_BUILD}/mcsim ${CPACK_MCSIM_BUILD}/libmcsim.so)
if(EXISTS ${CPACK_MCSIM_BUILD}/mcsim_sbml.so)
  list(APPEND scan -dRecommends ${CPACK_MCSIM_BUILD}/mcsim_sbml.so)
endif()
if(EXISTS ${CPACK_MCSIM_BUILD}/mcsim_mpi.so)
  list(APPEND scan -dSuggests ${CPACK_MCSIM_BUILD}/mcsim_mpi.so)
endif()

file(WRITE ${CPACK_MCSIM_BUILD}/shlibdeps/debian/control "") # dpkg-shlibdeps needs one
execute_process(COMMAND dpkg-shlibdeps -O ${scan} WORKING_DIRECTORY ${CPACK_MCSIM_BUILD}/shlibdeps
                OUTPUT_VARIABLE found ERROR_VARIABLE messages RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${status}\n${messages}")
endif()
foreach(field Depends Recommends Suggests)
  string(TOUPPER CPACK_DEBIAN_PACKAGE_${field} variable)
  if(found MATCHES "shlibs:${field}=([^\n]+)")
    list(PREPEND ${variable} ${CMAKE_MATCH_1})
    list(JOIN ${variable} ", " ${variable})
  endif()
endforeach()
