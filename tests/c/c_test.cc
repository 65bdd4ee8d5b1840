// Each argument reaches the library through the C interface, and each mistake is reported.
// tests/install compiles the header as C.
#include <dlpack/dlpack.h>
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "dtypekit/dtypekit.h"

namespace {

using namespace std::string_literals;
using Bytes = std::vector<std::uint8_t>;

constexpr dtk_dtype kF32 = DTK_DTYPE_FLOAT32;
constexpr dtk_dtype kInt8 = DTK_DTYPE_INT8;
constexpr dtk_dtype kFp4 = DTK_DTYPE_FLOAT4_E2M1FN;

constexpr std::string_view kSchema = R"(extends: builtin
dtypes:
  float7_e3m3: {id: 1000, kind: float, exponent_bits: 3, mantissa_bits: 3, bias: 3,
                nan: all_ones, infinity: false}
)";

bool Says(std::string_view text) {
  return std::string_view(dtk_last_error()).find(text) != text.npos;
}

Bytes CastFloats(const std::vector<float>& values, dtk_dtype to, const dtk_cast_options& options) {
  std::uint64_t size = 0;
  REQUIRE(dtk_size_bytes(options.registry, to, values.size(), options.dst_storage, &size) == 0);
  Bytes bytes(size);
  REQUIRE(dtk_cast(values.data(), kF32, bytes.data(), to, values.size(), &options) == DTK_SUCCESS);
  return bytes;
}

TEST_CASE("the version record and the lists of names") {
  CHECK(dtk_version()->schema_hash == std::string(DTK_SCHEMA_HASH));
  CHECK(dtk_version()->cpu_runtime == DTK_RUNTIME_THREAD_POOL);
  const std::string hash = dtk_version()->git_hash;
  CHECK((hash == "unknown" || hash.size() >= 40));
  CHECK(dtk_status_name(DTK_OUT_OF_RANGE) == "out_of_range"s);

  std::size_t count = 0;
  while (dtk_target_name(count) != nullptr) ++count;
  CHECK(dtk_target_name(count - 1) == "REFERENCE"s);
  CHECK(dtk_kernel_name(0) != nullptr);
  CHECK(dtk_kernel_name(SIZE_MAX) == nullptr);
}

TEST_CASE("dtypes by name, and their facts") {
  dtk_dtype dtype = 0;
  REQUIRE(dtk_dtype_from_name("fp8_e4m3", &dtype) == DTK_SUCCESS);
  dtk_dtype_info info;
  REQUIRE(dtk_dtype_get_info(nullptr, dtype, &info) == DTK_SUCCESS);
  CHECK(info.name == "float8_e4m3fn"s);
  CHECK(std::array{info.width_bits, info.exponent_bits, info.mantissa_bits, info.bias} ==
        std::array{8, 4, 3, 7});
  CHECK(std::array{info.lowest, info.max, info.min_normal, info.min_positive, info.epsilon} ==
        std::array{-448.0, 448.0, 0x1p-6, 0x1p-9, 0.125});
  CHECK((info.kind == DTK_KIND_FLOAT && info.nan_encoding == DTK_NAN_ALL_ONES));
  CHECK((info.is_signed && info.has_zero && !info.has_infinity));

  CHECK(dtk_dtype_from_name("bfloat61", &dtype) == DTK_UNKNOWN_DTYPE);
  CHECK((Says("bfloat61") && dtype == DTK_DTYPE_UNDEFINED));
  CHECK(dtk_dtype_get_info(nullptr, -1, &info) == DTK_UNKNOWN_DTYPE);

  std::size_t index = 0;
  for (dtk_dtype listed; (listed = dtk_registry_dtype(nullptr, index)) != 0; ++index) {
    REQUIRE(dtk_dtype_get_info(nullptr, listed, &info) == DTK_SUCCESS);
    for (int i = 0; i < info.num_aliases; ++i) {
      CHECK((dtk_dtype_from_name(info.aliases[i], &dtype) == DTK_SUCCESS && dtype == listed));
    }
  }
  CHECK(index >= 47);
}

