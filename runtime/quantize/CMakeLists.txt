dtypekit_add_component(quantize
  SOURCES kernels/loops.cc kernels/vectors.cc layout/compiled_blocks.cc layout/kernels.cc
          search/kernels.cc
          block_scales.cc buffers.cc cells.cc decoder.cc dequantize.cc describe.cc encoder.cc grid.cc
          kernels.cc look_up.cc plan.cc quantize.cc ragged.cc report.cc scale_tiles.cc scheme.cc
          source.cc
          layout/codec.cc layout/dequantize.cc layout/fitter.cc layout/geometry.cc
          layout/overflow_guard.cc layout/panel.cc layout/quantize.cc layout/reader.cc layout/writer.cc
          search/batch.cc search/levels.cc search/refiner.cc
  LIBRARIES hwy::hwy)
# The same targets as the casts.
target_compile_definitions(dtypekit_quantize PRIVATE
  $<TARGET_PROPERTY:dtypekit_cast,COMPILE_DEFINITIONS>)
# A recipe rounds each operation, so none may fuse. Nothing traps, so selects may vectorize.
target_compile_options(dtypekit_quantize PRIVATE -ffp-contract=off -fno-trapping-math)
# These count on the compiler to vectorize their loops.
set_source_files_properties(kernels/loops.cc kernels/vectors.cc block_scales.cc cells.cc decoder.cc dequantize.cc
  layout/fitter.cc layout/quantize.cc search/batch.cc search/refiner.cc
  PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
