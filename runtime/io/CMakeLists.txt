# Files and the console. Only the command uses it, so it stays out of libdtypekit and may throw.
add_library(dtypekit_io STATIC
  console.cc file_kind.cc input_file.cc output_file.cc output_folder.cc pipeline.cc safetensors.cc
  temporary.cc)
target_link_libraries(dtypekit_io PUBLIC dtypekit_internal dtypekit_headers
                                  PRIVATE nlohmann_json::nlohmann_json)
# The time goes to system calls, and -O2 would only make these slower to compile.
set_source_files_properties(output_file.cc output_folder.cc safetensors.cc
                            PROPERTIES COMPILE_OPTIONS -O1)