TEST_CASE("foreign codes") {
  std::int32_t code = 0;
  const char* name = nullptr;
  REQUIRE(dtk_dtype_to_foreign(nullptr, "onnx", DTK_DTYPE_BFLOAT16, &code, &name) == DTK_SUCCESS);
  CHECK((code == 16 && name == "BFLOAT16"s));
  dtk_dtype dtype = 0;
  CHECK(dtk_dtype_from_foreign_code(nullptr, "dlpack", kDLFloat, 32, &dtype) == DTK_SUCCESS);
  CHECK(dtype == kF32);
  CHECK(dtk_dtype_from_foreign_name(nullptr, "safetensors", "I8", 0, &dtype) == DTK_SUCCESS);
  CHECK(dtype == kInt8);

  CHECK(dtk_dtype_from_foreign_code(nullptr, "onnx", 8, 0, &dtype) == DTK_UNKNOWN_DTYPE);
  CHECK(Says("STRING"));
  CHECK(dtk_dtype_from_foreign_code(nullptr, "dlpack", kDLFloat, 7, &dtype) == DTK_UNKNOWN_DTYPE);
  CHECK(dtk_dtype_to_foreign(nullptr, "onnx", DTK_DTYPE_BITS8, &code, &name) == DTK_UNKNOWN_DTYPE);
  CHECK(dtk_dtype_to_foreign(nullptr, "safetensors", kF32, &code, &name) == DTK_INVALID_ARGUMENT);
  CHECK(dtk_dtype_to_foreign(nullptr, "onyx", kF32, &code, &name) == DTK_INVALID_ARGUMENT);
  CHECK(dtk_registry_ecosystem(nullptr, 0) != nullptr);
  CHECK(dtk_registry_ecosystem(nullptr, SIZE_MAX) == nullptr);
}

TEST_CASE("every option takes effect") {
  dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
  CHECK(CastFloats({1.5F, 300}, kInt8, options) == Bytes{1, 127});
  options.rounding = DTK_ROUNDING_UP;
  options.overflow = DTK_OVERFLOW_WRAP;
  CHECK(CastFloats({1.5F, 300}, kInt8, options) == Bytes{2, 44});

  options = DTK_CAST_OPTIONS_INIT;
  CHECK(CastFloats({0.5F, 1}, kFp4, options) == Bytes{0x21});
  options.dst_storage = DTK_STORAGE_PADDED;
  const Bytes padded = CastFloats({0.5F, 1}, kFp4, options);
  CHECK(padded == Bytes{1, 2});
  options.src_storage = DTK_STORAGE_PADDED;
  std::array<float, 2> pair = {};
  CHECK(dtk_cast(padded.data(), kFp4, pair.data(), kF32, 2, &options) == DTK_SUCCESS);
  CHECK(pair == std::array{0.5F, 1.0F});

  float real = 0;
  CHECK(dtk_cast(pair.data(), DTK_DTYPE_COMPLEX64, &real, kF32, 1, &options) != DTK_SUCCESS);
  options.discard_imaginary = 256;
  CHECK(dtk_cast(pair.data(), DTK_DTYPE_COMPLEX64, &real, kF32, 1, &options) == DTK_SUCCESS);
  CHECK(real == 0.5F);

  options.rounding = DTK_ROUNDING_STOCHASTIC;
  options.seed = 0;
  const Bytes whole = CastFloats(std::vector(200, 0.5F), kInt8, options);
  options.first_index = 100;
  const Bytes half = CastFloats(std::vector(100, 0.5F), kInt8, options);
  CHECK(half == Bytes(whole.begin() + 100, whole.end()));
  options.seed = 1;
  CHECK(half != CastFloats(std::vector(100, 0.5F), kInt8, options));
}

TEST_CASE("a call without a seed draws one, and a plan takes one for each run") {
  const std::vector halves(200, 0.5F);
  dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
  options.rounding = DTK_ROUNDING_STOCHASTIC;
  CHECK(CastFloats(halves, kInt8, options) != CastFloats(halves, kInt8, options));

  dtk_cast_plan* plan = nullptr;
  REQUIRE(dtk_cast_plan_create(kF32, kInt8, &options, &plan) == DTK_SUCCESS);
  Bytes whole(200);
  Bytes windows(200);
  CHECK(dtk_cast_plan_run_with_seed(plan, halves.data(), whole.data(), 200, 9, nullptr) ==
        DTK_SUCCESS);
  for (const int begin : {0, 100}) {
    CHECK(dtk_cast_plan_run_window_with_seed(plan, halves.data(), windows.data(), begin,
                                             begin + 100, 9, nullptr) == DTK_SUCCESS);
  }
  dtk_cast_plan_destroy(plan);
  options.seed = 9;
  CHECK((whole == CastFloats(halves, kInt8, options) && windows == whole));
}

