// The cast call of a generated layer, which has no library behind it.
#ifndef DTYPEKIT_KERNELS_STANDALONE_HPP_
#define DTYPEKIT_KERNELS_STANDALONE_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/fresh_seed.hpp"
#include "dtypekit/kernels/pipeline.hpp"
#include "dtypekit/kernels/refusals.hpp"

namespace dtypekit::internal {

// `options` is the layer's CastOptions.
template <class Options>
constexpr Request RequestFor(const DTypeInfo& from, const DTypeInfo& to, const Options& options) {
  return MakeRequest(from.layout, to.layout, options.rounding, options.overflow,
                     options.src_storage, options.dst_storage);
}

// Null if the schema does not list the request.
inline const Program* FindProgram(List<Program> programs, const Request& request) {
  for (const Program& program : programs) {
    // The first tests are the cheap ones.
    if (program.request.from.part.width_bits == request.from.part.width_bits &&
        program.request.to.part.width_bits == request.to.part.width_bits &&
        program.request == request) {
      return &program;
    }
  }
  return nullptr;
}

inline Status RunStandalone(const Program& program, const Span& span, CastReport* report) {
  CastReport result;
  if (span.num_elements != 0) {
    const std::size_t src_bits = program.SrcElementBits();
    const std::size_t dst_bits = program.DstElementBits();
    if (const Refusal refusal = CheckBuffers(span, src_bits, dst_bits, program.request.overflow))
      return refusal.status;
    if (report == nullptr && span.num_elements < kAlignFrom &&
        program.IsDirect(span.num_elements)) {
      const DefaultFloatState float_state(program.uses_float_state);
      RunDirect(program, span.src, span.dst, span.num_elements);
    } else if (program.request.from.part.IsOpaque()) {
      const Bits bits{src_bits};
      Copy({&bits, span.src, span.dst, span.num_elements, nullptr});
    } else {
      result.error_index = pipeline::Run(program, span, report != nullptr ? &result : nullptr,
                                         pipeline::ShouldStream(program, span));
    }
  }
  return Publish(result, report) ? Status::kSuccess : Status::kOutOfRange;
}

// In the next three, a DTypeInfo is null for an unknown id.

inline std::uint64_t SizeBytesOf(const DTypeInfo* info, std::uint64_t num_elements,
                                 Storage storage) {
  if (info == nullptr) return 0;
  const std::size_t bits = StorageBits(info->layout, storage);
  return FitsMemory(num_elements, bits) ? BytesFor(num_elements, bits) : ~std::uint64_t{0};
}

template <class Options>
bool HasKernels(List<Program> programs, const DTypeInfo* from, const DTypeInfo* to,
                const Options& options) {
  if (from == nullptr || to == nullptr) return false;
  const Program* program = FindProgram(programs, RequestFor(*from, *to, options));
  return program != nullptr && !program->stages.empty();
}

template <class Options>
Status CastStandalone(List<Program> programs, const void* src, const DTypeInfo* from, void* dst,
                      const DTypeInfo* to, std::uint64_t num_elements, const Options& options,
                      CastReport* report) {
  if (from == nullptr || to == nullptr) return Status::kUnknownDtype;
  if (const Refusal refusal = CheckPair(*from, *to, options)) return refusal.status;
  const Request request = RequestFor(*from, *to, options);
  const int src_bits = StorageBits(request.from, request.src_storage);
  const int dst_bits = StorageBits(request.to, request.dst_storage);
  if (!FitsMemory(num_elements, src_bits > dst_bits ? src_bits : dst_bits))
    return Status::kInvalidArgument;
  const bool draws = options.rounding == Rounding::kStochastic && options.seed == kFreshSeed;
  const Span span{static_cast<const std::uint8_t*>(src), static_cast<std::uint8_t*>(dst),
                  static_cast<std::size_t>(num_elements), draws ? detail::DrawSeed() : options.seed,
                  options.first_index};
  if (const Program* listed = FindProgram(programs, request))
    return RunStandalone(*listed, span, report);
  Program reference(request);
  reference.checks_range = request.overflow == Overflow::kError;
  return RunStandalone(reference, span, report);
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_STANDALONE_HPP_
