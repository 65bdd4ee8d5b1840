dtypekit_add_test(quantize SOURCES model.cc contract_test.cc targets_test.cc LIBRARIES dtypekit::static)
target_compile_definitions(quantize_test PRIVATE $<$<BOOL:${DTYPEKIT_CAST_ONLY}>:DTYPEKIT_CAST_ONLY>)
# The model's float operations must round one by one, as the recipes' do.
set_source_files_properties(model.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
