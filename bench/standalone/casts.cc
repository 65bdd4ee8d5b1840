// The example's generated kernels, beside a plan of the library for the same schema.
#include <fmt/format.h>

#include <rt/cast.hpp>

#include "dtypekit/cast.hpp"
#include "dtypekit/registry.hpp"
#include "standalone/race.hpp"

bool TimeCasts() {
  using rt::DType;
  dtypekit::Registry registry;
  bool agree = dtypekit::Registry::Load(SCHEMA, &registry) == rt::Status::kSuccess;
  fmt::print("{:<14}{:>10}{:>11}{:>9}{:>7}  (target 0.95)\n", "cast", "values", "generated",
             "library", "ratio");
  for (const std::size_t count : {1000, 1 << 16, 1 << 25}) {
    const std::vector<float> values = NormalValues(count, 1);
    std::vector<std::uint8_t> src(4 * count);
    std::vector<std::uint8_t> dst(4 * count);
    for (const DType narrow : {DType::kF16, DType::kFp8, DType::kFp12}) {
      for (const auto& pair : {std::pair(DType::kF32, narrow), std::pair(narrow, DType::kF32)}) {
        const DType from = pair.first;
        const DType to = pair.second;
        dtypekit::CastPlan plan;
        agree &=
            plan.Configure(ToLibrary(from), ToLibrary(to),
                           {.registry = &registry, .target = rt::CastTarget(from, to)}) ==
                rt::Status::kSuccess &&
            rt::Cast(values.data(), DType::kF32, src.data(), from, count) == rt::Status::kSuccess;
        const auto generated = [&] {
          agree &= rt::Cast(src.data(), from, dst.data(), to, count) == rt::Status::kSuccess;
        };
        generated();
        const std::vector<std::uint8_t> expected = dst;
        const std::vector<double> rates =
            Race(count, {generated, [&] {
                           agree &= plan.Run(src.data(), dst.data(), count) == rt::Status::kSuccess;
                         }});
        agree &= dst == expected;
        fmt::print("{:<14}{:>10}{:>11.1f}{:>9.1f}{:>7.2f}\n",
                   fmt::format("{} to {}", Name(from), Name(to)), count, rates[0], rates[1],
                   rates[0] / rates[1]);
      }
    }
  }
  return agree;
}
