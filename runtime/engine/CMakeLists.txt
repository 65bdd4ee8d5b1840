dtypekit_add_component(engine SOURCES engine.cc LIBRARIES ${CMAKE_DL_LIBS})
# The whole version, since the interface between the two libraries is private.
target_compile_definitions(dtypekit_engine PRIVATE
  DTYPEKIT_CUDA_LIBRARY="libdtypekit_cuda.so.${PROJECT_VERSION}")
