// What is known about a block format, and which dtypes can serve in one.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_BLOCK_FORMAT_INFO_HPP_
#define DTYPEKIT_BLOCK_FORMAT_INFO_HPP_

#include <cstdint>

#include "dtypekit/block_layout.hpp"
#include "dtypekit/dtype_info.hpp"

namespace dtypekit {

enum class BlockFormat : std::int32_t;  // enums.hpp
enum class ScaleRule : std::int32_t;    // enums.hpp

// What another system calls a block format.
struct ForeignFormat {
  const char* ecosystem;
  const char* entry;
};

// A *plain* format is elements of a dtype and an array of scales. Any other has a `layout`, and
// then no element or scale dtype.
struct BlockFormatInfo {
  BlockFormat format;
  const char* name;
  DType element;
  DType scale;
  std::int32_t block_size;
  std::int32_t fraction_bits;  // an element counts in units of 2^-fraction_bits
  bool has_tensor_scale;
  ScaleTiles scale_tiles = {};
  const BlockLayout* layout = nullptr;
  ScaleRule encoder = {};  // the default rule of a format with a layout
  List<ForeignFormat> foreign = {};
  const char* doc = "";
};

// The limits below keep every step of a recipe within float32's range.
inline constexpr int kMaxFractionBits = 16;
inline constexpr int kMaxElementExponent = 32;

// Each says why a dtype cannot serve, or gives null.
constexpr const char* ElementProblem(const Layout& layout) {
  const Format& format = layout.part;
  if (format.width_bits > 8 && format.width_bits % 8 != 0) {
    return "above 8 bits, its width must be whole bytes";
  }
  if (format.IsInt() && format.width_bits >= 2 && format.width_bits <= 32) return nullptr;
  if (!format.IsFloat() || layout.IsComplex() || format.width_bits > 16 || !format.is_signed ||
      !format.has_zero) {
    return "use an integer of 2 to 32 bits, or a signed float of up to 16 bits with a zero";
  }
  if (format.MaxExponent() > kMaxElementExponent || format.MinExponent() < -kMaxElementExponent) {
    return "its exponents must lie from -32 to 32";
  }
  return nullptr;
}

constexpr const char* ScaleProblem(const Layout& layout, bool has_tensor_scale) {
  const Format& format = layout.part;
  if (!format.IsFloat() || layout.IsComplex() || format.width_bits % 8 != 0 || !format.HasNan()) {
    return "use a float of 8 bits or more with a NaN, in whole bytes";
  }
  if (has_tensor_scale &&
      (format.mantissa_bits == 0 || format.MaxExponent() > kMaxElementExponent ||
       format.MinExponent() < -kMaxElementExponent)) {
    return "beside a tensor scale it needs a mantissa, and exponents from -32 to 32";
  }
  return nullptr;
}

}  // namespace dtypekit

#endif  // DTYPEKIT_BLOCK_FORMAT_INFO_HPP_
