// Device code that uses the scalar classes. It must compile with no flag but the include paths.
#include "dtypekit/dtypekit.hpp"

using namespace dtypekit;

__global__ void Scale(const float8_e4m3fn* weights, const bfloat16* x, float16* y,
                      std::uint8_t* packed) {
  float sum = 0;
  for (int i = 0; i < 4; ++i) sum += weights[i] * x[i];
  sum += x[4];
  const bfloat16 top = x[0] < x[1] ? x[1] : abs(-x[0]);
  float16 result = float16(sum) / float16(top * top);
  result += Convert<float8_e5m2, Rounding::kUp>(sum);
  y[threadIdx.x] = isnan(result) ? std::numeric_limits<float16>::max() : result;
  PackedSpan<float4_e2m1fn>(packed, 8)[3] = float4_e2m1fn(static_cast<int>(result));
  y[1] = (complex32(result, result) * complex32(sum, 1)).imag();
}
