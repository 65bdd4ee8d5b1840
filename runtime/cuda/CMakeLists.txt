# libdtypekit_cuda, which libdtypekit loads when a program asks for a GPU. cmake/Cuda.cmake has
# decided whether to build it.
if(NOT DTYPEKIT_CUDA)
  return()
endif()

# All but the kernels. The tests link these to a simulator too.
add_library(dtypekit_cuda_host OBJECT backend.cc cast.cc conversion.cc driver.cc quantize.cc queue.cc)
target_link_libraries(dtypekit_cuda_host PUBLIC dtypekit_internal dtypekit_headers)
target_include_directories(dtypekit_cuda_host SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

add_library(dtypekit_cuda SHARED kernels/cast.cu kernels/dequantize_vector.cu
                                 kernels/quantize_scalar.cu kernels/quantize_vector.cu)
add_library(dtypekit::cuda ALIAS dtypekit_cuda)
target_include_directories(dtypekit_cuda PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(dtypekit_cuda PRIVATE $<BUILD_INTERFACE:dtypekit_headers>
                      $<BUILD_INTERFACE:dtypekit_fmt> $<TARGET_OBJECTS:dtypekit_cuda_host>)
add_dependencies(dtypekit_cuda dtypekit_cuda_host)
# Each float operation rounds once and keeps subnormals, whatever the user's own flags.
target_compile_options(dtypekit_cuda PRIVATE --fmad=false --ftz=false --prec-div=true
                       -Xfatbin=-compress-all
                       $<$<BOOL:${DTYPEKIT_WERROR}>:-Werror=all-warnings>)
# With its own copy of CUDA's runtime it needs only the driver, whichever runtime the program has.
set_target_properties(dtypekit_cuda PROPERTIES
  VERSION ${PROJECT_VERSION} CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden CUDA_ARCHITECTURES "${DTYPEKIT_CUDA_ARCHITECTURES}")
target_link_options(dtypekit_cuda PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map,--gc-sections,--no-undefined)
add_dependencies(dtypekit_product dtypekit_cuda)
