# The same tests run on a GPU, as `cuda`, and on a simulator of one, as `cuda_simulated`.
if(NOT DTYPEKIT_CUDA)
  foreach(name cuda cuda_simulated)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "This build has no CUDA component")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION .)
  endforeach()
  return()
endif()

# libdtypekit_cuda with its kernels compiled for the host, and the CUDA runtime that it needs.
add_library(dtypekit_cuda_simulator SHARED
  simulator/cast.cc simulator/dequantize_vector.cc simulator/quantize_scalar.cc
  simulator/quantize_vector.cc simulator/memory.cc simulator/runtime.cc simulator/threads.cc)
target_link_libraries(dtypekit_cuda_simulator PRIVATE dtypekit_cuda_host)
target_include_directories(dtypekit_cuda_simulator PRIVATE ${PROJECT_SOURCE_DIR}/tests)
# A GPU faults on an access that is not aligned. A fortified longjmp refuses to change stacks.
target_compile_options(dtypekit_cuda_simulator PRIVATE -ffp-contract=off -fno-strict-aliasing
  -Wno-unknown-pragmas -fsanitize=alignment -fsanitize-undefined-trap-on-error -U_FORTIFY_SOURCE)
target_link_options(dtypekit_cuda_simulator PRIVATE LINKER:-Bsymbolic,--no-undefined)
set_target_properties(dtypekit_cuda_simulator PROPERTIES
  OUTPUT_NAME dtypekit_cuda VERSION ${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)

# PyTorch asks for the driver by name.
add_library(dtypekit_cuda_for_pytorch SHARED simulator/for_pytorch.cc)
target_link_libraries(dtypekit_cuda_for_pytorch PRIVATE dtypekit_internal dtypekit_cuda_simulator)
target_include_directories(dtypekit_cuda_for_pytorch PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(dtypekit_cuda_for_pytorch SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
set_target_properties(dtypekit_cuda_for_pytorch PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator/pytorch)

add_library(cuda_cases OBJECT cast_test.cc quantize_test.cc stream_test.cc tensor_test.cc support.cc
                              ../cast/support.cc ../quantize/model.cc)
target_include_directories(cuda_cases PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(cuda_cases SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(cuda_cases PUBLIC dtypekit_test_main dtypekit_internal dtypekit::shared)
target_compile_options(cuda_cases PRIVATE -ffp-contract=off)

dtypekit_add_test(cuda_simulated SOURCES simulated_test.cc
                  LIBRARIES cuda_cases dtypekit_cuda_simulator)

find_package(CUDAToolkit REQUIRED)
dtypekit_add_test(cuda SOURCES skip.cc LIBRARIES cuda_cases CUDA::cudart_static)
add_dependencies(cuda_test dtypekit_cuda)
set_tests_properties(cuda cuda_long PROPERTIES SKIP_RETURN_CODE 77)
