#include "c/calls.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <utility>

namespace dtypekit::test {
namespace {

constexpr std::int64_t kCount = 600'000;
constexpr dtk_dtype kFloat32 = DTK_DTYPE_FLOAT32;

const std::vector<float>& Values() {
  static const std::vector<float> values = [] {
    std::vector<float> made(kCount);
    for (int i = 0; i < kCount; ++i)
      made[i] = std::ldexp(static_cast<float>((i % 23) - 11) / 7, (i / 64 % 90) - 60);
    return made;
  }();
  return values;
}

void AddCasts(const dtk_cast_options& options, std::vector<Call>& calls) {
  const float* const src = Values().data();
  void* const dst = Results().data();
  for (const dtk_dtype to : {DTK_DTYPE_FLOAT16, DTK_DTYPE_FLOAT6_E2M3FN, DTK_DTYPE_INT8}) {
    const std::string name = " to dtype " + std::to_string(to);
    calls.push_back({"a cast" + name, [=] {
                       dtk_cast_report report;
                       return dtk_cast_with_report(src, kFloat32, dst, to, kCount, &options,
                                                   &report);
                     }});
    calls.push_back({"a round trip" + name, [=] {
                       return dtk_round_through(src, dst, kFloat32, to, kCount, &options, nullptr);
                     }});
    calls.push_back({"a plan" + name, [=] {
                       dtk_cast_plan* plan = nullptr;
                       dtk_status status = dtk_cast_plan_create(kFloat32, to, &options, &plan);
                       if (status == DTK_SUCCESS)
                         status = dtk_cast_plan_run(plan, src, dst, kCount, nullptr);
                       dtk_cast_plan_destroy(plan);
                       return status;
                     }});
    for (const std::int64_t side : {2, 100}) {
      const std::array sizes = {kCount / side / side, side, side};
      dtk_tensor from;
      dtk_tensor into;
      REQUIRE(dtk_tensor_init(nullptr, src, kFloat32, 3, sizes.data(), 0, &from) == DTK_SUCCESS);
      REQUIRE(dtk_tensor_init(nullptr, dst, to, 3, sizes.data(), 0, &into) == DTK_SUCCESS);
      std::swap(from.strides[1], from.strides[2]);
      calls.push_back({"a transposed cast of side " + std::to_string(side) + name,
                       [=] { return dtk_cast_tensor(&from, &into, &options, nullptr); }});
    }
  }
}

// `format` is a block format, or null for int8 with a scale for each column.
void AddQuantizing(const char* format, std::int64_t row, const dtk_quantize_options& options,
                   std::vector<Call>& calls) {
  const std::array sizes = {kCount / row, row};
  dtk_quantized q;
  REQUIRE(dtk_quantized_init(nullptr, format != nullptr ? format : "mxfp8", 2, sizes.data(), &q) ==
          DTK_SUCCESS);
  if (format == nullptr) {
    q.dtype = DTK_DTYPE_INT8;
    q.scale_dtype = kFloat32;
    q.block[0] = 0;
    q.block[1] = 1;
  }
  q.data = Results().data();
  q.scales = Results().data() + kCount;
  dtk_quantized other = q;
  other.data = Results().data() + (2 * kCount);
  other.scales = Results().data() + (3 * kCount);

  const std::string name =
      (format != nullptr ? format : "int8") + (" in rows of " + std::to_string(row));
  const auto quantize = [=](dtk_quantized& dst, dtk_quantize_report* report) {
    return dtk_quantize(Values().data(), kFloat32, &dst, &options, report);
  };
  calls.push_back({"a report on " + name, [=]() mutable {
                     dtk_quantize_report report;
                     return quantize(q, &report);
                   }});
  calls.push_back({"dequantizing " + name, [=]() mutable {
                     const dtk_status status = quantize(q, nullptr);
                     return status != DTK_SUCCESS
                                ? status
                                : dtk_dequantize(&q, other.data, DTK_DTYPE_FLOAT16, &options);
                   }});
  calls.push_back({"requantizing " + name, [=]() mutable {
                     const dtk_status status = quantize(q, nullptr);
                     return status != DTK_SUCCESS ? status
                                                  : dtk_requantize(&q, &other, &options, nullptr);
                   }});
}

}  // namespace

std::vector<std::uint8_t>& Results() {
  static std::vector<std::uint8_t> results(4 * kCount);
  return results;
}

std::vector<Call> Calls(int num_threads, const char* target) {
  std::vector<Call> calls;
  for (const dtk_rounding rounding : {DTK_ROUNDING_DEFAULT, DTK_ROUNDING_STOCHASTIC}) {
    const auto set = [&](auto options) {
      options.rounding = rounding;
      options.seed = 1;
      options.num_threads = num_threads;
      options.target = target;
      return options;
    };
    AddCasts(set(dtk_cast_options DTK_CAST_OPTIONS_INIT), calls);
    for (const auto& [format, row] : {std::pair<const char*, int>{"mxfp4", 64},
                                      {"mxfp8", 48},
                                      {"nvfp4", 64},
                                      {nullptr, 3},
                                      {nullptr, 1000}})
      AddQuantizing(format, row, set(dtk_quantize_options DTK_QUANTIZE_OPTIONS_INIT), calls);
  }
  return calls;
}

}  // namespace dtypekit::test
