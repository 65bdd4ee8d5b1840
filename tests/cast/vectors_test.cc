// LoadAs and StoreAs equal the scalar reference, for each kind of lane and of vector. The tests of
// a standalone layer cover float lanes for every dtype of random schemas.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "cast/support.hpp"
#include "dtypekit/scalars.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cast/vectors_test.cc"
#include <hwy/foreach_target.h>

#include "dtypekit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::test::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace dk = dtypekit::HWY_NAMESPACE;

template <class Lane>
using ScalarOf = std::conditional_t<std::is_same_v<Lane, hwy::bfloat16_t>, bfloat16, Lane>;

using Step = void (*)(const std::uint8_t* src, std::uint8_t* dst, std::size_t index);

// Buffers end with the values, for the sanitizers to watch, and the bits before them must stay.
void Check(const DTypeInfo& from, const DTypeInfo& to, reference::Modes modes, std::size_t lanes,
           Step step) {
  const Format& target = to.layout.part;
  const Codes all = HardCodes(from.layout.part, target, 8);
  for (const std::size_t first : {0, 3}) {
    const Codes codes(all.begin(), all.begin() + first + ((all.size() - first) / lanes * lanes));
    const Bytes src = Store(codes, from, Storage::kPacked);
    const Bytes before = Store(Codes(codes.size(), 0x5A5A5A5A5A5A5A5A), to, Storage::kPacked);
    Bytes dst = before;
    REQUIRE(codes.size() > first);
    for (std::size_t i = codes.size(); i > first; i -= lanes)
      step(src.data(), dst.data(), i - lanes);
    for (std::size_t i = 0; i < codes.size(); ++i) {
      const auto code = [&](const Bytes& bytes) {
        return GetBits(bytes.data(), static_cast<std::int64_t>(i) * target.width_bits,
                       target.width_bits);
      };
      const std::uint64_t expected =
          i < first ? code(before)
                    : reference::Convert(codes[i], from.layout.part, target, modes).bits;
      if (SameResult(target, code(dst), expected)) continue;
      FAIL(fmt::format(
          "{} to {}, {}, {}, {} lanes on {}: input {:#x} at {}: expected {:#x}, got {:#x}",
          from.name, to.name, Name(modes.rounding), Name(modes.overflow), lanes,
          hwy::TargetName(HWY_TARGET), codes[i], i, expected, code(dst)));
    }
  }
}

template <class T, class D>
void Load(const std::uint8_t* src, std::uint8_t* dst, std::size_t i) {
  hn::StoreU(dk::LoadAs<T>(D(), src, i), D(), reinterpret_cast<hn::TFromD<D>*>(dst) + i);
}

template <class T, class D, Rounding kRounding, Overflow kOverflow>
void Save(const std::uint8_t* src, std::uint8_t* dst, std::size_t i) {
  dk::StoreAs<T, kRounding, kOverflow>(
      hn::LoadU(D(), reinterpret_cast<const hn::TFromD<D>*>(src) + i), D(), dst, i);
}

template <class T, Rounding kRounding, Overflow kOverflow, class D>
void CheckStore(D d) {
  Check(Traits<ScalarOf<hn::TFromD<D>>>::kInfo, Traits<T>::kInfo, {kRounding, kOverflow},
        hn::Lanes(d), Save<T, D, kRounding, kOverflow>);
}

template <class... Ts, class D>
void CheckBothWays(D d) {
  (Check(Traits<Ts>::kInfo, Traits<ScalarOf<hn::TFromD<D>>>::kInfo, {}, hn::Lanes(d), Load<Ts, D>),
   ...);
  (CheckStore<Ts, Rounding::kDefault, Overflow::kDefault>(d), ...);
}

void CheckAll() {
  using hn::ScalableTag;
  CheckBothWays<bool, int1, std::uint32_t, std::int64_t, double, tfloat32, float8_e5m2,
                float8_e4m3fnuz, float8_e8m0fnu, float6_e2m3fn, float4_e2m1fn>(
      ScalableTag<float>());
  CheckBothWays<float16, float8_e4m3fn, float6_e3m2fn, std::int32_t>(hn::CappedTag<float, 2>());
  CheckBothWays<float, float8_e4m3fn, uint4, std::uint64_t>(ScalableTag<double>());
  CheckBothWays<float8_e4m3fn, float>(ScalableTag<hwy::bfloat16_t>());
  CheckBothWays<int4, uint2, std::int16_t>(ScalableTag<std::int8_t>());
  CheckBothWays<int4, std::int8_t>(hn::CappedTag<std::uint8_t, 1>());
  CheckBothWays<int4, float16>(ScalableTag<std::int16_t>());
  CheckBothWays<int2, std::uint32_t, bfloat16>(ScalableTag<std::int32_t>());
  CheckBothWays<std::int8_t, float>(ScalableTag<std::uint64_t>());

  CheckStore<float8_e4m3fn, Rounding::kUp, Overflow::kNonfinite>(ScalableTag<float>());
  CheckStore<bfloat16, Rounding::kOdd, Overflow::kSaturate>(ScalableTag<float>());
  CheckStore<std::int8_t, Rounding::kNearestEven, Overflow::kSaturate>(ScalableTag<float>());
  CheckStore<uint4, Rounding::kNearestAway, Overflow::kWrap>(ScalableTag<float>());
  CheckStore<int4, Rounding::kDefault, Overflow::kWrap>(ScalableTag<std::int32_t>());
}

}  // namespace
}  // namespace dtypekit::test::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::test {

HWY_EXPORT(CheckAll);

TEST_CASE("vector loads and stores") {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    HWY_DYNAMIC_DISPATCH(CheckAll)();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace dtypekit::test
#endif
