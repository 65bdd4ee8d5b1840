set(generated ${PROJECT_SOURCE_DIR}/generated)
# The slowest to compile come first.
dtypekit_add_component(cast
  SOURCES
    kernels/encode.cc ${generated}/kernels/fused_0.cc ${generated}/kernels/fused_1.cc
    ${generated}/kernels/fused_2.cc ${generated}/kernels/fused_3.cc
    kernels/bits.cc kernels/decode.cc kernels/round.cc kernels/tiles.cc kernels/short.cc
    cast.cc catalog.cc gpu.cc parallel.cc program.cc program_cache.cc resolve.cc run.cc seed.cc
    targets.cc
    tensor/cast.cc tensor/nest.cc tensor/pattern.cc tensor/tile.cc tensor/view.cc tensor/walk.cc
  LIBRARIES hwy::hwy dlpack::dlpack Taskflow::Taskflow Threads::Threads)
target_include_directories(dtypekit_cast PRIVATE ${generated})
# A short loop that straddles two cache lines runs a third slower.
target_compile_options(dtypekit_cast PRIVATE -falign-loops=64)

# Each target costs build time and size. These add nothing that the kernels use; as baselines of
# the user's own flags they are still compiled. RVV, PPC and the rest are untested, and so run the
# scalar reference.
set(DTYPEKIT_SIMD_TARGETS "HWY_SSE2|HWY_AVX2|HWY_AVX3|HWY_AVX3_DL|HWY_NEON|HWY_NEON_WITHOUT_AES|HWY_SVE"
    CACHE STRING "The Highway targets to compile, joined by |")
target_compile_definitions(dtypekit_cast PRIVATE
  "HWY_DISABLED_TARGETS=(~(${DTYPEKIT_SIMD_TARGETS}|HWY_SCALAR|HWY_EMU128))" HWY_WANT_AVX3_DL)
