// Scalar conversions against the bulk casts.
#include <doctest/doctest.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "dtypekit/cast.hpp"
#include "dtypekit/scalar.hpp"
#include "scalars/support.hpp"

namespace dtypekit::test {
namespace {

using detail::Parts;
using Converter = Parts (*)(Parts);
using Numbers = TypeList<bool, IntegerTypes, FloatTypes, ComplexTypes, QuantizedTypes>;

template <class From, class To, auto... kModes>
Parts ConvertBits(Parts parts) {
  return detail::ToParts(Convert<To, kModes...>(detail::FromParts<From>(parts)));
}

std::vector<Parts> Inputs(const Layout& layout, int all_up_to_bits, int count) {
  const std::vector<std::uint64_t> codes = Codes(layout.part, all_up_to_bits, count);
  std::vector<Parts> inputs;
  inputs.reserve(codes.size());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    inputs.push_back({codes[i], layout.IsComplex() ? codes[i / 2] : 0});
  }
  return inputs;
}

Status CastAll(const std::vector<Parts>& inputs, const DTypeInfo& from, const DTypeInfo& to,
               const ConvertOptions& modes, std::vector<Parts>& outputs) {
  const auto for_each_part = [](auto& elements, const Layout& layout, auto copy) {
    const std::size_t size = (layout.part.width_bits + 7) / 8;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      copy(elements[i].real, i * layout.num_parts * size, size);
      if (layout.IsComplex()) copy(elements[i].imag, (2 * i + 1) * size, size);
    }
  };
  std::vector<char> src(inputs.size() * sizeof(Parts));
  std::vector<char> dst(src.size());
  for_each_part(inputs, from.layout, [&](const auto& bits, std::size_t at, std::size_t size) {
    std::memcpy(&src[at], &bits, size);
  });
  CastOptions options;
  options.rounding = modes.rounding;
  options.overflow = modes.overflow;
  options.discard_imaginary = modes.discard_imaginary;
  options.seed = modes.seed;
  options.first_index = modes.index;
  options.src_storage = options.dst_storage = Storage::kPadded;
  const Status status = Cast(src.data(), from.dtype, dst.data(), to.dtype, inputs.size(), options);
  outputs.assign(inputs.size(), {});
  for_each_part(outputs, to.layout, [&](auto& bits, std::size_t at, std::size_t size) {
    std::memcpy(&bits, &dst[at], size);
  });
  return status;
}

// Scalars are equal if their bits are, or if both are NaN.
void CheckEqual(const DTypeInfo& from, const DTypeInfo& to, const std::vector<Parts>& inputs,
                const std::vector<Parts>& expected, const std::vector<Parts>& actual) {
  const auto scalar = [](const DTypeInfo& info, const Parts& parts) {
    return Scalar::FromBits(info, parts.real, parts.imag);
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (actual[i].real == expected[i].real && actual[i].imag == expected[i].imag) continue;
    if (scalar(to, actual[i]) == scalar(to, expected[i])) continue;
    FAIL_CHECK(scalar(from, inputs[i])
               << " (bits " << inputs[i].real << ") gave " << scalar(to, actual[i]) << ", not "
               << scalar(to, expected[i]));
    return;
  }
}

void CheckInEveryState(const DTypeInfo& from, const DTypeInfo& to, Converter convert,
                       const std::vector<Parts>& inputs, const std::vector<Parts>& expected) {
  for (const int mode : FloatingPointState::kModes) {
    std::vector<Parts> actual(inputs.size());
    {
      const FloatingPointState state(mode);
      for (std::size_t i = 0; i < inputs.size(); ++i) actual[i] = convert(inputs[i]);
    }
    CAPTURE(mode);
    CheckEqual(from, to, inputs, expected, actual);
  }
}

void CheckAgainstCast(const DTypeInfo& from, const DTypeInfo& to, Converter convert,
                      const std::vector<Parts>& inputs, const ConvertOptions& modes = {}) {
  std::vector<Parts> expected;
  const Status status = CastAll(inputs, from, to, modes, expected);
  REQUIRE(status == (convert != nullptr ? Status::kSuccess : Status::kUnsupportedCast));
  if (convert != nullptr) CheckInEveryState(from, to, convert, inputs, expected);
}

template <class From, class To>
constexpr Converter ConverterFor() {
  if constexpr (detail::kIsComplex<From> && !detail::kIsComplex<To> && !std::is_same_v<To, bool>) {
    return nullptr;
  } else {
    return ConvertBits<From, To>;
  }
}

