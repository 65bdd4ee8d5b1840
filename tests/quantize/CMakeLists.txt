dtypekit_add_test(quantize SOURCES model.cc contract_test.cc targets_test.cc
  LIBRARIES dtypekit_quantize dtypekit_cast dtypekit_engine dtypekit_registry dtypekit_schema
            dtypekit_common)
# The model's float operations must round one by one, as the recipes' do.
set_source_files_properties(model.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
