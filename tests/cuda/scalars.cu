// The scalar classes beside CUDA's types on the host and, with the argument `gpu`, in a kernel.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dtypekit/cuda_types.hpp"
#include "dtypekit/dtypekit.hpp"
#include "dtypekit/type_info.hpp"

using namespace dtypekit;

constexpr unsigned kNumInputs = 1 << 18;

struct Results {
  std::uint32_t codes[24];
  std::uint8_t packed[4];
};

// The sign and payload of a NaN are unspecified.
template <class T>
__host__ __device__ std::uint32_t Canonical(T value) {
  return Convert<float>(value) != Convert<float>(value) ? ~0U : Traits<T>::ToBits(value);
}

// Into CUDA's type, and back into ours.
template <class Cuda, class Ours>
__host__ __device__ std::uint32_t ThereAndBack(bfloat16 x) {
  const Ours ours = Convert<Cuda>(x);
  return Canonical(ours);
}

__host__ __device__ void Compute(unsigned input, Results& results) {
  const auto f = Traits<float>::FromBits(input << 14 | (input & 1));
  const bfloat16 b = bfloat16(f) * bfloat16(2) + bfloat16(float8_e4m3fn(f));
  const float16 h = nextafter(abs(float16(b)), std::numeric_limits<float16>::max());
  const complex32 z = complex32(h, -h) * complex32(float8_e8m0fnu(f), dtypekit::int4(f));
  ConvertOptions noisy;
  noisy.rounding = Rounding::kStochastic;
  noisy.seed = 0;
  noisy.index = input;
  const std::uint32_t codes[] = {
      Canonical(b),
      Canonical(h),
      Canonical(z.real()),
      Canonical(h / float16(3)),
      Canonical(Convert<__half, Rounding::kUp>(isnan(h) || h < 1 ? 0.0F : f)),
      Canonical(*TryConvert<float8_e5m2>(f, noisy)),
      Canonical(bfloat16(static_cast<double>(f) / 3)),
      Canonical(tfloat32(f)),
      Canonical(float8_e4m3fnuz(static_cast<int>(input) - 300)),
      Canonical(static_cast<std::int8_t>(b)),
      ThereAndBack<__half, float16>(b),
      ThereAndBack<__nv_bfloat16, bfloat16>(b),
      ThereAndBack<__nv_fp8_e4m3, float8_e4m3fn>(b),
      ThereAndBack<__nv_fp8_e5m2, float8_e5m2>(b),
      ThereAndBack<__nv_fp8_e8m0, float8_e8m0fnu>(b),
      ThereAndBack<__nv_fp6_e2m3, float6_e2m3fn>(b),
      ThereAndBack<__nv_fp6_e3m2, float6_e3m2fn>(b),
      ThereAndBack<__nv_fp4_e2m1, float4_e2m1fn>(b)};
  results = {};
  for (unsigned i = 0; i < sizeof codes / sizeof codes[0]; ++i) results.codes[i] = codes[i];
  const PackedSpan<float4_e2m1fn> span(results.packed, 8);
  span[input % 8] = float4_e2m1fn(Convert<__half>(f));
}

__global__ void Kernel(Results* results) {
  __shared__ bfloat16 exchanged[32];  // which needs a trivial constructor
  const unsigned input = (blockIdx.x * blockDim.x) + threadIdx.x;
  exchanged[threadIdx.x] = bfloat16(threadIdx.x);
  __syncthreads();
  const unsigned swapped = input - threadIdx.x + static_cast<unsigned>(exchanged[31 - threadIdx.x]);
  Compute(swapped, results[swapped]);
}

template <class Cuda, class Ours>
bool Agrees() {
  bool ok = *DTypeFromTypeInfo<AllTypesWithCuda>(typeid(Cuda)) == kDTypeOf<Ours> &&
            *DTypeFromTypeInfo<AllTypesWithCuda>(typeid(Ours)) == kDTypeOf<Ours> &&
            **TypeInfoOf<AllTypesWithCuda>(kDTypeOf<Ours>) == typeid(Cuda);
  for (unsigned bits = 0; bits >> Traits<Ours>::kFormat.width_bits == 0; ++bits) {
    const Cuda theirs = Traits<Cuda>::FromBits(bits);
    const Ours ours = theirs;
    ok = ok && Scalar(static_cast<float>(theirs)) == Scalar(static_cast<float>(ours)) &&
         Scalar(Convert<Cuda>(ours)) == Scalar(ours);
  }
  if (!ok) std::printf("%s differs\n", Traits<Ours>::kInfo.name);
  return ok;
}

void Check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::puts(cudaGetErrorString(result));
  std::exit(1);
}

bool GpuAgrees() {
  static Results on_gpu[kNumInputs];
  Results* results = nullptr;
  Check(cudaMalloc(&results, sizeof on_gpu));
  Kernel<<<kNumInputs / 32, 32>>>(results);
  Check(cudaGetLastError());
  Check(cudaMemcpy(on_gpu, results, sizeof on_gpu, cudaMemcpyDeviceToHost));
  Check(cudaFree(results));
  for (unsigned input = 0; input < kNumInputs; ++input) {
    Results on_host;
    Compute(input, on_host);
    if (std::memcmp(&on_host, &on_gpu[input], sizeof on_host) == 0) continue;
    std::printf("the GPU differs for the input %u\n", input);
    return false;
  }
  return true;
}

int main(int argc, char** /*argv*/) {
  if (argc > 1) return GpuAgrees() ? 0 : 1;
  const bool ok = Agrees<__half, float16>() && Agrees<__nv_bfloat16, bfloat16>() &&
                  Agrees<__nv_fp8_e4m3, float8_e4m3fn>() && Agrees<__nv_fp8_e5m2, float8_e5m2>() &&
                  Agrees<__nv_fp8_e8m0, float8_e8m0fnu>() &&
                  Agrees<__nv_fp6_e2m3, float6_e2m3fn>() &&
                  Agrees<__nv_fp6_e3m2, float6_e3m2fn>() && Agrees<__nv_fp4_e2m1, float4_e2m1fn>();
  return ok ? 0 : 1;
}
