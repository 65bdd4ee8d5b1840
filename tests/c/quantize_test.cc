// Each argument of quantizing reaches the library through the C interface.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "dtypekit/dtypekit.h"

TEST_CASE("quantizing") {
  const std::array<float, 4> values = {0.5, 1, -7, 3};
  const std::int64_t size = 4;
  std::array<std::uint8_t, 2> data{};
  std::uint8_t scale = 0;
  dtk_quantized mx;
  CHECK(dtk_quantized_init(nullptr, "mxfp5", 1, &size, &mx) == DTK_INVALID_ARGUMENT);
  REQUIRE(dtk_quantized_init(nullptr, "mxfp4", 1, &size, &mx) == DTK_SUCCESS);
  mx.data = data.data();
  mx.scales = &scale;
  dtk_quantize_options options = DTK_QUANTIZE_OPTIONS_INIT;
  options.scale_rule = DTK_SCALE_RULE_FLOOR;
  dtk_quantize_report report;
  REQUIRE(dtk_quantize(values.data(), DTK_DTYPE_FLOAT32, &mx, &options, &report) == DTK_SUCCESS);
  CHECK(data == std::array<std::uint8_t, 2>{0x21, 0x5F});
  CHECK(scale == 127);
  CHECK(report.num_clipped == 1);
  CHECK(report.rms_error == 0.5);

  std::array<std::uint8_t, 4> elements{};
  float step = 2;
  std::int32_t zero_point = 10;
  dtk_quantized affine{};
  affine.data = elements.data();
  affine.scales = &step;
  affine.zero_points = &zero_point;
  affine.dtype = DTK_DTYPE_UINT8;
  affine.scale_dtype = DTK_DTYPE_FLOAT32;
  affine.zero_point_dtype = DTK_DTYPE_INT32;
  affine.rank = 1;
  affine.sizes[0] = size;
  options.scale_rule = DTK_SCALE_RULE_GIVEN;
  options.rounding = DTK_ROUNDING_UP;
  REQUIRE(dtk_requantize(&mx, &affine, &options, nullptr) == DTK_SUCCESS);
  CHECK(elements == std::array<std::uint8_t, 4>{11, 11, 7, 12});

  float largest = 0;
  float tensor_scale = 0;
  dtk_quantized nv;
  REQUIRE(dtk_quantized_init(nullptr, "nvfp4", 1, &size, &nv) == DTK_SUCCESS);
  nv.data = data.data();
  nv.scales = &scale;
  REQUIRE(dtk_max_magnitude(values.data(), DTK_DTYPE_FLOAT32, 4, nullptr, &largest) == DTK_SUCCESS);
  REQUIRE(dtk_tensor_scale_for(largest, DTK_DTYPE_FLOAT32, &nv, nullptr, &tensor_scale) ==
          DTK_SUCCESS);
  REQUIRE(dtk_quantize(values.data(), DTK_DTYPE_FLOAT32, &nv, nullptr, nullptr) == DTK_SUCCESS);
  CHECK(tensor_scale == 7.0F / 2688);
  CHECK(nv.tensor_scale == tensor_scale);

  options.struct_size = 0;
  CHECK(dtk_dequantize(&mx, elements.data(), DTK_DTYPE_INT8, &options) == DTK_INVALID_ARGUMENT);
  CHECK(std::string(dtk_last_error()).find("DTK_QUANTIZE_OPTIONS_INIT") != std::string::npos);
}

