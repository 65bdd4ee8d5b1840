# Arrays in files as they are stored: casts of raw and .npy files, and the ranges of any tensors.
# These throw, and have no public header.
dtypekit_add_component(arrays
  SOURCES array_file.cc catalog.cc contents.cc file_cast.cc refusal.cc reorder.cc)
set_source_files_properties(array_file.cc contents.cc refusal.cc PROPERTIES COMPILE_OPTIONS -O1)
