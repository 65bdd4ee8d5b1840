// All that libdtypekit asks of libdtypekit_cuda, which it loads when a program asks for a GPU.
// The two come from one build, and arguments have been checked before they cross.
#ifndef DTYPEKIT_ENGINE_BACKEND_HPP_
#define DTYPEKIT_ENGINE_BACKEND_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/engine.hpp"

namespace dtypekit {

struct CastReport;

namespace internal {

struct CastJob;      // cast/gpu.hpp
struct QuantizeJob;  // quantize/gpu.hpp, as are the next two
struct DequantizeJob;
struct GpuValues;

// Where an address points.
struct Memory {
  enum class Side : std::uint8_t { kHost, kBoth, kGpu };  // both reach pinned and managed memory

  Side side = Side::kHost;
  int gpu = 0;
  int error = 0;  // the driver's, if it could not tell
};

// The functions that take a stream throw a GpuError.
class Backend {
 public:
  // If that is 0, `why` is set.
  virtual int NumGpus(const char** why) const = 0;
  virtual Memory Locate(const void* address) const = 0;

  // Throws `message` if the stream is being captured.
  virtual void RefuseCapture(const Stream& stream, const char* message) const = 0;
  virtual void Wait(const Stream& stream) const = 0;
  virtual void CopyToHost(const Stream& stream, const void* src, void* dst,
                          std::size_t size_bytes) const = 0;
  // `src` may change as soon as this returns. It waits only for more than a kernel's arguments
  // hold.
  virtual void CopyToGpu(const Stream& stream, const void* src, void* dst,
                         std::size_t size_bytes) const = 0;
  // Gives an empty report unless the job waits for one.
  virtual CastReport Cast(const Stream& stream, const CastJob& job) const = 0;
  // Gives the first index whose NaN was lost, if the job forbids that.
  virtual std::uint64_t Quantize(const Stream& stream, const QuantizeJob& job) const = 0;
  virtual void Dequantize(const Stream& stream, const DequantizeJob& job) const = 0;
  virtual void MaxMagnitude(const Stream& stream, const GpuValues& values, std::uint64_t count,
                            float* result) const = 0;

 protected:
  ~Backend() = default;
};

}  // namespace internal
}  // namespace dtypekit

extern "C" DTK_API const dtypekit::internal::Backend* dtk_cuda_backend();

#endif  // DTYPEKIT_ENGINE_BACKEND_HPP_
