// Casts between strided tensors.
#ifndef DTYPEKIT_TENSOR_HPP_
#define DTYPEKIT_TENSOR_HPP_

#include <cstdint>

#include "dtypekit/cast.hpp"

namespace dtypekit {

inline constexpr int kMaxRank = 12;

// Bits express what elements cannot: padded rows of 6-bit values, or a field of a record.
enum class StrideUnit : std::uint8_t { kElements, kBits };

// Element (i0, i1, ...) lies offset + i0 * strides[0] + ... units from `data`. Strides may be
// negative, and 0 in a source. Only packed values may start in mid-byte.
struct TensorView {
  void* data = nullptr;  // a source is only read
  DType dtype = DType::kUndefined;
  Storage storage = Storage::kPacked;
  StrideUnit unit = StrideUnit::kElements;
  int rank = 0;
  std::int64_t offset = 0;
  std::int64_t sizes[kMaxRank] = {};
  std::int64_t strides[kMaxRank] = {};
  // A packed destination whose values lie in runs of exactly this length also gets the rest of
  // each run's last byte written as 0. Otherwise, as in a slice, those bits stay as they are.
  std::int64_t values_before_padding = 0;
};

// Where the rows of a packed tensor start.
enum class RowStart : std::uint8_t { kAnyBit, kWholeByte };

// Describes a row-major tensor, in elements; or in bits if kWholeByte has to pad its rows.
[[nodiscard]] DTK_API Status MakeTensorView(const void* data, DType dtype, int rank,
                                            const std::int64_t* sizes, TensorView* view,
                                            RowStart row_start = RowStart::kAnyBit,
                                            const Registry* registry = nullptr) noexcept;

namespace internal {
DTK_API Status ViewDLPack(const void* tensor, TensorView* view, Storage storage) noexcept;
}

// Describes a DLPack tensor in CPU or CUDA memory. Pass Storage::kPadded if its
// DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED is set. Vector lanes become a last dimension,
// or lengthen the last one where that is contiguous.
// A template only because DLTensor, a typedef, cannot be declared without <dlpack/dlpack.h>.
template <class DLTensor, class = decltype(DLTensor::byte_offset)>
[[nodiscard]] Status MakeTensorView(const DLTensor& tensor, TensorView* view,
                                    Storage storage = Storage::kPacked) noexcept {
  return internal::ViewDLPack(&tensor, view, storage);
}

// Converts each element of `src` into the same position of `dst`. The source is broadcast as in
// NumPy. Indices, for stochastic rounding and in errors, count dst's elements in row-major order.
// The views' storage replaces that of the options. The tensors must not overlap, unless the cast
// is in place: one start, equal strides, and equal widths or both row-major.
[[nodiscard]] DTK_API Status Cast(const TensorView& src, const TensorView& dst,
                                  const CastOptions& options = {},
                                  CastReport* report = nullptr) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_TENSOR_HPP_
