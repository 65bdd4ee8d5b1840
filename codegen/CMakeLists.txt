# Keeps generated/ in step with the schema, the templates and the generator.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING AND NOT SKBUILD)
  set(default ON)
else()
  set(default OFF)
endif()
option(DTYPEKIT_REGENERATE "Regenerate generated/ when its inputs change" ${default})

find_package(Python3 3.11 QUIET COMPONENTS Interpreter)
set(jinja_missing TRUE)
if(Python3_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import jinja2"
                  RESULT_VARIABLE jinja_missing ERROR_QUIET)
endif()
if(jinja_missing)
  message(STATUS "dtypekit: no Python with Jinja2, so generated/ is used as it is")
  add_custom_target(dtypekit_regenerate
    COMMAND ${CMAKE_COMMAND} -E echo "Generating needs Python 3.11 or later with Jinja2."
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

# Later folders list generated sources, so an empty generated/ must be filled before they are read.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/generated/cpp/dtypekit/dtype.hpp AND NOT DTYPEKIT_BOOTSTRAP)
  message(STATUS "dtypekit: generated/ is empty, so building the generator first")
  dtypekit_bootstrap(${CMAKE_CURRENT_BINARY_DIR}/bootstrap dtypekit_regenerate
                     -DPython3_EXECUTABLE=${Python3_EXECUTABLE})
endif()

set(schema ${PROJECT_SOURCE_DIR}/schema/dtypes.yaml)
set(changed ${CMAKE_CURRENT_BINARY_DIR}/generated_changed.h)
set(run_generator
    ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
    DTYPEKIT_SCHEMA_TOOL=$<TARGET_FILE:dtypekit_schema_tool>
    ${Python3_EXECUTABLE} -m dtypekit_codegen generate --prune)
set(generate ${run_generator} --schema ${schema} --out ${PROJECT_SOURCE_DIR}/generated --stamp ${changed})
add_custom_target(dtypekit_regenerate COMMAND ${generate} VERBATIM)
set(example ${PROJECT_SOURCE_DIR}/examples/runtime)
add_custom_target(dtypekit_regenerate_example VERBATIM
  COMMAND ${run_generator} --schema ${example}/rt.yaml --standalone --out ${example}/generated)
add_dependencies(dtypekit_regenerate_example dtypekit_schema_tool)
add_dependencies(dtypekit_regenerate dtypekit_schema_tool)

if(DTYPEKIT_REGENERATE)
  file(GLOB_RECURSE generator CONFIGURE_DEPENDS dtypekit_codegen/*.py dtypekit_codegen/*.jinja)
  add_custom_command(OUTPUT generated.stamp BYPRODUCTS ${changed}
    COMMAND ${generate}
    COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
    DEPENDS ${schema} ${generator} dtypekit_schema_tool
    COMMENT "Updating generated/" VERBATIM)
  add_custom_target(dtypekit_generated DEPENDS generated.stamp)
  add_dependencies(dtypekit_headers dtypekit_generated)
  # Were the committed files declared as outputs, `clean` would delete them. Instead all that may
  # include one includes this empty header, which is touched whenever one of them changes.
  target_compile_options(dtypekit_headers INTERFACE "$<BUILD_INTERFACE:SHELL:-include \"${changed}\">")
endif()
