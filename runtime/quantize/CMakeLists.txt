dtypekit_add_component(quantize
  SOURCES kernels/loops.cc kernels/vectors.cc
          block_scales.cc cells.cc decoder.cc dequantize.cc encoder.cc grid.cc kernels.cc quantize.cc
          ragged.cc report.cc scheme.cc source.cc
  LIBRARIES hwy::hwy)
# The same targets as the casts.
target_compile_definitions(dtypekit_quantize PRIVATE
  $<TARGET_PROPERTY:dtypekit_cast,COMPILE_DEFINITIONS>)
# A recipe rounds each operation, so none may fuse. Nothing traps, so selects may vectorize.
target_compile_options(dtypekit_quantize PRIVATE -ffp-contract=off -fno-trapping-math)
# These count on the compiler to vectorize their loops.
set_source_files_properties(kernels/loops.cc kernels/vectors.cc block_scales.cc cells.cc decoder.cc dequantize.cc
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
