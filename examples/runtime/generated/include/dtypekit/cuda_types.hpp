// Gives CUDA's half, bfloat16, FP8, FP6 and FP4 types their dtypes, so that kDTypeOf, Convert,
// Scalar and the scalar classes' constructors accept them. Works with a host compiler too.
#ifndef DTYPEKIT_CUDA_TYPES_HPP_
#define DTYPEKIT_CUDA_TYPES_HPP_

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
// FP6, FP4 and E8M0 came with CUDA 12.8.
#if __has_include(<cuda_fp4.h>)
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#endif

#include "dtypekit/scalars.hpp"

namespace dtypekit {
namespace detail {

// `Raw` is the plain struct through which CUDA exposes the bits of T.
template <class T, class Raw, class Twin>
struct CudaHalfTraits : TraitsOfSpec<Traits<Twin>> {
  using Bits = typename Traits<Twin>::Bits;
  static __host__ __device__ Bits ToBits(const T& value) { return static_cast<Raw>(value).x; }
  static __host__ __device__ T FromBits(Bits bits) { return T(Raw{bits}); }
};

template <class T, class Twin>
struct CudaByteTraits : TraitsOfSpec<Traits<Twin>> {
  using Bits = typename Traits<Twin>::Bits;
  static __host__ __device__ Bits ToBits(const T& value) {
    return Twin::FromBits(value.__x).bits();
  }
  static __host__ __device__ T FromBits(Bits bits) {
    T value;
    value.__x = bits;
    return value;
  }
};

}  // namespace detail

template <>
struct Traits<__half> : detail::CudaHalfTraits<__half, __half_raw, float16> {};
template <>
struct Traits<__nv_bfloat16> : detail::CudaHalfTraits<__nv_bfloat16, __nv_bfloat16_raw, bfloat16> {
};
template <>
struct Traits<__nv_fp8_e4m3> : detail::CudaByteTraits<__nv_fp8_e4m3, float8_e4m3fn> {};
template <>
struct Traits<__nv_fp8_e5m2> : detail::CudaByteTraits<__nv_fp8_e5m2, float8_e5m2> {};

#if __has_include(<cuda_fp4.h>)
template <>
struct Traits<__nv_fp8_e8m0> : detail::CudaByteTraits<__nv_fp8_e8m0, float8_e8m0fnu> {};
template <>
struct Traits<__nv_fp6_e2m3> : detail::CudaByteTraits<__nv_fp6_e2m3, float6_e2m3fn> {};
template <>
struct Traits<__nv_fp6_e3m2> : detail::CudaByteTraits<__nv_fp6_e3m2, float6_e3m2fn> {};
template <>
struct Traits<__nv_fp4_e2m1> : detail::CudaByteTraits<__nv_fp4_e2m1, float4_e2m1fn> {};
using CudaTypes = TypeList<__half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2, __nv_fp8_e8m0,
                           __nv_fp6_e2m3, __nv_fp6_e3m2, __nv_fp4_e2m1>;
#else
using CudaTypes = TypeList<__half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2>;
#endif

// Every dtype, as CUDA's type where there is one. DTypeFromTypeInfo then knows both spellings.
using AllTypesWithCuda = TypeList<CudaTypes, AllTypes>;

}  // namespace dtypekit

#endif  // DTYPEKIT_CUDA_TYPES_HPP_
