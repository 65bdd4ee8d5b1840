// Facts about this build, for C. The DTYPEKIT_ macros come from CMakeLists.txt.
#include "dtypekit/cast.hpp"
#include "dtypekit/dtypekit.h"

namespace {

const char* NameAt(dtypekit::Names names, size_t index) {
  return index < names.size ? names.data[index] : nullptr;
}

}  // namespace

const dtk_version_info* dtk_version(void) {
  static constexpr dtk_version_info kVersion = {
      .major = DTYPEKIT_MAJOR,
      .minor = DTYPEKIT_MINOR,
      .patch = DTYPEKIT_PATCH,
      .cpu_runtime = DTK_RUNTIME_THREAD_POOL,
      .gpu_runtime = DTYPEKIT_HAS_CUDA ? DTK_RUNTIME_CUDA : DTK_RUNTIME_NONE,
      .git_hash = DTYPEKIT_GIT_HASH,
      .schema_hash = DTK_SCHEMA_HASH};
  return &kVersion;
}

const char* dtk_last_error(void) { return dtypekit::LastError(); }

const char* dtk_target_name(size_t index) { return NameAt(dtypekit::AvailableTargets(), index); }

const char* dtk_kernel_name(size_t index) { return NameAt(dtypekit::AvailableKernels(), index); }
