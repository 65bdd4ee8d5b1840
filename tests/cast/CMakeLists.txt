dtypekit_add_test(cast
  SOURCES support.cc api_test.cc exhaustive_test.cc kernels_test.cc seed_test.cc tensor_test.cc
          threads_test.cc vectors_test.cc
  LIBRARIES dtypekit::static dlpack::dlpack hwy::hwy)
get_target_property(simd_targets dtypekit_cast COMPILE_DEFINITIONS)
set_source_files_properties(vectors_test.cc PROPERTIES COMPILE_DEFINITIONS "${simd_targets}")

add_executable(reference_tool reference_tool.cc)
target_link_libraries(reference_tool PRIVATE dtypekit_internal dtypekit_headers)
