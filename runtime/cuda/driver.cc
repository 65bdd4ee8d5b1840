#include "cuda/driver.hpp"

#include <fmt/format.h>

#include <iterator>

#include "common/guarded.hpp"

namespace dtypekit::gpu {

using internal::GpuError;
using internal::Memory;

void Check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  throw GpuError(result == cudaErrorMemoryAllocation ? Status::kOutOfMemory : Status::kRuntimeError,
                 fmt::format("CUDA cannot {}: {} ({})", action, cudaGetErrorString(result),
                             cudaGetErrorName(result)));
}

void Check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  throw GpuError(Status::kRuntimeError, fmt::format("CUDA cannot {}: its driver gives the error {}",
                                                    action, static_cast<int>(result)));
}

const Driver& TheDriver() {
  static const Driver driver = [] {
    const auto find = []<class Function>(const char* name, Function& function) {
      constexpr int kVersion = 12000;  // in which all three are as declared
      void* address = nullptr;
      Check(cudaGetDriverEntryPointByVersion(name, &address, kVersion, cudaEnableDefault, nullptr),
            "find a function of its driver");
      if (address == nullptr)
        throw GpuError(Status::kRuntimeError, fmt::format("CUDA's driver lacks {}", name));
      function = reinterpret_cast<Function>(address);
    };
    Driver found;
    find("cuCtxGetCurrent", found.get_context);
    find("cuCtxSetCurrent", found.set_context);
    find("cuPointerGetAttributes", found.get_pointer_attributes);
    return found;
  }();
  return driver;
}

Memory Locate(const void* address) {
  unsigned type = 0;
  unsigned is_managed = 0;
  int gpu = 0;
  CUdeviceptr range = 0;
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                 CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
  void* values[] = {&type, &is_managed, &gpu, &range};
  const CUresult result = TheDriver().get_pointer_attributes(
      std::size(names), names, values, reinterpret_cast<CUdeviceptr>(address));
  if (result != CUDA_SUCCESS) return {.error = result};
  // A range without a type is reserved, as for a graph that is yet to allocate it.
  if (type == 0 && range == 0) return {};
  const bool is_private = type == CU_MEMORYTYPE_DEVICE && is_managed == 0;
  return {is_private ? Memory::Side::kGpu : Memory::Side::kBoth, gpu};
}

}  // namespace dtypekit::gpu
