# nncc_add_library(NAME SPECS spec... [INCLUDE_DIRECTORIES folder...] [TUNING file]
#                  [OPTIONS option...])
#
# Defines the target NAME, which brings NAME.h and libNAME.a to whatever links with it. nncc builds
# them with the project's C compiler. Relative paths start at the current source folder.

cmake_policy(VERSION 3.20...3.25)

set(NNCC_TARGET "" CACHE STRING "nncc's --target; if empty, it follows the C compiler")

function(_nncc_choose_target result)
  # The first of these that is set tells best what the compiler builds for.
  set(clues ${CMAKE_C_COMPILER_TARGET} ${CMAKE_C_LIBRARY_ARCHITECTURE} ${CMAKE_SYSTEM_PROCESSOR})
  string(REGEX MATCH "^[^-;]+" processor "${clues}")
  if(NNCC_TARGET)
    set(${result} "${NNCC_TARGET}" PARENT_SCOPE)
  elseif(processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR AND NOT CMAKE_CROSSCOMPILING)
    set(${result} native PARENT_SCOPE)
  else()
    set(${result} cross PARENT_SCOPE)
  endif()
endfunction()

# nncc splits CC and the like into words as a shell does.
function(_nncc_quote result)
  list(TRANSFORM ARGN REPLACE "'" "'\\\\''")
  list(TRANSFORM ARGN REPLACE "^(.*[^-+=_./A-Za-z0-9].*)$" "'\\1'")
  list(JOIN ARGN " " words)
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# A build type's flags are left out: kernels are optimized in every one.
function(_nncc_environment result)
  set(flags "")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND flags "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT AND CMAKE_C_COMPILE_OPTIONS_SYSROOT)
    list(APPEND flags "${CMAKE_C_COMPILE_OPTIONS_SYSROOT}${CMAKE_SYSROOT}")
  endif()
  if(APPLE)
    foreach(architecture IN LISTS CMAKE_OSX_ARCHITECTURES)
      list(APPEND flags -arch "${architecture}")
    endforeach()
    if(CMAKE_OSX_SYSROOT)
      list(APPEND flags -isysroot "${CMAKE_OSX_SYSROOT}")
    endif()
    if(CMAKE_OSX_DEPLOYMENT_TARGET)
      list(APPEND flags "${CMAKE_C_OSX_DEPLOYMENT_TARGET_FLAG}${CMAKE_OSX_DEPLOYMENT_TARGET}")
    endif()
  endif()
  _nncc_quote(flags ${flags})
  _nncc_quote(compiler ${CMAKE_C_COMPILER_LAUNCHER} "${CMAKE_C_COMPILER}")
  _nncc_quote(archiver "${CMAKE_AR}")
  set(environment
    "CC=${compiler} ${CMAKE_C_COMPILER_ARG1}" "CFLAGS=${flags} ${CMAKE_C_FLAGS}" "AR=${archiver}")
  if(CMAKE_CUDA_COMPILER)
    _nncc_quote(cuda_compiler ${CMAKE_CUDA_COMPILER_LAUNCHER} "${CMAKE_CUDA_COMPILER}")
    list(APPEND environment "NVCC=${cuda_compiler}")
  endif()
  set(${result} "${environment}" PARENT_SCOPE)
endfunction()

function(nncc_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "TUNING" "SPECS;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "nncc_add_library(${name}) does not expect '${given_UNPARSED_ARGUMENTS}'")
  elseif(NOT given_SPECS)
    message(FATAL_ERROR "nncc_add_library(${name}) needs SPECS")
  elseif(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "nncc_add_library(${name}) needs the language C: add it to project()")
  endif()

  foreach(keyword SPECS INCLUDE_DIRECTORIES TUNING)
    set(paths_of_${keyword} "")
    foreach(path IN LISTS given_${keyword})
      cmake_path(ABSOLUTE_PATH path NORMALIZE)
      list(APPEND paths_of_${keyword} "${path}")
    endforeach()
  endforeach()
  list(TRANSFORM paths_of_INCLUDE_DIRECTORIES PREPEND "-I" OUTPUT_VARIABLE includes)
  list(TRANSFORM paths_of_TUNING PREPEND "--tuning=" OUTPUT_VARIABLE tuning)
  _nncc_choose_target(target)
  _nncc_environment(environment)

  # The Makefile generators add each depfile to a list that they never prune, and a deleted file
  # on that list would make every build run nncc.
  set(stale_list "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.nncc")
  add_custom_command(
    OUTPUT "${folder}/${name}.h" "${folder}/${name}.c" "${folder}/lib${name}.a"
    COMMAND "${CMAKE_COMMAND}" -E env ${environment} "$<TARGET_FILE:nncc::nncc>" build
            ${paths_of_SPECS} --target "${target}" ${includes} ${tuning} ${given_OPTIONS}
            -o "${folder}" --name "${name}" --depfile "${folder}/${name}.d"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${stale_list}"
    DEPENDS ${paths_of_SPECS} ${paths_of_TUNING} "$<TARGET_FILE:nncc::nncc>"
    DEPFILE "${folder}/${name}.d"
    COMMENT "Building ${name} with nncc"
    VERBATIM)

  add_library("${name}" INTERFACE "${folder}/${name}.h")
  target_include_directories("${name}" INTERFACE "${folder}")
  target_link_libraries("${name}" INTERFACE "${folder}/lib${name}.a")
  if(NOT WIN32)
    target_link_libraries("${name}" INTERFACE m)
  endif()
  set_property(TARGET "${name}" APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${folder}")
endfunction()
