dtypekit_add_component(round SOURCES blocks.cc clipping.cc plain.cc LIBRARIES hwy::hwy)
# Its loops count on the compiler to vectorize them.
set_source_files_properties(clipping.cc PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
