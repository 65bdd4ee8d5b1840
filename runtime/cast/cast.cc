// The public calls on contiguous buffers.
#include "dtypekit/cast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <iterator>

#include "cast/gpu.hpp"
#include "cast/parallel.hpp"
#include "cast/resolve.hpp"
#include "cast/run.hpp"
#include "cast/run_short.hpp"
#include "cast/seed.hpp"
#include "dtypekit/kernels/refusals.hpp"

namespace dtypekit {
namespace {

using internal::BytesFor;
using internal::Fail;
using internal::Guarded;
using internal::Program;
using internal::Resolved;
using internal::Span;

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

Span MakeSpan(const void* src, void* dst, std::uint64_t num_elements, const CastOptions& options) {
  return {static_cast<const std::uint8_t*>(src), static_cast<std::uint8_t*>(dst), num_elements,
          internal::SeedOf(options), options.first_index};
}

Status CheckBuffers(const Resolved& cast, const Span& span, std::size_t src_bits,
                    std::size_t dst_bits, const Stream& stream, const CastReport* report) {
  if (span.num_elements == 0) return CheckSides(cast, stream, nullptr, nullptr, report);
  if (const Status status = CheckSides(cast, stream, span.src, span.dst, report);
      status != Status::kSuccess) {
    return status;
  }
  const Status size = internal::CheckSize(src_bits > dst_bits ? cast.from : cast.to,
                                          span.num_elements, std::max(src_bits, dst_bits));
  if (size != Status::kSuccess) return size;
  const internal::Refusal refusal =
      internal::CheckBuffers(span, src_bits, dst_bits, cast.program->request.overflow);
  if (!refusal) return Status::kSuccess;
  return Fail(refusal.status, "cannot cast {} to {}: {}", cast.from, cast.to, refusal.why);
}

Status Finish(const Resolved& cast, const Span& span, const CastReport& result,
              CastReport* report) {
  if (internal::Publish(result, report)) return Status::kSuccess;
  return internal::FailOutOfRange(cast, OffendingValue(*cast.program, span, result.error_index),
                                  fmt::format("index {}", result.error_index));
}

// Converts the span's elements from `begin` on, and then back again if there is such a program.
Status CastSpanOnGpu(const Resolved& cast, const Program* back, const Span& span, std::size_t begin,
                     CastOptions options, CastReport* report) {
  options.seed = span.seed;
  const auto src_bits = static_cast<int>(cast.program->SrcElementBits());
  const auto dst_bits = static_cast<int>((back != nullptr ? back : cast.program)->DstElementBits());
  const auto count = static_cast<std::int64_t>(span.num_elements - begin);
  const internal::Position step{src_bits, dst_bits, 1};
  const internal::Nest nest{
      .src = span.src,
      .dst = span.dst,
      .src_bits = src_bits,
      .dst_bits = dst_bits,
      .num_elements = count,
      .in_place = span.src == span.dst,
      .start = internal::Position().Plus(step, static_cast<std::int64_t>(begin)),
      .rank = 1,
      .loops = {{count, step}}};
  return CastOnGpu(cast, back, nest, count, false, options, report);
}

Status CastSpan(const Resolved& cast, const Span& span, const CastOptions& options,
                CastReport* report) {
  const Program& program = *cast.program;
  const std::size_t src_bits = program.SrcElementBits();
  const std::size_t dst_bits = program.DstElementBits();
  if (const Status status = CheckBuffers(cast, span, src_bits, dst_bits, options.stream, report);
      status != Status::kSuccess) {
    return status;
  }
  if (options.stream.IsGpu()) return CastSpanOnGpu(cast, nullptr, span, 0, options, report);
  const CastReport result = RunThreaded(program, span, options, report != nullptr);
  return Finish(cast, span, result, report);
}

// The programs of built-in pairs, by modes and ids. Only the pages in use take memory.
constexpr std::size_t kNumIds = std::size(kBuiltinDTypes) + 1;
constexpr std::size_t kNumModes = 8;
std::atomic<const Program*> usual_programs[kNumModes][kNumModes][kNumIds][kNumIds];

// Null unless the options are the defaults, but for the modes.
std::atomic<const Program*>* UsualSlot(DType from, DType to, const CastOptions& options) {
  // Each default is 0, and one test of all is faster than a branch for each.
  const auto any = [](auto... fields) { return (static_cast<std::uintptr_t>(fields) | ...); };
  if (any(options.src_storage, options.dst_storage, options.discard_imaginary,
          options.num_threads < 0, reinterpret_cast<std::uintptr_t>(options.registry),
          reinterpret_cast<std::uintptr_t>(options.target)) != 0 ||
      any(options.rounding, options.overflow) >= kNumModes || any(from) >= kNumIds ||
      any(to) >= kNumIds) {
    return nullptr;
  }
  return &usual_programs[any(options.rounding)][any(options.overflow)][any(from)][any(to)];
}

[[gnu::noinline]] Status ResolveAndCast(const void* src, DType from, void* dst, DType to,
                                        std::uint64_t num_elements, const CastOptions& options,
                                        CastReport* report) noexcept {
  return Guarded([&] {
    Resolved cast;
    auto* slot = UsualSlot(from, to, options);
    if (slot != nullptr && slot->load() != nullptr) {
      cast = {slot->load(), InfoOf(from)->name, InfoOf(to)->name};
    } else {
      if (const Status status = Resolve(from, to, options, &cast); status != Status::kSuccess)
        return status;
      if (slot != nullptr) slot->store(cast.program);
    }
    if (report == nullptr && TryRunShort(*cast.program, src, dst, num_elements))
      return Status::kSuccess;
    return CastSpan(cast, MakeSpan(src, dst, num_elements, options), options, report);
  });
}

Status FailUnconfigured() {
  return Fail(Status::kInvalidArgument, "the plan has not been configured");
}

}  // namespace

Status SizeBytes(DType dtype, std::uint64_t num_elements, std::uint64_t* size_bytes,
                 Storage storage, const Registry* registry) noexcept {
  const DTypeInfo* info = internal::FindDType(dtype, registry);
  if (info == nullptr) return Status::kUnknownDtype;
  if (size_bytes == nullptr) return Fail(Status::kInvalidArgument, "size_bytes is null");
  if (Name(storage) == nullptr) return Fail(Status::kInvalidArgument, "storage is not a Storage");
  const std::size_t bits = internal::StorageBits(info->layout, storage);
  const Status status = internal::CheckSize(info->name, num_elements, bits);
  if (status == Status::kSuccess) *size_bytes = BytesFor(num_elements, bits);
  return status;
}

Status Cast(const void* src, DType from, void* dst, DType to, std::uint64_t num_elements,
            const CastOptions& options, CastReport* report) noexcept {
  if (const auto* slot = UsualSlot(from, to, options); slot != nullptr && report == nullptr) {
    const Program* program = slot->load(std::memory_order_acquire);
    if (program != nullptr && TryRunDirect(*program, src, dst, num_elements))
      return Status::kSuccess;
  }
  return ResolveAndCast(src, from, dst, to, num_elements, options, report);
}

Status RoundThrough(const void* src, void* dst, DType dtype, DType grid, std::uint64_t num_elements,
                    const CastOptions& options, CastReport* report) noexcept {
  return Guarded([&] {
    CastOptions modes = options;
    modes.dst_storage = Storage::kPadded;
    Resolved there;
    if (const Status status = Resolve(dtype, grid, modes, &there); status != Status::kSuccess)
      return status;
    // The way back is exact unless the grid reaches past the dtype's range or between its values.
    modes = options;
    modes.src_storage = Storage::kPadded;
    modes.discard_imaginary = true;
    if (modes.rounding == Rounding::kStochastic) modes.rounding = Rounding::kDefault;
    if (!reference::IsValid(modes.overflow, there.program->request.from.part))
      modes.overflow = Overflow::kDefault;
    Resolved back;
    if (const Status status = Resolve(grid, dtype, modes, &back); status != Status::kSuccess)
      return status;

    const Span span = MakeSpan(src, dst, num_elements, options);
    const std::size_t src_bits = there.program->SrcElementBits();
    const std::size_t dst_bits = back.program->DstElementBits();
    if (const Status status = CheckBuffers(there, span, src_bits, dst_bits, options.stream, report);
        status != Status::kSuccess) {
      return status;
    }
    if (options.stream.IsGpu()) return CastSpanOnGpu(there, back.program, span, 0, options, report);
    constexpr std::size_t kBufferBytes = 4096;
    const std::size_t block =
        8 * kBufferBytes / std::max({src_bits, there.program->DstElementBits(), std::size_t{32}});
    const CastReport result = internal::InPieces(
        span, src_bits, dst_bits, options, report != nullptr,
        [&](std::size_t begin, std::size_t end, CastReport* counts) {
          alignas(64) std::uint8_t on_grid[kBufferBytes];
          for (std::size_t i = begin; i < end; i += block) {
            const std::size_t n = std::min(block, end - i);
            const Span first{span.src + BytesFor(i, src_bits), on_grid, n, span.seed,
                             span.first_index + i};
            std::uint64_t failed = Run(*there.program, first, counts);
            // An earlier element may fail on its way back.
            const Span second{on_grid, span.dst + BytesFor(i, dst_bits),
                              failed == kNoIndex ? n : failed, 0, 0};
            if (failed != kNoIndex)
              Run(*there.program, {first.src, on_grid, failed, first.seed, first.first_index},
                  nullptr);
            failed = std::min(failed, Run(*back.program, second, nullptr));
            if (failed != kNoIndex) return i - begin + failed;
          }
          return kNoIndex;
        });
    return Finish(there, span, result, report);
  });
}

Status CastPlan::Validate(DType from, DType to, const CastOptions& options) noexcept {
  return CastPlan().Configure(from, to, options);
}

Status CastPlan::Configure(DType from, DType to, const CastOptions& options) noexcept {
  return Guarded([&] {
    Resolved cast;
    if (const Status status = Resolve(from, to, options, &cast); status != Status::kSuccess)
      return status;
    program_ = cast.program;
    options_ = options;
    options_.registry = nullptr;
    options_.target = nullptr;
    // A registry's names die with it.
    *fmt::format_to_n(from_name_, kMaxNameLength, "{}", cast.from).out = '\0';
    *fmt::format_to_n(to_name_, kMaxNameLength, "{}", cast.to).out = '\0';
    return Status::kSuccess;
  });
}

Status CastPlan::Run(const void* src, void* dst, std::uint64_t num_elements,
                     CastReport* report) const noexcept {
  if (program_ == nullptr) return FailUnconfigured();
  if (report == nullptr && TryRunShort(*program_, src, dst, num_elements)) return Status::kSuccess;
  return Guarded([&] {
    return CastSpan({program_, from_name_, to_name_}, MakeSpan(src, dst, num_elements, options_),
                    options_, report);
  });
}

Status CastPlan::RunWindow(const void* src, void* dst, std::uint64_t begin, std::uint64_t end,
                           CastReport* report) const noexcept {
  if (program_ == nullptr) return FailUnconfigured();
  const Resolved cast{program_, from_name_, to_name_};
  if (begin > end || begin % WindowAlignment() != 0) {
    return Fail(Status::kInvalidArgument,
                "cannot cast {} to {}: the window [{}, {}) must begin at a multiple of {}, and not "
                "after its end",
                cast.from, cast.to, begin, end, WindowAlignment());
  }
  return Guarded([&] {
    const Span span = MakeSpan(src, dst, end, options_);
    const std::size_t src_bits = program_->SrcElementBits();
    const std::size_t dst_bits = program_->DstElementBits();
    if (const Status status = CheckBuffers(cast, span, src_bits, dst_bits, options_.stream, report);
        status != Status::kSuccess)
      return status;
    if (src == dst && src_bits != dst_bits && end != 0) {
      return Fail(Status::kOverlap,
                  "cannot cast {} to {}: windows in place need dtypes of equal width", cast.from,
                  cast.to);
    }
    if (options_.stream.IsGpu()) return CastSpanOnGpu(cast, nullptr, span, begin, options_, report);
    const Span window = span.Slice(*program_, begin, end);
    CastReport result;
    const std::uint64_t failed = internal::Run(
        *program_, window, report != nullptr ? &result : nullptr, ShouldStream(*program_, window));
    if (failed != kNoIndex) result.error_index = begin + failed;
    return Finish(cast, span, result, report);
  });
}

std::uint64_t CastPlan::WindowAlignment() const noexcept {
  if (program_ == nullptr) return 1;
  return 8 >> std::countr_zero(program_->src_bits | program_->dst_bits | 8);
}

const char* CastPlan::KernelName() const noexcept {
  if (program_ == nullptr) return "";
  return options_.stream.IsGpu() ? "cuda" : program_->name;
}

const char* CastPlan::TargetName() const noexcept {
  if (program_ == nullptr) return "";
  return options_.stream.IsGpu() ? "CUDA" : program_->request.catalog->TargetName();
}

}  // namespace dtypekit
