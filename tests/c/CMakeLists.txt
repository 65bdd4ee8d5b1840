dtypekit_add_test(c SOURCES allocation_test.cc c_test.cc caller_test.cc calls.cc quantize_test.cc
                  LIBRARIES dtypekit::shared dlpack::dlpack)