TEST_CASE("options can grow, and nonsense in them is refused") {
  struct {
    dtk_cast_options known = DTK_CAST_OPTIONS_INIT;
    std::uint64_t added = 0;
  } newer;
  newer.known.struct_size = sizeof newer;
  CHECK(CastFloats({3}, kInt8, newer.known) == Bytes{3});
  newer.added = 1;
  CHECK(dtk_cast_validate(kF32, kInt8, &newer.known) == DTK_UNIMPLEMENTED);

  dtk_cast_options options = {};
  CHECK(dtk_cast_validate(kF32, kInt8, &options) == DTK_INVALID_ARGUMENT);
  CHECK(Says("DTK_CAST_OPTIONS_INIT"));
  options = DTK_CAST_OPTIONS_INIT;
  options.rounding = static_cast<dtk_rounding>(99);
  CHECK(dtk_cast_validate(kF32, kInt8, &options) == DTK_INVALID_ARGUMENT);
}

TEST_CASE("reports, and rounding through a dtype") {
  const std::array values = {1.0F, 0.25F, 300.0F, 400.0F, NAN, NAN, NAN};
  std::array<float, 7> out = {};
  dtk_cast_report report;
  REQUIRE(dtk_cast_with_report(values.data(), kF32, out.data(), kInt8, 7, nullptr, &report) == 0);
  CHECK(std::array{report.num_zeroed, report.num_clipped, report.num_unrepresentable,
                   report.error_index} == std::array<std::uint64_t, 4>{1, 2, 3, DTK_NO_INDEX});
  REQUIRE(dtk_round_through(values.data(), out.data(), kF32, kInt8, 7, nullptr, nullptr) == 0);
  CHECK(out == std::array<float, 7>{1, 0, 127, 127, 0, 0, 0});

  dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
  options.overflow = DTK_OVERFLOW_ERROR;
  CHECK(dtk_cast_with_report(values.data(), kF32, out.data(), kInt8, 7, &options, &report) ==
        DTK_OUT_OF_RANGE);
  CHECK(report.error_index == 2);
}

TEST_CASE("a plan outlives the registry that it was made from") {
  dtk_registry* registry = nullptr;
  CHECK(dtk_registry_load("/absent.yaml", &registry) == DTK_IO_ERROR);
  CHECK(dtk_registry_parse("dtypes: 3", 9, &registry) == DTK_INVALID_SCHEMA);
  REQUIRE(dtk_registry_parse(kSchema.data(), kSchema.size(), &registry) == DTK_SUCCESS);
  dtk_dtype float7 = 0;
  REQUIRE(dtk_registry_find(registry, "float7_e3m3", &float7) == DTK_SUCCESS);
  CHECK(dtk_cast_validate(kF32, float7, nullptr) == DTK_UNKNOWN_DTYPE);

  dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
  options.registry = registry;
  options.target = "REFERENCE";
  dtk_cast_plan* plan = nullptr;
  REQUIRE(dtk_cast_plan_create(kF32, float7, &options, &plan) == DTK_SUCCESS);
  dtk_registry_destroy(registry);
  CHECK(dtk_cast_plan_target_name(plan) == "REFERENCE"s);
  CHECK(dtk_cast_plan_kernel_name(plan) != ""s);
  CHECK(dtk_cast_plan_window_alignment(plan) == 8);

  std::array<float, 9> values = {1};  // 1 is 0 011 000
  values[8] = -1;
  Bytes bytes(8);
  CHECK(dtk_cast_plan_run_window(plan, values.data(), bytes.data(), 8, 9, nullptr) == DTK_SUCCESS);
  CHECK(bytes == Bytes{0, 0, 0, 0, 0, 0, 0, 0x58});
  CHECK(dtk_cast_plan_run(plan, values.data(), bytes.data(), 9, nullptr) == DTK_SUCCESS);
  CHECK(bytes == Bytes{0x18, 0, 0, 0, 0, 0, 0, 0x58});
  dtk_cast_plan_destroy(plan);
}

TEST_CASE("tensors") {
  std::array values = {0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 4.0F};
  std::int64_t sizes[] = {2, 3};
  std::int64_t strides[] = {1, 2};
  const DLTensor transposed = {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, sizes, strides, 0};
  dtk_tensor src;
  dtk_tensor dst;
  Bytes bytes(4, 0xFF);
  REQUIRE(dtk_tensor_from_dlpack(&transposed, DTK_STORAGE_PACKED, &src) == DTK_SUCCESS);
  REQUIRE(dtk_tensor_init(nullptr, bytes.data(), kFp4, 2, sizes, DTK_ROW_START_WHOLE_BYTE, &dst) ==
          0);
  CHECK(dtk_cast_tensor(&src, &dst, nullptr, nullptr) == DTK_SUCCESS);
  CHECK(bytes == Bytes{0x31, 0x05, 0x42, 0x06});

  src.rank = DTK_MAX_RANK + 1;
  CHECK(dtk_cast_tensor(&src, &dst, nullptr, nullptr) == DTK_INVALID_ARGUMENT);
  src.unit = 256;
  CHECK((dtk_cast_tensor(&src, &dst, nullptr, nullptr) == DTK_INVALID_ARGUMENT && Says("unit")));
}

