# Finds nvcc, and decides whether the CUDA component is built.

set(cuda_minimum 12.8)
if(NOT DEFINED DTYPEKIT_CUDA)
  set(found OFF)
  if(PROJECT_IS_TOP_LEVEL AND NOT DTYPEKIT_CAST_ONLY AND NOT CMAKE_CROSSCOMPILING)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
      enable_language(CUDA)
      if(CMAKE_CUDA_COMPILER_ID STREQUAL NVIDIA AND
         CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL cuda_minimum)
        set(found ON)
      endif()
    endif()
  endif()
endif()
option(DTYPEKIT_CUDA "Build the CUDA component" ${found})
set(DTYPEKIT_CUDA_ARCHITECTURES "75-virtual;80-real;89-real;90;100-real;120-real" CACHE STRING
    "The GPUs to compile for, as in CMAKE_CUDA_ARCHITECTURES")

if(DTYPEKIT_CUDA)
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS cuda_minimum)
    message(FATAL_ERROR "DTYPEKIT_CUDA needs nvcc ${cuda_minimum} or later, "
                        "not ${CMAKE_CUDA_COMPILER_VERSION}")
  endif()
endif()
