// Which bit layouts make sense.
#include "dtypekit/exact.hpp"
#include "schema/reader.hpp"

namespace dtypekit::schema {
namespace {

// Every float's values must fit the machine's double.
constexpr Format kDouble = IeeeFormat(11, 52);

Format ReadInteger(const Value& entry) {
  const auto bits = entry["bits"].Integer(1, 64);
  const bool is_signed = entry["signed"].Bool().value_or(true);
  const int fraction_bits = entry["fraction_bits"].Integer(0, 32).value_or(0);
  if (!bits) return {};
  if (*bits > 16 && *bits != 32 && *bits != 64) {
    entry["bits"].Error("an integer cannot have {} bits; use 1 to 16, 32 or 64", *bits);
    return {};
  }
  if (fraction_bits == 0) return IntFormat(*bits, is_signed);
  if (*bits == 1 || *bits == 64) {
    entry["bits"].Error("fixed point cannot have {} bits; use 2 to 16, or 32", *bits);
    return {};
  }
  return FixedFormat(*bits, is_signed, fraction_bits);
}

Format ReadCodebook(const Value& entry, std::shared_ptr<const Codebook>& codebook) {
  const auto bits = entry["bits"].Integer(1, 8);
  const std::vector<Value> items = entry["values"].Items();
  if (!bits || !entry["values"]) return {};
  if (items.size() > LowBits(*bits) + 1) {
    entry["values"].Error("{} bits have {} codes, but there are {} values; change one of them",
                          *bits, 1 << *bits, items.size());
    return {};
  }
  std::vector<std::uint32_t> values;
  for (const Value& item : items) {
    const std::optional<std::uint32_t> value = item.Float32Bits();
    if (!value) continue;
    const Exact exact = detail::DecodeFloat32(*value);
    if (exact.IsFinite() && exact.Binade() >= Codebook::kEndExponent) {
      item.Error("the value {} is too large; keep magnitudes below 2^{}", *item.Text(),
                 Codebook::kEndExponent);
    } else {
      values.push_back(*value);
    }
  }
  if (values.size() != items.size()) return {};
  codebook = std::make_shared<Codebook>(values.data(), static_cast<int>(values.size()));
  if (codebook->num_ranked < 2) {
    entry["values"].Error("a codebook needs two different numbers; list one for each code");
    return {};
  }
  return CodebookFormat(*bits, *codebook);
}

Format ReadOpaque(const Value& entry) {
  const auto bits = entry["bits"].Integer(1, 64);
  if (!bits) return {};
  if (*bits != 8 && *bits != 16) {
    entry["bits"].Error("an opaque dtype cannot have {} bits; use 8 or 16", *bits);
    return {};
  }
  return {Encoding::kOpaque, static_cast<std::uint8_t>(*bits)};
}

bool CheckWidth(const Value& entry, const Format& format) {
  const int width = format.width_bits;
  const int padding = format.PaddingBits();
  const std::string sum =
      Message("sign {} + exponent {} + mantissa {} is {} bits", format.is_signed ? 1 : 0,
              format.exponent_bits, format.mantissa_bits, width - padding);
  if (padding < 0 || (padding > 0 && width != 32)) {
    entry["bits"].Error("{}, but bits is {}; change one of them", sum, width);
  } else if ((width < 2 || width > 16) && width != 32 && format != kDouble) {
    entry.Error("{}, but a float has 2 to 16, or 32; change them{}", sum,
                width > 16 && width < 32 ? ", or pad it with 'bits: 32'" : "");
  } else {
    return true;
  }
  return false;
}

bool CheckValues(const Value& entry, const Format& format) {
  const bool is_ieee = format.nan == NanEncoding::kIeee;
  const std::uint64_t num_special =
      is_ieee ? LowBits(format.mantissa_bits) + 1
              : (format.nan == NanEncoding::kAllOnes ? 1U : 0U) + (format.has_infinity ? 1U : 0U);
  if (is_ieee && format.has_infinity && format.mantissa_bits == 0) {
    entry["nan"].Error(
        "'nan: ieee' needs a mantissa bit to tell NaN from infinity; add one, or use all_ones");
  } else if (format.nan == NanEncoding::kNegativeZero && !(format.is_signed && format.has_zero)) {
    entry["nan"].Error("'nan: negative_zero' needs a sign and a zero; use all_ones or none");
  } else if (num_special + (format.has_zero ? 1 : 0) > format.MagnitudeMask()) {
    entry.Error("no code is left for a positive finite value; add a bit, or drop NaN or infinity");
  } else if (!IsLossless(format, kDouble)) {
    entry["bias"].Error(
        "its values reach from 2^{} to 2^{}, which float64 cannot hold; change the bias or use "
        "fewer exponent bits",
        format.MinExponent() - format.mantissa_bits, format.MaxExponent());
  } else {
    return true;
  }
  return false;
}

Format ReadFloat(const Value& entry) {
  const auto exponent_bits = entry["exponent_bits"].Integer(0, kDouble.exponent_bits);
  const auto mantissa_bits = entry["mantissa_bits"].Integer(0, kDouble.mantissa_bits);
  const auto bias = entry["bias"].Integer(-4096, 4096);
  const auto nan = entry["nan"].Choice(kNanNames);
  const auto infinity = entry["infinity"].Bool();
  const auto is_signed = entry["signed"] ? entry["signed"].Bool() : true;
  const auto zero = entry["zero"] ? entry["zero"].Bool() : true;
  const auto bits = entry["bits"].Integer(2, 64);
  if (!exponent_bits || !mantissa_bits || !is_signed) return {};

  const int used_bits = (*is_signed ? 1 : 0) + *exponent_bits + *mantissa_bits;
  const Format format = {Encoding::kFloat,
                         static_cast<std::uint8_t>(bits.value_or(used_bits)),
                         *is_signed,
                         static_cast<std::uint8_t>(*exponent_bits),
                         static_cast<std::uint8_t>(*mantissa_bits),
                         static_cast<std::int16_t>(bias.value_or(0)),
                         static_cast<NanEncoding>(nan.value_or(0)),
                         infinity.value_or(false),
                         zero.value_or(true)};
  const bool is_complete = bias && nan && infinity && zero;
  return CheckWidth(entry, format) && is_complete && CheckValues(entry, format) ? format : Format{};
}

}  // namespace

void ReadFormat(const Value& entry, DTypeSpec& dtype) {
  const std::string& kind = dtype.kind;
  dtype.layout.part = kind == "bool"       ? Format{Encoding::kBool, 8}
                      : kind == "float"    ? ReadFloat(entry)
                      : kind == "opaque"   ? ReadOpaque(entry)
                      : kind == "codebook" ? ReadCodebook(entry, dtype.codebook)
                                           : ReadInteger(entry);
  if (dtype.layout.part.IsFixed()) dtype.kind = "fixed";
}

}  // namespace dtypekit::schema
