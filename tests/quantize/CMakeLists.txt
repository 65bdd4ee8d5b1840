dtypekit_add_test(quantize SOURCES model.cc contract_test.cc targets_test.cc LIBRARIES dtypekit::static)
target_compile_definitions(quantize_test PRIVATE $<$<BOOL:${DTYPEKIT_CAST_ONLY}>:DTYPEKIT_CAST_ONLY>)
# The model's float operations must round one by one, as the recipes' do.
set_source_files_properties(model.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

dtypekit_add_test(layouts SOURCES layouts_test.cc matrices.cc model.cc vectors_test.cc
                  LIBRARIES dtypekit::static hwy::hwy)
target_compile_definitions(layouts_test PRIVATE $<TARGET_PROPERTY:dtypekit_cast,COMPILE_DEFINITIONS>)
set_source_files_properties(matrices.cc vectors_test.cc PROPERTIES COMPILE_OPTIONS "-O1;-ffp-contract=off")
