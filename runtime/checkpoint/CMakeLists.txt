# Only the command uses it, so it stays out of libdtypekit and may throw.
add_library(dtypekit_checkpoint STATIC
  config.cc decoder.cc layouts.cc model.cc plan.cc presets.cc selection.cc
  statistics.cc tasks.cc weights.cc worker.cc)
target_link_libraries(dtypekit_checkpoint PUBLIC dtypekit_internal dtypekit_io dtypekit::static
                                          PRIVATE hwy::hwy nlohmann_json::nlohmann_json)
set_source_files_properties(statistics.cc PROPERTIES COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(~(HWY_SSE2|HWY_AVX2|HWY_NEON_WITHOUT_AES|HWY_SCALAR|HWY_EMU128))")
# These touch no values, and -O2 would only make them slower to compile.
set_source_files_properties(config.cc layouts.cc model.cc plan.cc selection.cc
                            tasks.cc weights.cc PROPERTIES COMPILE_OPTIONS -O1)
