# dtypekit_generate(<target> SCHEMA <file> [NAMESPACE <name>] [PREFIX <name>] [JAVA_PACKAGE <name>]
#                   [LANGUAGES <lang>...] [TEMPLATES <dir>...] [OUTPUT_DIR <dir>]
#                   [STANDALONE])
#
# Generates code from a schema of your own, and makes an interface library with its C and C++
# headers. <target>_OUTPUT_DIR is set to the folder, which has java/ and python/ as well.
# With STANDALONE the target has the casts too, and links Highway and nothing of dtypekit.
#
# It runs while CMake configures, so the files exist for editors and for file(GLOB). A change to
# the schema, to one that it extends or to a template makes the build configure again.
function(dtypekit_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg STANDALONE "SCHEMA;NAMESPACE;PREFIX;JAVA_PACKAGE;OUTPUT_DIR"
                        "LANGUAGES;TEMPLATES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "dtypekit_generate: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "dtypekit_generate: no value after ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_SCHEMA)
    message(FATAL_ERROR "dtypekit_generate: SCHEMA <file> is missing")
  elseif(COMMAND dtypekit_generator_from_source)
    dtypekit_generator_from_source(dtypekit generator)
  elseif(TARGET dtypekit::cli)
    get_target_property(dtypekit dtypekit::cli LOCATION)
    set(generator "${dtypekit}")
  else()
    message(FATAL_ERROR "dtypekit_generate: this dtypekit was installed without its command")
  endif()

  set(inputs_file "${CMAKE_CURRENT_BINARY_DIR}/${target}.inputs")
  set(options --schema "${arg_SCHEMA}" --inputs "${inputs_file}")
  if(DEFINED arg_OUTPUT_DIR)
    get_filename_component(out "${arg_OUTPUT_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  else()
    # Only a folder that is this target's alone is cleared of earlier output.
    set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}_generated")
    list(APPEND options --prune)
  endif()
  foreach(key NAMESPACE PREFIX JAVA_PACKAGE)
    if(DEFINED arg_${key})
      string(TOLOWER "--${key}" option)
      string(REPLACE "_" "-" option "${option}")
      list(APPEND options "${option}=${arg_${key}}")
    endif()
  endforeach()
  foreach(lang IN LISTS arg_LANGUAGES)
    list(APPEND options "--lang=${lang}")
  endforeach()
  if(arg_STANDALONE)
    list(APPEND options --standalone)
  endif()
  set(templates "")
  foreach(folder IN LISTS arg_TEMPLATES)
    get_filename_component(folder "${folder}" ABSOLUTE)
    list(APPEND options "--templates=${folder}")
    file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*.jinja")
    list(APPEND templates ${files})
  endforeach()

  # Its messages go to the terminal as they are, so that editors can follow `file:line`.
  execute_process(COMMAND ${dtypekit} generate ${options} --out "${out}"
                  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" RESULT_VARIABLE failed OUTPUT_QUIET)
  if(failed)
    message(FATAL_ERROR "dtypekit_generate: could not generate from ${arg_SCHEMA}")
  endif()
  file(STRINGS "${inputs_file}" schemas ENCODING UTF-8)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schemas} ${templates} ${generator})

  set(${target}_OUTPUT_DIR "${out}" PARENT_SCOPE)
  if(arg_STANDALONE)
    add_subdirectory("${out}" "${CMAKE_CURRENT_BINARY_DIR}/${target}_build")
    get_property(made DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}_build" PROPERTY BUILDSYSTEM_TARGETS)
    list(GET made 0 layer)
    if(NOT target STREQUAL layer)
      add_library(${target} INTERFACE)
      target_link_libraries(${target} INTERFACE ${layer})
    endif()
    return()
  endif()
  add_library(${target} INTERFACE)
  foreach(root "${out}" "${out}/cpp" "${out}/c")
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${root}>")
  endforeach()
  target_link_libraries(${target} INTERFACE dtypekit::headers)
endfunction()
