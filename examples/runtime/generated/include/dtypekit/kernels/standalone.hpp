// The cast call of a generated layer, which has no library behind it.
#ifndef DTYPEKIT_KERNELS_STANDALONE_HPP_
#define DTYPEKIT_KERNELS_STANDALONE_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/fresh_seed.hpp"
#include "dtypekit/kernels/assemble.hpp"
#include "dtypekit/kernels/pipeline.hpp"
#include "dtypekit/kernels/refusals.hpp"

namespace dtypekit::internal {

// The ids of a listed pair.
struct PairIds {
  DType from;
  DType to;
};

// A layer's kernels for the SIMD target in use. `pairs` has the ids of each program, if there are
// any.
struct Layer {
  List<Program> programs;
  const PairIds* pairs;

  // Null if the schema does not list the cast. `options` is the layer's CastOptions.
  template <class Options>
  [[gnu::always_inline]] const Program* Find(DType from, DType to, const Options& options) const {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (pairs[i].from != from || pairs[i].to != to) continue;
      const Request& listed = programs[i].request;
      if (listed.rounding == reference::Resolve(options.rounding, listed.to.part) &&
          listed.overflow == reference::Resolve(options.overflow, listed.to.part) &&
          IsStoredAs(listed.from, listed.src_storage, options.src_storage) &&
          IsStoredAs(listed.to, listed.dst_storage, options.dst_storage) &&
          (listed.from.num_parts <= listed.to.num_parts || listed.to.part.IsBool() ||
           options.discard_imaginary)) {
        return &programs[i];
      }
    }
    return nullptr;
  }

 private:
  static bool IsStoredAs(const Layout& layout, Storage listed, Storage asked) {
    return asked == listed || (asked == Storage::kPadded && layout.WidthBits() % 8 == 0);
  }
};

inline Status RunStandalone(const Program& program, const Span& span, CastReport* report) {
  CastReport result;
  if (span.num_elements != 0) {
    const std::size_t src_bits = program.SrcElementBits();
    const std::size_t dst_bits = program.DstElementBits();
    if (const Refusal refusal = CheckBuffers(span, src_bits, dst_bits, program.request.overflow))
      return refusal.status;
    if (program.request.from.part.IsOpaque()) {
      const Bits bits{src_bits};
      Copy({&bits, span.src, span.dst, span.num_elements, nullptr});
    } else {
      result.error_index = pipeline::Run(program, span, report != nullptr ? &result : nullptr,
                                         pipeline::ShouldStream(program, span));
    }
  }
  return Publish(result, report) ? Status::kSuccess : Status::kOutOfRange;
}

// In the next two, a DTypeInfo is null for an unknown id.

inline std::uint64_t SizeBytesOf(const DTypeInfo* info, std::uint64_t num_elements,
                                 Storage storage) {
  if (info == nullptr) return 0;
  const std::size_t bits = StorageBits(info->layout, storage);
  return FitsMemory(num_elements, bits) ? BytesFor(num_elements, bits) : ~std::uint64_t{0};
}

// `listed` is the program for the call, if the layer has one.
template <class Options>
[[gnu::noinline]] Status CastStandalone(const Program* listed, const void* src,
                                        const DTypeInfo* from, void* dst, const DTypeInfo* to,
                                        std::uint64_t num_elements, const Options& options,
                                        CastReport* report) {
  if (from == nullptr || to == nullptr) return Status::kUnknownDtype;
  if (const Refusal refusal = CheckPair(*from, *to, options)) return refusal.status;
  const Request request = MakeRequest(from->layout, to->layout, options.rounding, options.overflow,
                                      options.src_storage, options.dst_storage);
  const int src_bits = StorageBits(request.from, request.src_storage);
  const int dst_bits = StorageBits(request.to, request.dst_storage);
  if (!FitsMemory(num_elements, src_bits > dst_bits ? src_bits : dst_bits))
    return Status::kInvalidArgument;
  const bool draws = options.rounding == Rounding::kStochastic && options.seed == kFreshSeed;
  const Span span{static_cast<const std::uint8_t*>(src), static_cast<std::uint8_t*>(dst),
                  static_cast<std::size_t>(num_elements), draws ? detail::DrawSeed() : options.seed,
                  options.first_index};
  if (listed != nullptr) return RunStandalone(*listed, span, report);
  Program reference(request);
  const Bits bits{reference.src_bits};
  const Stage copy{{Copy, &bits}, {}, reference.src_bits, reference.dst_bits};
  if (IsCopy(reference)) {
    reference.stages = {&copy, 1};
  } else {
    reference.checks_range = request.overflow == Overflow::kError;
  }
  return RunStandalone(reference, span, report);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_STANDALONE_HPP_
