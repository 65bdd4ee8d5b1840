// Derives the kernels' constants from formats. Whatever the cast contract decides, such as the
// code of an overflow, is asked of the scalar reference.
#ifndef DTYPEKIT_CAST_CONSTANTS_HPP_
#define DTYPEKIT_CAST_CONSTANTS_HPP_

#include <optional>

#include "cast/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

Rounder ChooseRounder(Rounding rounding, const Format& to);
RounderParams MakeRounderParams(Rounding rounding, const Format& to);

// `from` is an IEEE format, of which the kernel holds the top `lane_bits`. Empty if those bits, or
// its range, are too few for `to`.
std::optional<EncodeParams> MakeEncodeParams(const Format& from, int lane_bits, const Format& to,
                                             const reference::Modes& modes);
// Empty unless Op::kEncodeByte suits the pair.
std::optional<EncodeByteParams> MakeEncodeByteParams(const Format& from, const Format& to,
                                                     const reference::Modes& modes);
// Empty unless Op::kDitherToFloat suits the pair and the modes.
std::optional<DitherParams> MakeDitherParams(const Format& from, const Format& to,
                                             const reference::Modes& modes);
// Empty unless Op::kEncodePower suits the pair and the modes.
std::optional<EncodePowerParams> MakeEncodePowerParams(const Format& from, const Format& to,
                                                       const reference::Modes& modes);
// Empty unless Op::kEncodeNormal suits the pair.
std::optional<EncodeNormalParams> MakeEncodeNormalParams(const Format& from, const Format& to,
                                                         Rounding rounding);

// `to` is float32 or float64. Empty unless its normals include those of `from`.
std::optional<DecodeParams> MakeDecodeParams(const Format& from, const Format& to);

// For Op::kDecodeQuick, which moves the fields of `from` into those of `via` and then scales to
// float32. Empty unless every finite value stays finite on the way.
std::optional<DecodeParams> MakeQuickDecodeParams(const Format& from, const Format& via);

struct Table {
  TableParams params;
  TableShape shape;
};
// `from` has at most 8 bits. Empty if a result depends on the random bits, or needs more than the
// top two bytes of `to`.
std::optional<Table> MakeTable(const Format& from, const Format& to, const reference::Modes& modes);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_CONSTANTS_HPP_
