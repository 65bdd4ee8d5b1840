#include "arrays/codes.hpp"

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "common/exception.hpp"
#include "dtypekit/dtype.hpp"
#include "dtypekit/scalars/decimal.hpp"

namespace dtypekit::arrays {
namespace {

constexpr int kMaxListedBits = 16;

const Format& FormatWithValues(const DTypeInfo& dtype) {
  if (dtype.layout.part.IsOpaque()) throw Error("{} is opaque: its bits have no value", dtype.name);
  return dtype.layout.part;
}

long double ValueOf(const Format& format, std::uint64_t bits) {
  const Exact value = Decode(format, bits);
  if (value.IsNan()) return NAN;
  const long double magnitude =
      value.IsInfinity() ? HUGE_VALL
                         : std::ldexp(static_cast<long double>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

Code Describe(const Format& format, std::uint64_t bits) {
  std::string picture = fmt::format("{:0{}b}", bits, format.width_bits);
  if (format.IsFloat()) {
    // From the low end, so that the spaces already there do not move the next.
    std::size_t end = picture.size();
    for (const int field : {format.PaddingBits(), +format.mantissa_bits, +format.exponent_bits}) {
      end -= field;
      if (field > 0 && end > 0) picture.insert(end, 1, ' ');
    }
  }
  const long double value = ValueOf(format, bits);
  const bool fits_double = !std::isfinite(value) || static_cast<double>(value) == value;
  const bool is_long_integer = !format.IsFloat() && (!fits_double || std::abs(value) >= 1e15);
  return {
      bits, picture, value,
      is_long_integer ? fmt::format("{:.0f}", value) : fmt::to_string(static_cast<double>(value))};
}

// Every code of a narrow format. In a wide one, neighbours have adjacent codes or lie around zero.
std::vector<std::uint64_t> CodesNear(const Format& format, std::uint64_t bits) {
  if (format.width_bits <= kMaxListedBits) {
    std::vector<std::uint64_t> codes(std::size_t{1} << (format.IsBool() ? 1 : format.width_bits));
    std::iota(codes.begin(), codes.end(), 0);
    return codes;
  }
  const std::uint64_t mask = LowBits(format.width_bits);
  const std::uint64_t step = std::uint64_t{1} << (format.IsFloat() ? format.PaddingBits() : 0);
  return {(bits - step) & mask, (bits + step) & mask, step, step | (mask - (mask >> 1))};
}

Exact Read(const std::string& text, const Format& format) {
  const char* const first = text.data() + (text.starts_with('+') ? 1 : 0);
  const char* const last = text.data() + text.size();
  Exact value;
  const auto is_whole = [&](std::from_chars_result result) {
    return result.ec == std::errc() && result.ptr == last;
  };
  if (is_whole(detail::ReadInteger(first, last, value))) return value;
  const Format& precision = format.IsFloat() ? format : InfoOf(DType::kFloat64)->layout.part;
  if (is_whole(detail::ReadFloat(first, last, precision, value))) return value;
  throw Error("'{}' is not a decimal number, inf or nan", text);
}

}  // namespace

std::vector<Code> AllCodes(const DTypeInfo& dtype) {
  const Format& format = FormatWithValues(dtype);
  if (format.width_bits > kMaxListedBits) {
    throw Error("{} has 2^{} codes, and --codes lists at most 2^{}; give a number to see its code",
                dtype.name, format.width_bits, kMaxListedBits);
  }
  std::vector<Code> codes;
  for (const std::uint64_t bits : CodesNear(format, 0)) codes.push_back(Describe(format, bits));
  return codes;
}

Fate FateOf(const std::string& text, const DTypeInfo& dtype, reference::Modes modes) {
  const Format& format = FormatWithValues(dtype);
  if (modes.rounding == Rounding::kStochastic)
    throw Error("stochastic rounding has no one result; try --rounding up and --rounding down");
  if (modes.overflow == Overflow::kError || !reference::IsValid(modes.overflow, format))
    throw Error("--overflow {} gives no value of {}", Name(modes.overflow), dtype.name);
  modes = {reference::Resolve(modes.rounding, format), reference::Resolve(modes.overflow, format)};
  const reference::Result result = reference::Encode(Read(text, format), format, modes);
  Fate fate{.text = text,
            .number = std::strtold(text.c_str(), nullptr),
            .modes = modes,
            .event = result.event,
            .result = Describe(format, result.bits),
            .below = {},
            .above = {}};
  std::optional<std::uint64_t> below;
  std::optional<std::uint64_t> above;
  for (const std::uint64_t bits : CodesNear(format, result.bits)) {
    const long double value = ValueOf(format, bits);
    if (!std::isfinite(value)) continue;
    if (value < fate.result.value && (!below || value > ValueOf(format, *below))) below = bits;
    if (value > fate.result.value && (!above || value < ValueOf(format, *above))) above = bits;
  }
  if (below) fate.below = Describe(format, *below);
  if (above) fate.above = Describe(format, *above);
  return fate;
}

const char* EventName(reference::Event event) {
  switch (event) {
    case reference::Event::kZeroed: return "zeroed";
    case reference::Event::kClipped: return "clipped";
    case reference::Event::kUnrepresentable: return "unrepresentable";
    case reference::Event::kNone: break;
  }
  return "";
}

}  // namespace dtypekit::arrays
