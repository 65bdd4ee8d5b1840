file(GLOB part_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part_files})
set(parts "")
foreach(file IN LISTS part_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND parts "  if (name == \"${name}\") return R\"schema(${text})schema\"sv;\n")
endforeach()
configure_file(builtin_text.cc.in builtin_text.cc @ONLY)

dtypekit_add_component(schema BOOTSTRAP
  SOURCES diff.cc document.cc load.cc names.cc problems.cc read_block_formats.cc read_dtypes.cc
          read_ecosystems.cc read_enums.cc read_format.cc read_kernels.cc read_like.cc
          read_mirrors.cc value.cc block_format_spec.cc check_block_layout.cc read_block_layout.cc
          read_architectures.cc
          read_checkpoints.cc
          gguf_rules.cc
          ${CMAKE_CURRENT_BINARY_DIR}/builtin_text.cc
  LIBRARIES yaml-cpp::yaml-cpp)

add_executable(dtypekit_schema_tool tool.cc)
set_target_properties(dtypekit_schema_tool PROPERTIES OUTPUT_NAME dtypekit-schema)
target_link_libraries(dtypekit_schema_tool PRIVATE dtypekit_schema nlohmann_json::nlohmann_json)
add_dependencies(dtypekit_product dtypekit_schema_tool)

dtypekit_add_component(registry SOURCES registry.cc)
# The tool runs for milliseconds, and optimizing the JSON library takes many seconds.
set_source_files_properties(tool.cc PROPERTIES COMPILE_OPTIONS -O0)
