// The scale dtypes that the kernels convert inline. Any other goes through the reference.
#ifndef DTYPEKIT_CUDA_SCALE_CLASSES_HPP_
#define DTYPEKIT_CUDA_SCALE_CLASSES_HPP_

#include "dtypekit/scalars.hpp"

namespace dtypekit::gpu {

using ScaleClasses = TypeList<float8_e8m0fnu, float8_e4m3fn, float, bfloat16, float16>;

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_SCALE_CLASSES_HPP_
