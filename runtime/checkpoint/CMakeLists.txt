# Inside, it throws; each public function turns that into a status.
# These touch no values, and -O2 would only make them slower to compile.
set(planning
  convert/convert.cc convert/plan.cc convert/report.cc convert/selection.cc convert/targets.cc
  convert/tasks.cc convert/writer.cc
  gguf/open.cc gguf/plan.cc gguf/types.cc
  layouts/encoding.cc layouts/fit.cc layouts/hints.cc layouts/recognize.cc layouts/table.cc
  model/architecture.cc model/config.cc model/json.cc model/model.cc model/weights.cc
  model/experts.cc model/load_checks.cc model/module_names.cc model/targets_and_ignore.cc
  open.cc)
dtypekit_add_component(checkpoint
  SOURCES ${planning} convert/worker.cc model/reader.cc statistics.cc
  LIBRARIES hwy::hwy nlohmann_json::nlohmann_json)
set_source_files_properties(${planning} PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(statistics.cc PROPERTIES COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(~(HWY_SSE2|HWY_AVX2|HWY_NEON_WITHOUT_AES|HWY_SCALAR|HWY_EMU128))")
include(inspect/Inspect.cmake)
