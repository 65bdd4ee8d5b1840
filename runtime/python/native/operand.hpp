// Casts between the memory of two Python arrays.
#ifndef DTYPEKIT_PYTHON_NATIVE_OPERAND_HPP_
#define DTYPEKIT_PYTHON_NATIVE_OPERAND_HPP_

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "dtypekit/registry.hpp"
#include "dtypekit/tensor.hpp"
#include "python/native/native.hpp"

namespace dtypekit::python {

// Below this, handing over the GIL takes about as long as the cast.
inline constexpr std::int64_t kElementsWorthTheGil = 4096;

// Memory that someone else keeps alive.
struct Operand {
  void* data;
  const Type* type;
  Storage storage;
  std::span<const std::int64_t> sizes;
  const std::int64_t* strides;  // null if row-major
  std::int64_t stride_unit_bits;
  int gpu = -1;  // that of a tensor which is read directly

  std::int64_t ElementBits() const {
    const int bits = type->layout.WidthBits();
    return storage == Storage::kPadded ? PaddedBits(bits) : bits;
  }

  // The library finds a cast fastest with its default storage, so that is named where both are
  // alike.
  Storage PlainestStorage() const {
    return ElementBits() == type->layout.WidthBits() ? Storage::kPacked : storage;
  }

  // A broadcast array can have more elements than any result could.
  std::int64_t NumElements() const {
    std::int64_t count = 1;
    for (const std::int64_t size : sizes) {
      if (__builtin_mul_overflow(count, size, &count) || count >= std::int64_t{1} << 55) {
        Refuse(PyExc_MemoryError, "the array has more elements than memory can hold");
      }
    }
    return count;
  }

  std::int64_t SizeBytes() const { return ((NumElements() * ElementBits()) + 7) / 8; }

  bool IsRowMajor() const {
    std::int64_t dense = ElementBits();
    for (std::size_t i = sizes.size(); strides != nullptr && i-- > 0; dense *= sizes[i]) {
      if (sizes[i] != 1 && strides[i] * stride_unit_bits != dense) return false;
    }
    return true;
  }

  TensorView View(DType dtype) const {
    if (sizes.size() > kMaxRank) {
      Refuse(PyExc_ValueError, "arrays of over %d dimensions must be C-contiguous and of one shape",
             kMaxRank);
    }
    TensorView view{data, dtype, storage, StrideUnit::kBits, static_cast<int>(sizes.size())};
    std::int64_t dense = ElementBits();
    for (std::size_t i = sizes.size(); i-- > 0; dense *= sizes[i]) {
      view.sizes[i] = sizes[i];
      view.strides[i] = strides != nullptr ? strides[i] * stride_unit_bits : dense;
    }
    if (strides == nullptr) view.values_before_padding = NumElements();
    return view;
  }
};

// The ids of two dtypes in one call. They may come from different schemas, whose ids clash, so
// unless both are built in they get a registry of their own.
class Pair {
 public:
  Pair(const Type& from, const Type& to) : from_(from.id), to_(to.id) {
    if (from.is_builtin && to.is_builtin) return;
    const auto entry = [](int id, const Type& type) {
      return DTypeInfo{
          static_cast<DType>(id), type.name.c_str(), type.kind, type.layout, "", {}, ""};
    };
    infos_ = {entry(1000, from), entry(1001, to)};
    registry_.emplace(List<DTypeInfo>(infos_->data(), 2), List<EcosystemInfo>());
    from_ = infos_->front().dtype;
    to_ = from == to ? from_ : infos_->back().dtype;
  }
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;

  DType from() const { return from_; }
  DType to() const { return to_; }
  const Registry* registry() const { return registry_ ? &*registry_ : nullptr; }

 private:
  DType from_;
  DType to_;
  std::optional<std::array<DTypeInfo, 2>> infos_;
  std::optional<Registry> registry_;
};

inline void Run(const Operand& src, const Operand& dst, CastOptions options, CastReport* report) {
  const Pair pair(*src.type, *dst.type);
  const DType from = pair.from();
  const DType to = pair.to();
  options.registry = pair.registry();
  const std::int64_t count = dst.NumElements();
  const auto finish = [&](const auto& convert) {
    if (count < kElementsWorthTheGil && !options.stream.IsGpu()) return convert();
    const nb::gil_scoped_release unlocked;
    return convert();
  };
  if (std::ranges::equal(src.sizes, dst.sizes) &&
      (count == 0 || (src.IsRowMajor() && dst.IsRowMajor()))) {
    options.src_storage = src.PlainestStorage();
    options.dst_storage = dst.PlainestStorage();
    Check(finish([&] { return Cast(src.data, from, dst.data, to, count, options, report); }));
  } else {
    const TensorView src_view = src.View(from);
    const TensorView dst_view = dst.View(to);
    Check(finish([&] { return Cast(src_view, dst_view, options, report); }));
  }
}

// Reads a dtypekit._view.View. `numbers` receives its sizes and strides.
inline Operand OfView(const nb::tuple& view, std::vector<std::int64_t>& numbers) {
  for (const nb::handle size : view[4]) numbers.push_back(nb::cast<std::int64_t>(size));
  const std::size_t rank = numbers.size();
  const bool row_major = view[5].is_none();
  if (!row_major) {
    for (const nb::handle stride : view[5]) numbers.push_back(nb::cast<std::int64_t>(stride));
  }
  return {PyLong_AsVoidPtr(view[1].ptr()),
          nb::cast<const Type*>(view[2]),
          nb::cast<bool>(view[3]) ? Storage::kPadded : Storage::kPacked,
          {numbers.data(), rank},
          row_major ? nullptr : numbers.data() + rank,
          1};
}

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_OPERAND_HPP_
