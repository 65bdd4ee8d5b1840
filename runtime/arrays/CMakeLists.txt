# What `cast` and `info` compute: casts of raw and .npy files, the ranges of stored tensors, and the
# codes and bits of dtypes and block formats. These throw, and have no public header.
dtypekit_add_component(arrays
  SOURCES array_file.cc block_facts.cc catalog.cc codes.cc contents.cc file_cast.cc refusal.cc
          reorder.cc)
set_source_files_properties(array_file.cc block_facts.cc codes.cc contents.cc refusal.cc
                            PROPERTIES COMPILE_OPTIONS -O1)
