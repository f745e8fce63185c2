# find_package(nncc) gives nncc_add_library() and two imported targets:
#
#   nncc::nncc      the command
#   nncc::runtime   libnncc.so and its headers, for modules, sessions and the JIT

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(nncc_FOUND FALSE)
  set(nncc_NOT_FOUND_MESSAGE "nncc needs CMake 3.20 or later")
  return()
endif()

# By the real path, since /lib is often a link to /usr/lib.
get_filename_component(_nncc_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_nncc_prefix "${_nncc_prefix}/../../.." ABSOLUTE)

if(NOT TARGET nncc::nncc)
  add_executable(nncc::nncc IMPORTED)
  set_target_properties(nncc::nncc PROPERTIES IMPORTED_LOCATION "${_nncc_prefix}/bin/nncc")

  add_library(nncc::runtime SHARED IMPORTED)
  set_target_properties(nncc::runtime PROPERTIES
    IMPORTED_LOCATION "${_nncc_prefix}/lib/libnncc.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_nncc_prefix}/include")
endif()
unset(_nncc_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/nncc-add-library.cmake")
