// What CUDA's runtime cannot do without making a context, which takes a GPU's memory.
#ifndef DTYPEKIT_CUDA_DRIVER_HPP_
#define DTYPEKIT_CUDA_DRIVER_HPP_

#include <cudaTypedefs.h>
#include <cuda_runtime.h>

#include "engine/backend.hpp"

namespace dtypekit::gpu {

// Each throws a GpuError, which says what could not be done, unless the call succeeded.
void Check(cudaError_t result, const char* action);
void Check(CUresult result, const char* action);

struct Driver {
  PFN_cuCtxGetCurrent_v4000 get_context = nullptr;
  PFN_cuCtxSetCurrent_v4000 set_context = nullptr;
  PFN_cuPointerGetAttributes_v7000 get_pointer_attributes = nullptr;
};

// Throws if there is no driver.
const Driver& TheDriver();

internal::Memory Locate(const void* address);

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_DRIVER_HPP_
