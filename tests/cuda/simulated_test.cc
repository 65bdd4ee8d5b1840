// What only the simulator can show: failing calls, a second GPU, and which kernels run.
#include "cuda/simulator/simulator.hpp"
// Only after that, which declares CUDA's functions.
#include "cuda/support.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/model.hpp"

namespace dtypekit::test {
namespace {

TEST_CASE("what has no CUDA kernels says so") {
  const GpuBuffer buffer{Bytes(4096)};
  auto options = OnGpu<QuantizeOptions>();
  for (const BlockFormat format : {BlockFormat::kQ4K, BlockFormat::kNvfp4Cublas}) {
    QuantizedTensor q = Blocked(format, {256});
    CHECK(Quantize(buffer.data(), DType::kFloat32, &q, options) == Status::kUnimplemented);
    CHECK(Dequantize(q, buffer.data(), DType::kFloat32, options) == Status::kUnimplemented);
    CHECK(Says("has not been built for CUDA"));
  }
  Registry registry;
  REQUIRE(Registry::Parse("extends: builtin\ndtypes: {own: {id: 1000, kind: int, bits: 12}}",
                          &registry) == Status::kSuccess);
  const GpuBuffer out{Bytes(4096)};
  CHECK(Cast(buffer.data(), DType::kFloat32, out.data(), DType{1000}, 8,
             OnGpu(CastOptions{.registry = &registry})) == Status::kUnimplemented);
  CHECK(Says("on the CPU alone"));
}

TEST_CASE("whichever CUDA call fails, the caller hears of it and nothing leaks") {
  const GpuBuffer src{Bytes(4096, 0x7F)};
  const GpuBuffer data{Bytes(1024)};
  const GpuBuffer scales{Bytes(64)};
  QuantizedTensor q = Blocked(BlockFormat::kNvfp4, {1000});
  q.data = data.data();
  q.scales = scales.data();
  QuantizeReport report;
  const auto options = OnGpu<QuantizeOptions>();
  const std::function<Status()> calls[] = {
      [&] {
        return Cast(src.data(), DType::kFloat32, src.data(), DType::kInt8, 1001,
                    OnGpu<CastOptions>());
      },
      [&] {
        return Cast(src.data(), DType::kUint8, data.data(), DType::kInt4, 1001,
                    OnGpu<CastOptions>({.overflow = Overflow::kError}));
      },
      [&] { return Quantize(src.data(), DType::kFloat32, &q, options, &report); },
      [&] { return Dequantize(q, src.data(), DType::kFloat32, options); },
      [&] { return GpuStream().Wait(); }};
  const std::size_t num_allocations = simulator::NumAllocations();
  for (const auto& call : calls) {
    const Status usual = call();
    int count = 1;
    for (;; ++count) {
      simulator::FailCall(count);
      const Status status = call();
      const bool has_failed = !simulator::WillFail();
      simulator::FailCall(0);
      if (!has_failed) break;
      // A failed query about the host's report changes nothing.
      INFO("call ", count, " of ", &call - calls);
      if (status == usual) {
        CHECK((&call == &calls[2] && count == 4));
      } else {
        CHECK(Says("CUDA cannot"));
      }
      Succeeds(GpuStream().Wait());
      CHECK(simulator::NumAllocations() == num_allocations);
    }
    CHECK(count > 4);
  }
}

TEST_CASE("work goes to the stream's GPU, and the thread keeps its own") {
  const GpuBuffer on_first(Bytes{1});
  Engine second;
  Succeeds(Engine::Create(EngineKind::kGpu, 1, &second));
  const CastOptions options{.stream = Stream(second)};
  CHECK(Cast(on_first.data(), DType::kInt8, on_first.data(), DType::kUint8, 1, options) ==
        Status::kInvalidArgument);
  CHECK(Says("the source is in the memory of GPU 0, but the stream is on GPU 1"));

  void* on_second = nullptr;
  Cuda(cudaSetDevice(1));
  Cuda(cudaMalloc(&on_second, 1));
  Cuda(cudaMemsetAsync(on_second, 0, 1, nullptr));
  Cuda(cudaStreamSynchronize(nullptr));
  Cuda(cudaSetDevice(0));
  Succeeds(Cast(on_second, DType::kInt8, on_second, DType::kUint8, 1, options));
  int current = -1;
  Cuda(cudaGetDevice(&current));
  CHECK(current == 0);
  Cuda(cudaSetDevice(1));
  CHECK(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  Cuda(cudaSetDevice(0));
  Succeeds(options.stream.Wait());
  Cuda(cudaFree(on_second));
}

TEST_CASE("a GPU without memory pools still has scratch memory") {
  Engine second;
  Succeeds(Engine::Create(EngineKind::kGpu, 1, &second));
  Cuda(cudaSetDevice(1));
  cudaStream_t stream = nullptr;
  Cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  void* buffer = nullptr;
  Cuda(cudaMallocManaged(&buffer, 1000 * sizeof(float)));
  std::fill_n(static_cast<float*>(buffer), 1000, 7.0f);
  const std::size_t num_allocations = simulator::NumAllocations();
  const auto narrow_in_place = [&] {
    return Cast(buffer, DType::kFloat32, buffer, DType::kInt8, 1000,
                {.stream = Stream(second, stream)});
  };
  Succeeds(narrow_in_place());
  Cuda(cudaStreamSynchronize(stream));
  CHECK(std::count(static_cast<char*>(buffer), static_cast<char*>(buffer) + 1000, 7) == 1000);
  CHECK(simulator::NumAllocations() == num_allocations);

  cudaGraph_t graph = nullptr;
  Cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(narrow_in_place() == Status::kInvalidArgument);
  CHECK(Says("this GPU has no memory pools"));
  Cuda(cudaStreamEndCapture(stream, &graph));
  Cuda(cudaGraphDestroy(graph));
  Cuda(cudaFree(buffer));
  Cuda(cudaStreamDestroy(stream));
  Cuda(cudaSetDevice(0));
}

TEST_CASE("dense casts in the default modes take vector kernels") {
  const GpuBuffer src{Bytes(4096)};
  const GpuBuffer dst{Bytes(4096)};
  const auto is_scalar = [&](DType from, DType to, const CastOptions& options) {
    const int before = NumLaunches(simulator::KernelKind::kScalar);
    Succeeds(Cast(src.data(), from, dst.data(), to, 256, OnGpu(options)));
    return NumLaunches(simulator::KernelKind::kScalar) != before;
  };
  for (const DTypeInfo& from : Castable()) {
    for (const DTypeInfo& to : Castable()) {
      const Format& a = from.layout.part;
      const Format& b = to.layout.part;
      // The exceptions of docs/cuda.md.
      const bool is_wide = a.width_bits > 8;
      const bool to_wide_integer = b.IsInt() && b.width_bits >= 32 && !b.is_signed &&
                                   (b.width_bits == 64 || a.width_bits < 64);
      const bool may_be_scalar = a.width_bits == 1 || b.width_bits == 1 ||
                                 (from.layout.IsComplex() && b.IsBool()) ||
                                 from.layout.num_parts < to.layout.num_parts ||
                                 (is_wide && (!b.has_zero || (a.IsFloat() && to_wide_integer)));
      INFO(std::string(from.name), " to ", std::string(to.name));
      CHECK(is_scalar(from.dtype, to.dtype, {.discard_imaginary = true}) == may_be_scalar);
    }
  }
  for (const Rounding rounding : kAllRoundings) {
    for (const DType to :
         {DType::kBfloat16, DType::kFloat8E4m3fn, DType::kFloat4E2m1fn, DType::kInt8})
      CHECK(!is_scalar(DType::kFloat32, to, {.rounding = rounding}));
  }
}

TEST_CASE("the usual work takes fused kernels") {
  const GpuBuffer wide{Bytes(4096)};
  const GpuBuffer data{Bytes(1024)};
  const GpuBuffer scales{Bytes(64)};
  int num_fused = NumLaunches(simulator::KernelKind::kFused);
  const auto is_fused = [&](Status status) {
    const int before = std::exchange(num_fused, NumLaunches(simulator::KernelKind::kFused));
    return status == Status::kSuccess && num_fused == before + 1;
  };
  const auto stochastic = OnGpu<CastOptions>({.rounding = Rounding::kStochastic, .seed = 1});
  CHECK(
      is_fused(Cast(wide.data(), DType::kFloat32, data.data(), DType::kBfloat16, 256, stochastic)));
  for (const DType to : {DType::kFloat8E5m2, DType::kFloat4E2m1fn}) {
    for (const DType from : {DType::kFloat32, DType::kBfloat16})
      CHECK(is_fused(Cast(wide.data(), from, data.data(), to, 256, stochastic)));
  }
  for (const DType from : {DType::kBfloat16, DType::kFloat16}) {
    for (const DType to : {DType::kFloat8E5m2, DType::kFloat6E2m3fn, DType::kFloat4E2m1fn})
      CHECK(is_fused(Cast(wide.data(), from, data.data(), to, 256, OnGpu<CastOptions>())));
    for (QuantizedTensor q :
         {Blocked(BlockFormat::kMxfp8, {1024}), Blocked(BlockFormat::kMxfp4, {1024}),
          Blocked(BlockFormat::kNvfp4, {1024}), Affine(DType::kFloat8E4m3fn, {1024}, {0})}) {
      q.data = data.data();
      q.scales = scales.data();
      CHECK(is_fused(Quantize(wide.data(), from, &q, OnGpu<QuantizeOptions>())));
      if (q.block[0] != 0)
        CHECK(is_fused(Dequantize(q, wide.data(), from, OnGpu<QuantizeOptions>())));
    }
  }
}

}  // namespace
}  // namespace dtypekit::test
