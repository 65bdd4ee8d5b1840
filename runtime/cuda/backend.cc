// The one symbol that the library exports.
#include <string>

#include "common/guarded.hpp"
#include "cuda/jobs.hpp"
#include "cuda/quantize_kernels.hpp"

namespace dtypekit::gpu {
namespace {

class CudaBackend final : public internal::Backend {
 public:
  CudaBackend() {
    try {
      int count = 0;
      Check(cudaGetDeviceCount(&count), "find a GPU");
      TheDriver();  // so that Locate cannot throw
      num_gpus_ = count;
    } catch (const internal::GpuError& error) {
      why_none_ = error.what();
    }
  }

  int NumGpus(const char** why) const override {
    *why = why_none_.c_str();
    return num_gpus_;
  }

  internal::Memory Locate(const void* address) const override { return gpu::Locate(address); }

  void RefuseCapture(const Stream& stream, const char* message) const override {
    if (Queue(stream).IsCapturing()) throw internal::GpuError(Status::kInvalidArgument, message);
  }

  void Wait(const Stream& stream) const override {
    Queue queue(stream);
    queue.RefuseCapture("end the capture first");
    queue.Wait();
  }

  void CopyToHost(const Stream& stream, const void* src, void* dst,
                  std::size_t size_bytes) const override {
    Queue queue(stream);
    queue.Copy(src, dst, size_bytes);
    queue.Wait();
  }

  void CopyToGpu(const Stream& stream, const void* src, void* dst,
                 std::size_t size_bytes) const override {
    Queue queue(stream);
    UploadArgs args{static_cast<std::uint8_t*>(dst), size_bytes};
    if (size_bytes <= sizeof args.bytes) {
      std::copy_n(static_cast<const std::uint8_t*>(src), size_bytes, args.bytes);
      return queue.Launch(UploadKernel(), BlocksFor(size_bytes, kThreads), args);
    }
    queue.RefuseCapture("put the scales and zero points on the GPU first");
    queue.Copy(src, dst, size_bytes);
    queue.Wait();
  }

  CastReport Cast(const Stream& stream, const internal::CastJob& job) const override {
    Queue queue(stream);
    return gpu::Cast(queue, job);
  }

  std::uint64_t Quantize(const Stream& stream, const internal::QuantizeJob& job) const override {
    Queue queue(stream);
    return gpu::Quantize(queue, job);
  }

  void Dequantize(const Stream& stream, const internal::DequantizeJob& job) const override {
    Queue queue(stream);
    gpu::Dequantize(queue, job);
  }

  void MaxMagnitude(const Stream& stream, const internal::GpuValues& values, std::uint64_t count,
                    float* result) const override {
    Queue queue(stream);
    gpu::MaxMagnitude(queue, values, count, result);
  }

 private:
  int num_gpus_ = 0;
  std::string why_none_ = "CUDA finds no GPU";
};

}  // namespace
}  // namespace dtypekit::gpu

const dtypekit::internal::Backend* dtk_cuda_backend() {
  // Never destroyed, since casts may run while the process exits.
  static const auto* const backend = new dtypekit::gpu::CudaBackend;
  return backend;
}
