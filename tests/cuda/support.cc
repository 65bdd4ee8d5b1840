#include "cuda/support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace dtypekit::test {
namespace {

constexpr std::uint8_t kMark = 0xC3;

cudaStream_t Native() { return GpuStream().cuda_stream(); }

void Copy(const void* src, void* dst, std::size_t size_bytes) {
  if (size_bytes != 0) Cuda(cudaMemcpyAsync(dst, src, size_bytes, cudaMemcpyDefault, Native()));
  Cuda(cudaStreamSynchronize(Native()));
}

}  // namespace

const Stream& GpuStream() {
  static const Stream stream = [] {
    Engine engine;
    Succeeds(Engine::Create(EngineKind::kGpu, 0, &engine));
    cudaStream_t native = nullptr;
    Cuda(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking));
    return Stream(engine, native);
  }();
  return stream;
}

GpuBuffer::GpuBuffer(const Bytes& bytes, std::size_t offset)
    : offset_(offset), size_(bytes.size()) {
  Cuda(cudaMalloc(&allocation_, offset_ + size_));
  if (offset_ != 0) Cuda(cudaMemsetAsync(allocation_, kMark, offset_, Native()));
  Write(bytes);
}

GpuBuffer::~GpuBuffer() {
  if (cudaStreamQuery(Native()) != cudaSuccess)
    CHECK(cudaStreamSynchronize(Native()) == cudaSuccess);
  CHECK(cudaFree(allocation_) == cudaSuccess);
}

void GpuBuffer::Write(const Bytes& bytes) const { Copy(bytes.data(), data(), size_); }

Bytes GpuBuffer::Read() const {
  Bytes bytes(offset_ + size_);
  Copy(allocation_, bytes.data(), bytes.size());
  CHECK(std::count(bytes.data(), bytes.data() + offset_, kMark) == offset_);
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(offset_));
  return bytes;
}

Graph::Graph(const std::function<void()>& work) {
  Cuda(cudaStreamBeginCapture(Native(), cudaStreamCaptureModeGlobal));
  work();
  Cuda(cudaStreamEndCapture(Native(), &graph_));
  Cuda(cudaGraphInstantiate(&executable_, graph_, 0));
}

Graph::~Graph() {
  CHECK(cudaGraphExecDestroy(executable_) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph_) == cudaSuccess);
}

std::size_t Graph::NumNodes() const {
  std::size_t count = 0;
  Cuda(cudaGraphGetNodes(graph_, nullptr, &count));
  return count;
}

void Graph::Launch() const { Cuda(cudaGraphLaunch(executable_, Native())); }

Bytes RandomBytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(size);
  std::ranges::generate(bytes, random);
  return bytes;
}

std::string Difference(const DTypeInfo& dtype, Storage storage, const Bytes& expected,
                       const Bytes& actual) {
  if (expected == actual) return "";
  if (expected.size() != actual.size()) return "the sizes differ";
  const int bits = PartBits(dtype, storage);
  const auto end = static_cast<std::int64_t>(8 * expected.size());
  for (std::int64_t bit = 0; bit < end; bit += bits) {
    const int width = static_cast<int>(std::min<std::int64_t>(bits, end - bit));
    const std::uint64_t wanted = GetBits(expected.data(), bit, width);
    const std::uint64_t got = GetBits(actual.data(), bit, width);
    if (!SameResult(dtype.layout.part, wanted, got))
      return fmt::format("{}: expected {:#x}, got {:#x}", bit / bits, wanted, got);
  }
  return "";
}

}  // namespace dtypekit::test
