# Files and the console. These throw, so public functions must guard their use.
dtypekit_add_component(io
  SOURCES console.cc file_kind.cc input_file.cc output_file.cc output_folder.cc pipeline.cc
          safetensors.cc temporary.cc gguf.cc
          npy.cc
  LIBRARIES nlohmann_json::nlohmann_json)
# The time goes to system calls, and -O2 would only make these slower to compile.
set_source_files_properties(gguf.cc output_file.cc output_folder.cc safetensors.cc
                            PROPERTIES COMPILE_OPTIONS -O1)
