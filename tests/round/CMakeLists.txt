dtypekit_add_test(round SOURCES round_test.cc LIBRARIES dtypekit::static)