TEST_CASE("a stream runs on the caller's pool") {
  dtk_engine* engine = nullptr;
  const std::size_t num_gpus = dtk_engine_count(DTK_ENGINE_KIND_GPU);
  CHECK(dtk_engine_create(DTK_ENGINE_KIND_GPU, num_gpus, &engine) ==
        (num_gpus == 0 ? DTK_UNIMPLEMENTED : DTK_INVALID_ARGUMENT));
  CHECK(dtk_engine_create(DTK_ENGINE_KIND_CPU, 1, &engine) == DTK_INVALID_ARGUMENT);
  REQUIRE(dtk_engine_create(DTK_ENGINE_KIND_ANY, 0, &engine) == DTK_SUCCESS);
  dtk_engine_kind kind = DTK_ENGINE_KIND_ANY;
  CHECK((dtk_engine_get_kind(engine, &kind) == DTK_SUCCESS && kind == DTK_ENGINE_KIND_CPU));

  std::uint64_t num_tasks = 0;
  const auto backwards = [](void* context, std::uint64_t count, dtk_task task, void* argument) {
    *static_cast<std::uint64_t*>(context) += count;
    while (count > 0) task(argument, --count);
  };
  const dtk_thread_pool pool = {backwards, &num_tasks};
  dtk_stream* stream = nullptr;
  REQUIRE(dtk_stream_create(engine, &pool, &stream) == DTK_SUCCESS);
  const dtk_engine* owner = nullptr;
  CHECK((dtk_stream_get_engine(stream, &owner) == DTK_SUCCESS && owner == engine));

  dtk_cast_options options = DTK_CAST_OPTIONS_INIT;
  options.stream = stream;
  CHECK(CastFloats(std::vector(1 << 22, 7.0F), kInt8, options) == Bytes(1 << 22, 7));
  CHECK(dtk_stream_wait(stream) == DTK_SUCCESS);
  CHECK(num_tasks > 1);
  dtk_stream_destroy(stream);
  dtk_engine_destroy(engine);
}

TEST_CASE("NULL is a status and never a crash") {
  float value = 0;
  dtk_dtype dtype = 0;
  dtk_registry* registry = nullptr;
  dtk_stream* stream = nullptr;
  dtk_tensor tensor = {};
  const dtk_status statuses[] = {
      dtk_cast(nullptr, kF32, &value, kInt8, 1, nullptr),
      dtk_cast(&value, kF32, nullptr, kInt8, 1, nullptr),
      dtk_cast_plan_create(kF32, kInt8, nullptr, nullptr),
      dtk_cast_plan_run(nullptr, &value, &value, 1, nullptr),
      dtk_cast_plan_run_window(nullptr, &value, &value, 0, 1, nullptr),
      dtk_cast_tensor(&tensor, nullptr, nullptr, nullptr),
      dtk_dtype_from_name(nullptr, &dtype),
      dtk_dtype_from_name("int8", nullptr),
      dtk_dtype_from_foreign_code(nullptr, nullptr, 1, 0, &dtype),
      dtk_dtype_from_foreign_name(nullptr, "onnx", nullptr, 0, &dtype),
      dtk_dtype_get_info(nullptr, kF32, nullptr),
      dtk_engine_create(DTK_ENGINE_KIND_CPU, 0, nullptr),
      dtk_registry_load(nullptr, &registry),
      dtk_registry_parse(nullptr, 1, &registry),
      dtk_size_bytes(nullptr, kF32, 1, DTK_STORAGE_PACKED, nullptr),
      dtk_stream_create(nullptr, nullptr, &stream),
      dtk_stream_wait(nullptr),
      dtk_tensor_from_dlpack(nullptr, DTK_STORAGE_PACKED, &tensor),
      dtk_tensor_init(nullptr, &value, kF32, 1, nullptr, DTK_ROW_START_ANY_BIT, &tensor)};
  for (const dtk_status& status : statuses) {
    CAPTURE(&status - statuses);
    CHECK(status == DTK_INVALID_ARGUMENT);
  }
  dtk_cast_plan_destroy(nullptr);
  dtk_registry_destroy(nullptr);
}

TEST_CASE("each thread has its own message") {
  dtk_dtype dtype = 0;
  CHECK(dtk_dtype_from_name("mine", &dtype) == DTK_UNKNOWN_DTYPE);
  std::thread([&] { dtk_dtype_from_name("theirs", &dtype); }).join();
  CHECK(Says("mine"));
}

}  // namespace
