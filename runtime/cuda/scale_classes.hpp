// The scale dtypes that the kernels convert inline. Any other goes through the reference.
#ifndef DTYPEKIT_CUDA_SCALE_CLASSES_HPP_
#define DTYPEKIT_CUDA_SCALE_CLASSES_HPP_

#include "dtypekit/scalars.hpp"

namespace dtypekit::gpu {

template <class... Classes>
struct ClassList {
  static constexpr DType Find(const Format& format) {
    DType found = DType::kUndefined;
    ((found = Traits<Classes>::kFormat == format ? kDTypeOf<Classes> : found), ...);
    return found;
  }
};

using ScaleClasses = ClassList<float8_e8m0fnu, float8_e4m3fn, float, bfloat16, float16>;

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_SCALE_CLASSES_HPP_
