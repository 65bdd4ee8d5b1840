// The work of internal::Backend, on a queue.
#ifndef DTYPEKIT_CUDA_JOBS_HPP_
#define DTYPEKIT_CUDA_JOBS_HPP_

#include "cuda/queue.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::gpu {

CastReport Cast(Queue& queue, const internal::CastJob& job);
std::uint64_t Quantize(Queue& queue, const internal::QuantizeJob& job);
void Dequantize(Queue& queue, const internal::DequantizeJob& job);
void MaxMagnitude(Queue& queue, const internal::GpuValues& values, std::uint64_t count,
                  float* result);

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_JOBS_HPP_
