// Engines, streams, graphs, and memory on the wrong side.
#include "cuda/support.hpp"
#include "dtypekit/dtypekit.h"
#include "quantize/model.hpp"

namespace dtypekit::test {
namespace {

constexpr DType kUint8 = DType::kUint8;
constexpr DType kInt8 = DType::kInt8;

TEST_CASE("GPUs follow the CPU") {
  int count = 0;
  Cuda(cudaGetDeviceCount(&count));
  CHECK(Engine::Count(EngineKind::kGpu) == count);
  CHECK(Engine::Count(EngineKind::kAny) == count + 1);
  Engine engine;
  Succeeds(Engine::Create(EngineKind::kAny, count, &engine));
  CHECK((engine.kind() == EngineKind::kGpu && engine.index() == count - 1));
  CHECK(Engine::Create(EngineKind::kGpu, count, &engine) == Status::kInvalidArgument);
  CHECK(dtk_version()->gpu_runtime == DTK_RUNTIME_CUDA);
}

TEST_CASE("memory on the wrong side is refused by name") {
  Bytes host(64);
  Bytes other(64);
  const GpuBuffer gpu(host);
  const auto options = OnGpu<CastOptions>();
  const auto refuses = [](Status status, std::string_view words) {
    CHECK_MESSAGE((status == Status::kInvalidArgument && Says(words)),
                  doctest::String(LastError()));
  };
  // Twice, since a short cast that has run before takes another way.
  for (int i = 0; i < 2; ++i) {
    Succeeds(Cast(host.data(), kUint8, other.data(), kInt8, 64));
    refuses(Cast(gpu.data(), kUint8, host.data(), kInt8, 64),
            "cannot cast uint8 to int8: the source is in the memory of GPU 0, but the call runs on "
            "the CPU");
    refuses(Cast(host.data(), kUint8, other.data(), kInt8, 64, options),
            "the source is in host memory, but the stream is on GPU 0");
  }
  refuses(Cast(gpu.data(), kUint8, host.data(), kInt8, 64, options), "the destination is in host");
  refuses(Cast(host.data(), kUint8, other.data(), kInt8, 64, {}, gpu.data<CastReport>()),
          "the report is in");
  const TensorView on_host{.data = host.data(), .dtype = kInt8};
  const TensorView on_gpu{.data = gpu.data(), .dtype = kInt8};
  refuses(Cast(on_host, on_gpu), "the destination is in the memory of GPU 0");
  refuses(Cast(on_host, on_gpu, options), "the source is in host memory");

  Owned q(Blocked(BlockFormat::kNvfp4, {16}));
  float result = 0;
  refuses(Quantize(gpu.data(), DType::kFloat32, &q.View()), "src is in the memory of GPU 0");
  refuses(Quantize(gpu.data(), DType::kFloat32, &q.View(), OnGpu<QuantizeOptions>()),
          "data is in host memory");
  refuses(Dequantize(q.View(), gpu.data(), DType::kFloat32), "dst is in the memory of GPU 0");
  refuses(MaxMagnitude(gpu.data(), DType::kFloat32, 16, &result), "src is in the memory");
  q.tensor.gpu_tensor_scale = &result;
  refuses(Dequantize(q.View(), host.data(), DType::kFloat32),
          "gpu_tensor_scale needs a GPU's stream");
}

TEST_CASE("both sides reach pinned and managed memory") {
  std::uint8_t* pinned = nullptr;
  std::uint8_t* managed = nullptr;
  Cuda(cudaMallocHost(&pinned, 1));
  Cuda(cudaMallocManaged(&managed, 1));
  *pinned = 200;
  Succeeds(Cast(pinned, kUint8, managed, kInt8, 1, OnGpu<CastOptions>()));
  Succeeds(GpuStream().Wait());
  Succeeds(Cast(managed, kInt8, pinned, DType::kUint4, 1));
  CHECK((*managed == 127 && *pinned == 15));
  Cuda(cudaFreeHost(pinned));
  Cuda(cudaFree(managed));
}

TEST_CASE("a graph casts what its buffers hold when it runs") {
  const GpuBuffer values{Bytes(8)};
  const GpuBuffer narrow{Bytes(4)};
  const GpuBuffer report{Bytes(sizeof(CastReport), 0x77)};
  const Graph graph([&] {
    CHECK(Cast(values.data(), DType::kUint16, values.data(), kUint8, 4, OnGpu<CastOptions>()) ==
          Status::kSuccess);
    CHECK(Cast(values.data(), kUint8, narrow.data(), kInt8, 4,
               OnGpu<CastOptions>({.overflow = Overflow::kError}),
               report.data<CastReport>()) == Status::kSuccess);
  });
  values.Write({1, 0, 2, 0, 0, 1, 0, 1});
  graph.Launch();
  CHECK(report.ReadAs<CastReport>().error_index == 2);
  values.Write({1, 0, 2, 0, 3, 0, 4, 0});
  graph.Launch();
  CHECK(report.ReadAs<CastReport>().error_index == CastReport::kNoIndex);
  CHECK(narrow.Read() == Bytes{1, 2, 3, 4});
}

TEST_CASE("a graph may allocate its own buffers") {
  const GpuBuffer values(Bytes{1, 200});
  const Graph graph([&] {
    const auto options = OnGpu<CastOptions>();
    void* own = nullptr;
    CHECK(cudaMallocAsync(&own, 2, GpuStream().cuda_stream()) == cudaSuccess);
    CHECK(Cast(values.data(), kUint8, own, kInt8, 2, options) == Status::kSuccess);
    CHECK(Cast(own, kInt8, values.data(), kUint8, 2, options) == Status::kSuccess);
    CHECK(cudaFreeAsync(own, GpuStream().cuda_stream()) == cudaSuccess);
  });
  graph.Launch();
  CHECK(values.Read() == Bytes{1, 127});
}

TEST_CASE("a call that would wait refuses a capture, and leaves it sound") {
  const GpuBuffer src{Bytes(64)};
  const GpuBuffer data{Bytes(16)};
  const GpuBuffer scales{Bytes(4)};
  const auto with_buffers = [&](QuantizedTensor tensor) {
    tensor.data = data.data();
    tensor.scales = scales.data();
    return tensor;
  };
  QuantizedTensor nvfp4 = with_buffers(Blocked(BlockFormat::kNvfp4, {16}));
  QuantizedTensor affine = with_buffers(Affine(kInt8, {16}, {0}));
  const auto refuses = [](Status status, std::string_view advice) {
    CHECK_MESSAGE((status == Status::kInvalidArgument && Says("being captured") && Says(advice)),
                  doctest::String(LastError()));
  };
  const Graph graph([&] {
    const auto options = OnGpu<QuantizeOptions>();
    QuantizeReport report;
    float magnitude = 0;
    refuses(Cast(src.data(), kUint8, data.data(), kInt8, 4,
                 OnGpu<CastOptions>({.overflow = Overflow::kError})),
            "error");
    refuses(Quantize(src.data(), DType::kFloat32, &nvfp4, options), "gpu_tensor_scale");
    refuses(Quantize(src.data(), DType::kFloat32, &affine, options, &report), "report");
    refuses(Quantize(src.data(), DType::kFloat32, &affine,
                     OnGpu<QuantizeOptions>({.scale_rule = ScaleRule::kGiven})),
            "saturate");
    refuses(MaxMagnitude(src.data(), DType::kFloat32, 16, &magnitude, options), "result");
    refuses(Cast(src.data(), DType::kFloat32, data.data(), kInt8, 4,
                 OnGpu<CastOptions>({.rounding = Rounding::kStochastic})),
            "give a seed");
    refuses(Quantize(src.data(), DType::kFloat32, &affine,
                     OnGpu<QuantizeOptions>({.rounding = Rounding::kStochastic})),
            "give a seed");
    refuses(GpuStream().Wait(), "end the capture");
  });
  CHECK(graph.NumNodes() == 0);
}

TEST_CASE("stochastic rounding without a seed has new noise in every call") {
  const GpuBuffer src(Store(Floats(256, 0.5F), DType::kFloat32));
  const auto noise = [&] {
    const GpuBuffer dst{Bytes(256)};
    Succeeds(Cast(src.data(), DType::kFloat32, dst.data(), kInt8, 256,
                  OnGpu<CastOptions>({.rounding = Rounding::kStochastic})));
    return dst.Read();
  };
  CHECK(noise() != noise());
}

TEST_CASE("C casts and quantizes on a stream") {
  dtk_engine* gpu = nullptr;
  dtk_engine* cpu = nullptr;
  dtk_stream* stream = nullptr;
  REQUIRE(dtk_engine_create(DTK_ENGINE_KIND_GPU, 0, &gpu) == DTK_SUCCESS);
  REQUIRE(dtk_engine_create(DTK_ENGINE_KIND_CPU, 0, &cpu) == DTK_SUCCESS);
  dtk_engine_kind kind = DTK_ENGINE_KIND_ANY;
  CHECK((dtk_engine_get_kind(gpu, &kind) == DTK_SUCCESS && kind == DTK_ENGINE_KIND_GPU));
  const dtk_thread_pool pool{};
  CHECK(dtk_stream_create(gpu, &pool, &stream) == DTK_INVALID_ARGUMENT);
  CHECK(dtk_stream_create_cuda(cpu, GpuStream().cuda_stream(), &stream) == DTK_INVALID_ARGUMENT);

  for (const bool is_default : {false, true}) {
    REQUIRE((is_default
                 ? dtk_stream_create(gpu, nullptr, &stream)
                 : dtk_stream_create_cuda(gpu, GpuStream().cuda_stream(), &stream)) == DTK_SUCCESS);
    const GpuBuffer src(Store({0.5F, 1, -2688, 448}, DType::kFloat32));
    const GpuBuffer dst{Bytes(2)};
    const GpuBuffer report{Bytes(sizeof(dtk_cast_report))};
    dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
    options.stream = stream;
    CHECK(dtk_cast_with_report(src.data(), DTK_DTYPE_FLOAT32, dst.data(), DTK_DTYPE_FLOAT4_E2M1FN,
                               4, &options, report.data<dtk_cast_report>()) == DTK_SUCCESS);
    CHECK(dtk_stream_wait(stream) == DTK_SUCCESS);
    CHECK(dst.Read() == Bytes{0x21, 0x7F});
    CHECK(report.ReadAs<dtk_cast_report>().num_clipped == 2);

    const std::int64_t size = 4;
    const GpuBuffer scale{Bytes(1)};
    const GpuBuffer tensor_scale{Bytes(sizeof(float))};
    dtk_quantized q;
    REQUIRE(dtk_quantized_init(nullptr, "nvfp4", 1, &size, &q) == DTK_SUCCESS);
    q.data = dst.data();
    q.scales = scale.data();
    q.gpu_tensor_scale = tensor_scale.data<float>();
    dtk_quantize_options quantizing = DTK_QUANTIZE_OPTIONS_INIT;
    quantizing.stream = stream;
    CHECK(dtk_quantize(src.data(), DTK_DTYPE_FLOAT32, &q, &quantizing, nullptr) == DTK_SUCCESS);
    CHECK(dtk_dequantize(&q, src.data(), DTK_DTYPE_FLOAT32, &quantizing) == DTK_SUCCESS);
    CHECK(dtk_stream_wait(stream) == DTK_SUCCESS);
    CHECK(tensor_scale.ReadAs<float>() == 1);
    CHECK(Load(src.Read(), DType::kFloat32, 4) == Floats{0, 0, -2688, 448});
    dtk_stream_destroy(stream);
  }
  dtk_engine_destroy(gpu);
  dtk_engine_destroy(cpu);
}

}  // namespace
}  // namespace dtypekit::test