template <class From, class... To>
int CheckRow(TypeList<To...> /*targets*/) {
  static constexpr Converter kConverters[] = {ConverterFor<From, typename To::type>()...};
  static constexpr const DTypeInfo* kTargets[] = {&To::kInfo...};
  const std::vector<Parts> inputs = Inputs(Traits<From>::kInfo.layout, 16, 50'000);
  for (std::size_t i = 0; i < sizeof...(To); ++i) {
    CheckAgainstCast(Traits<From>::kInfo, *kTargets[i], kConverters[i], inputs);
  }
  return sizeof...(To);
}

TEST_CASE("Convert equals Cast on every pair, in any floating-point state") {
  int num_pairs = 0;
  ForEachType<Numbers>([&](auto from) {
    num_pairs += CheckRow<typename decltype(from)::type>(detail::TagsOf<Numbers>{});
  });
  CHECK(num_pairs >= 42 * 42);
}

void CheckAgainstOracle(const DTypeInfo& from, const DTypeInfo& to, Converter convert) {
  const std::vector<Parts> inputs = Inputs(from.layout, 16, 50'000);
  std::vector<Parts> expected;
  std::size_t num_wrong = 0;
  for (const Parts& input : inputs) {
    const Format& format = to.layout.part;
    expected.push_back({reference::Convert(input.real, from.layout.part, format).bits, 0});
    if (!format.IsFloat()) continue;
    const long double rounded = RoundTo(format, ValueOf(from.layout.part, input.real));
    num_wrong += Same(ValueOf(format, expected.back().real), rounded) ? 0 : 1;
  }
  CAPTURE(from.dtype);
  CAPTURE(to.dtype);
  CHECK(num_wrong == 0);
  CheckInEveryState(from, to, convert, inputs, expected);
}

TEST_CASE("stochastic rounding without a seed has new noise in every call") {
  constexpr ConvertOptions kUnseeded{Rounding::kStochastic};
  int sum = 0;
  for (int i = 0; i < 1000; ++i) sum += *TryConvert<int>(0.25F, kUnseeded);
  CHECK((sum > 150 && sum < 350));
  static_assert(TryConvert<int>(0.25F, kUnseeded).status() == Status::kInvalidArgument);
}

TEST_CASE("a user's formats convert to and from the native ones") {
  ForEachType<OddFloats, int3, uint7>([](auto odd) {
    ForEachType<float, double, std::int32_t>([](auto native) {
      using A = typename decltype(odd)::type;
      using B = typename decltype(native)::type;
      CheckAgainstOracle(Traits<A>::kInfo, Traits<B>::kInfo, ConvertBits<A, B>);
      CheckAgainstOracle(Traits<B>::kInfo, Traits<A>::kInfo, ConvertBits<B, A>);
    });
  });
}

template <class From, class To, Rounding kRounding, Overflow kOverflow>
void CheckModes() {
  CheckAgainstCast(Traits<From>::kInfo, Traits<To>::kInfo,
                   ConvertBits<From, To, kRounding, kOverflow>,
                   Inputs(Traits<From>::kInfo.layout, 16, 10'000), {kRounding, kOverflow});
}

TEST_CASE("Convert takes modes as template arguments") {
  CheckModes<float, float8_e4m3fn, Rounding::kUp, Overflow::kNonfinite>();
  CheckModes<float16, float8_e5m2, Rounding::kNearestEven, Overflow::kSaturate>();
  CheckModes<float16, float16, Rounding::kDefault, Overflow::kSaturate>();
  CheckModes<double, int4, Rounding::kNearestAway, Overflow::kWrap>();
  CheckModes<std::complex<double>, bcomplex32, Rounding::kOdd, Overflow::kDefault>();
}

void CheckCastTo(const DTypeInfo& from, const DTypeInfo& to, const std::vector<Parts>& inputs,
                 const ConvertOptions& modes) {
  std::vector<Parts> expected;
  std::vector<Parts> actual;
  const Status expected_status = CastAll(inputs, from, to, modes, expected);
  Status status = Status::kSuccess;
  for (std::size_t i = 0; i < inputs.size() && status == Status::kSuccess; ++i) {
    ConvertOptions options = modes;
    options.index += i;
    const auto result = Scalar::FromBits(from, inputs[i].real, inputs[i].imag).CastTo(to, options);
    status = result.status();
    if (result) actual.push_back({result->bits(), result->imag_bits()});
  }
  INFO(doctest::String(from.name), " to ", doctest::String(to.name), ", rounding ", modes.rounding,
       ", overflow ", modes.overflow);
  REQUIRE(status == expected_status);
  if (status == Status::kSuccess) CheckEqual(from, to, inputs, expected, actual);
}

TEST_CASE("Scalar::CastTo equals Cast on every pair in every mode, refusals included") {
  for (const DTypeInfo& from : kBuiltinDTypes) {
    const std::vector<Parts> inputs = Inputs(from.layout, 6, 64);
    for (const DTypeInfo& to : kBuiltinDTypes) {
      CheckCastTo(from, to, inputs, {});
      for (const Rounding rounding : kAllRoundings) {
        for (const Overflow overflow : kAllOverflows) {
          CheckCastTo(from, to, inputs, {rounding, overflow, true, 7, 1001});
        }
      }
    }
  }
}

TEST_CASE("every float32 converts to the reference's bits" * doctest::test_suite("long")) {
  ForEachType<float16, bfloat16, float8_e4m3fn, float8_e5m2fnuz, float8_e8m0fnu>([](auto tag) {
    using T = typename decltype(tag)::type;
    std::uint64_t num_wrong = 0;
    for (std::uint64_t bits = 0; bits >> 32 == 0; ++bits) {
      const auto x = detail::FromParts<float>({bits, 0});
      num_wrong += Scalar(T(x)) == Scalar(detail::ConvertByReference<T>(x)) ? 0 : 1;
    }
    CHECK(num_wrong == 0);
  });
}

}  // namespace
}  // namespace dtypekit::test