TEST_CASE("counts above 2^32 reach the library whole" * doctest::test_suite("long")) {
  // Ones, and a last value of -2 that a count cut to 32 bits would miss.
  constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 4096;
  std::vector<std::uint8_t> values(kCount / 4, 0b01'01'01'01);
  values.back() = 0b10'01'01'01;
  std::vector<std::uint8_t> data(kCount / 2);
  REQUIRE(dtk_cast(values.data(), DTK_DTYPE_INT2, data.data(), DTK_DTYPE_INT4, kCount, nullptr) ==
          DTK_SUCCESS);
  CHECK((std::ranges::count(data, 0x11) == std::ssize(data) - 1 && data.back() == 0xE1));

  std::vector<std::uint8_t> scales(kCount / 32);
  dtk_quantized mx;
  REQUIRE(dtk_quantized_init(nullptr, "mxfp4", 1, &kCount, &mx) == DTK_SUCCESS);
  mx.data = data.data();
  mx.scales = scales.data();
  dtk_quantize_report report;
  REQUIRE(dtk_quantize(values.data(), DTK_DTYPE_INT2, &mx, nullptr, &report) == DTK_SUCCESS);
  CHECK((report.num_values == kCount && report.max_error == 0));
  CHECK((std::ranges::count(scales, 125) == std::ssize(scales) - 1 && scales.back() == 126));
  std::vector<std::uint8_t> back(values.size());
  REQUIRE(dtk_dequantize(&mx, back.data(), DTK_DTYPE_INT2, nullptr) == DTK_SUCCESS);
  CHECK((back == values));
}

TEST_CASE("a record is its C struct") {
  static_assert(sizeof(dtk_block_q4_k) == 144 && sizeof(dtk_block_ggml_mxfp4) == 17);
  dtk_block_q4_0 blocks[2] = {{0x3C00, {0x9F}}, {0xC000, {0x07}}};  // the scales 1 and -2
  const std::int64_t sizes[] = {2, DTK_BLOCK_Q4_0_VALUES};
  dtk_quantized q;
  CHECK(dtk_quantized_init(nullptr, "q4_k", 2, sizes, &q) == DTK_INVALID_ARGUMENT);
  CHECK(dtk_quantized_init(nullptr, "iq3_s", 2, sizes, &q) == DTK_UNIMPLEMENTED);
  REQUIRE(dtk_quantized_init(nullptr, "q4_0", 2, sizes, &q) == DTK_SUCCESS);
  q.data = blocks;
  dtk_dequantize_plan* plan = nullptr;
  REQUIRE(dtk_dequantize_plan_create(&q, DTK_DTYPE_FLOAT32, nullptr, &plan) == DTK_SUCCESS);
  float row[DTK_BLOCK_Q4_0_VALUES];
  REQUIRE(dtk_dequantize_plan_run(plan, 0, 1, row) == DTK_SUCCESS);
  CHECK(std::array{row[0], row[1], row[16]} == std::array<float, 3>{7, -8, 1});
  REQUIRE(dtk_dequantize_plan_run(plan, 1, 1, row) == DTK_SUCCESS);
  CHECK(std::array{row[0], row[16]} == std::array<float, 2>{2, 16});
  dtk_dequantize_plan_destroy(plan);
}

TEST_CASE("a format of named tensors, with importance") {
  const std::int64_t size = 4;
  dtk_quantized q;
  REQUIRE(dtk_quantized_init(nullptr, "mlx2", 1, &size, &q) == DTK_SUCCESS);
  q.block[0] = 4;
  q.scale_dtype = DTK_DTYPE_FLOAT32;
  dtk_quantized_part parts[DTK_MAX_QUANTIZED_PARTS];
  std::int32_t count = 0;
  REQUIRE(dtk_quantized_parts(&q, parts, &count) == DTK_SUCCESS);
  REQUIRE(count == 3);
  CHECK(std::string(parts[2].name) == "biases");
  CHECK(std::array<std::uint64_t, 2>{parts[0].size_bytes, parts[2].size_bytes} ==
        std::array<std::uint64_t, 2>{4, 4});
  std::uint32_t word = 0;
  float scale = 0;
  float bias = 0;
  void* extras[] = {&bias};
  q.data = &word;
  q.scales = &scale;
  q.extras = extras;
  const float values[] = {1, 7, 3, 5.5};
  const float importance[] = {1, 1, 1, 0};
  dtk_quantize_options options = DTK_QUANTIZE_OPTIONS_INIT;
  options.importance = importance;
  options.num_importances = 4;
  REQUIRE(dtk_quantize(values, DTK_DTYPE_FLOAT32, &q, &options, nullptr) == DTK_SUCCESS);
  CHECK(word == 0b10'01'11'00);
  CHECK(scale == doctest::Approx(2));
  CHECK(bias == doctest::Approx(1));
}
