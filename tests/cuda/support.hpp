// A stream and buffers on the first GPU, real or simulated.
#ifndef DTYPEKIT_TESTS_CUDA_SUPPORT_HPP_
#define DTYPEKIT_TESTS_CUDA_SUPPORT_HPP_

#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <cstring>
#include <functional>
#include <string_view>

#include "cast/support.hpp"

namespace dtypekit::test {

inline void Cuda(cudaError_t result) {
  REQUIRE_MESSAGE(result == cudaSuccess, doctest::String(cudaGetErrorString(result)));
}

inline void Succeeds(Status status) {
  REQUIRE_MESSAGE(status == Status::kSuccess, doctest::String(LastError()));
}

inline bool Says(std::string_view words) {
  return std::string_view(LastError()).find(words) != std::string_view::npos;
}

// It does not follow the default stream, so work that strays there is not waited for.
const Stream& GpuStream();

template <class Options>
Options OnGpu(Options options = {}) {
  options.stream = GpuStream();
  return options;
}

// It ends where its allocation does, so that a sanitizer sees any access beyond it.
class GpuBuffer {
 public:
  // Starts `offset` bytes into the allocation, to spoil its alignment.
  explicit GpuBuffer(const Bytes& bytes, std::size_t offset = 0);
  GpuBuffer(const GpuBuffer&) = delete;
  GpuBuffer& operator=(const GpuBuffer&) = delete;
  ~GpuBuffer();

  template <class T = void>
  T* data() const {
    return reinterpret_cast<T*>(size_ == 0 ? nullptr : allocation_ + offset_);
  }
  void Write(const Bytes& bytes) const;
  // After the stream's work. Checks the bytes before the start too.
  Bytes Read() const;

  template <class T>
  T ReadAs() const {
    T value;
    std::memcpy(&value, Read().data(), sizeof value);
    return value;
  }

 private:
  std::uint8_t* allocation_ = nullptr;
  std::size_t offset_;
  std::size_t size_;
};

// What `work` queues on the stream.
class Graph {
 public:
  explicit Graph(const std::function<void()>& work);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  std::size_t NumNodes() const;
  void Launch() const;

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

Bytes RandomBytes(std::size_t size, std::uint64_t seed);

// Empty if the two hold equal values of `dtype`, and equal bits beyond them. NaNs count as equal.
std::string Difference(const DTypeInfo& dtype, Storage storage, const Bytes& expected,
                       const Bytes& actual);

}  // namespace dtypekit::test

#endif  // DTYPEKIT_TESTS_CUDA_SUPPORT_HPP_
