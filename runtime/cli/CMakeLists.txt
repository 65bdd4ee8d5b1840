add_executable(dtypekit_cli
  cast_command.cc checkpoint_commands.cc checkpoint_report.cc diff_command.cc
  format_info.cc info_command.cc json.cc main.cc progress.cc python_command.cc table.cc)
add_executable(dtypekit::cli ALIAS dtypekit_cli)
set_target_properties(dtypekit_cli PROPERTIES OUTPUT_NAME dtypekit)
# Static, because `diff` needs the schema model, which the shared library does not export.
target_link_libraries(dtypekit_cli PRIVATE dtypekit_internal dtypekit::static
                                           CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_options(dtypekit_cli PRIVATE LINKER:--gc-sections)
add_dependencies(dtypekit_cli dtypekit_schema_tool)

# These run for microseconds, and optimizing their libraries takes many seconds.
set_source_files_properties(format_info.cc json.cc main.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(cast_command.cc checkpoint_commands.cc checkpoint_report.cc table.cc
                            PROPERTIES COMPILE_OPTIONS -O1)

# The command finds the generator in the build tree as it does in an installed prefix.
set(python_dir ${PROJECT_BINARY_DIR}/share/dtypekit/python)
file(MAKE_DIRECTORY ${python_dir})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/codegen/dtypekit_codegen ${python_dir}/dtypekit_codegen SYMBOLIC)
set_target_properties(dtypekit_cli dtypekit_schema_tool PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
