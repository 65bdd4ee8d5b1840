// Why a cast cannot be done. The library and generated code refuse the same calls.
#ifndef DTYPEKIT_KERNELS_REFUSALS_HPP_
#define DTYPEKIT_KERNELS_REFUSALS_HPP_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "dtypekit/kernels/program.hpp"

namespace dtypekit::internal {

struct Refusal {
  Status status = Status::kSuccess;
  const char* why = "";

  constexpr explicit operator bool() const { return status != Status::kSuccess; }
};

// `options` has the modes, the storage and `discard_imaginary` of CastOptions.
template <class Options>
constexpr Refusal CheckPair(const DTypeInfo& from, const DTypeInfo& to, const Options& options) {
  constexpr Status kInvalid = Status::kInvalidArgument;
  constexpr Status kUnsupported = Status::kUnsupportedCast;
  if (Name(options.rounding) == nullptr) return {kInvalid, "rounding is not a Rounding"};
  if (Name(options.overflow) == nullptr) return {kInvalid, "overflow is not an Overflow"};
  if (Name(options.src_storage) == nullptr) return {kInvalid, "src_storage is not a Storage"};
  if (Name(options.dst_storage) == nullptr) return {kInvalid, "dst_storage is not a Storage"};
  const Format& target = to.layout.part;
  if (from.dtype != to.dtype && (from.layout.part.IsOpaque() || target.IsOpaque()))
    return {kUnsupported, "an opaque dtype only copies to itself"};
  if (from.layout.IsComplex() && !to.layout.IsComplex() && !target.IsBool() &&
      !options.discard_imaginary)
    return {kUnsupported, "that would lose the imaginary part; set discard_imaginary to allow it"};
  if (reference::IsValid(options.overflow, target)) return {};
  if (options.overflow == Overflow::kWrap)
    return {kUnsupported, "overflow mode wrap needs a target that is an integer or fixed point"};
  return {kUnsupported,
          options.overflow == Overflow::kNonfinite
              ? "overflow mode nonfinite needs a target that has an infinity or a NaN"
              : "overflow mode saturate_keep_inf needs a target that has an infinity or a NaN"};
}

// The size in bits must fit a ptrdiff_t, so that counting in bits is safe everywhere.
constexpr bool FitsMemory(std::uint64_t num_elements, std::size_t bits) {
  return num_elements <= std::numeric_limits<std::ptrdiff_t>::max() / bits;
}

// For a span that is not empty, and fits memory.
inline Refusal CheckBuffers(const Span& span, std::size_t src_bits, std::size_t dst_bits,
                            Overflow overflow) {
  if (span.src == nullptr) return {Status::kInvalidArgument, "the source is null"};
  if (span.dst == nullptr) return {Status::kInvalidArgument, "the destination is null"};
  if (!Overlap(span.src, BytesFor(span.num_elements, src_bits), span.dst,
               BytesFor(span.num_elements, dst_bits))) {
    return {};
  }
  if (span.src != span.dst)
    return {Status::kOverlap, "the buffers overlap and do not start at one address"};
  if (dst_bits > src_bits) return {Status::kOverlap, "a cast in place cannot widen"};
  if (overflow != Overflow::kError) return {};
  return {Status::kOverlap,
          "a cast in place cannot use the overflow mode error, "
          "since a failure would lose the source"};
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_REFUSALS_HPP_
