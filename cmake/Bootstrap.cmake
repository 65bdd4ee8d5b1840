# The generator needs the program dtypekit-schema while CMake configures, before this build can make
# it: to fill an empty generated/, and for dtypekit_generate() inside another project.

# Builds <target> in a nested build for the host, in <folder>. Further arguments go to CMake.
function(dtypekit_bootstrap folder target)
  if(NOT CMAKE_CROSSCOMPILING)
    list(APPEND ARGN "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
  endif()
  get_cmake_property(variables CACHE_VARIABLES)
  list(FILTER variables INCLUDE REGEX "^FETCHCONTENT_SOURCE_DIR_")
  foreach(variable IN LISTS variables)
    list(APPEND ARGN "-D${variable}=${${variable}}")
  endforeach()
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/.. -B ${folder}
                          -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
                          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" -DDTYPEKIT_BOOTSTRAP=ON
                          -DDTYPEKIT_BUILD_CLI=OFF -DDTYPEKIT_BUILD_TESTS=OFF -DDTYPEKIT_INSTALL=OFF
                          ${ARGN}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${folder} --target ${target}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets <command> to what stands for the program `dtypekit` in `dtypekit generate`, and <inputs> to
# the files whose change should run it again.
function(dtypekit_generator_from_source command inputs)
  find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import jinja2" RESULT_VARIABLE missing ERROR_QUIET)
  if(missing)
    message(FATAL_ERROR "dtypekit_generate: ${Python3_EXECUTABLE} lacks Jinja2; install it, or set "
                        "Python3_EXECUTABLE")
  endif()
  set(folder ${CMAKE_BINARY_DIR}/dtypekit-bootstrap)
  dtypekit_bootstrap(${folder} dtypekit_schema_tool)
  cmake_path(SET source NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../)
  set(${command} ${CMAKE_COMMAND} -E env PYTHONPATH=${source}codegen PYTHONDONTWRITEBYTECODE=1
      DTYPEKIT_SCHEMA_TOOL=${folder}/bin/dtypekit-schema ${Python3_EXECUTABLE} -m dtypekit_codegen
      PARENT_SCOPE)
  file(GLOB_RECURSE files ${source}codegen/*.py ${source}codegen/*.jinja ${source}schema/*.yaml
                          ${source}runtime/include/*)
  set(${inputs} ${files} PARENT_SCOPE)
endfunction()
