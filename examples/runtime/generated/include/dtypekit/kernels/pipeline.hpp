// Runs a program on one contiguous span, on the calling thread, without allocating.
#ifndef DTYPEKIT_KERNELS_PIPELINE_HPP_
#define DTYPEKIT_KERNELS_PIPELINE_HPP_

#include <hwy/cache_control.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstring>

#include "dtypekit/cast_report.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/kernels/prefetcher.hpp"
#include "dtypekit/kernels/program.hpp"
#include "dtypekit/noise.hpp"

namespace dtypekit::internal::pipeline {

using reference::Event;

inline constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;

// A Span in the program's values.
struct Values {
  const std::uint8_t* src;
  std::uint8_t* dst;
  std::size_t count;
  std::uint64_t seed;
  std::uint64_t first_index;

  Values(const Program& program, const Span& span)
      : src(span.src),
        dst(span.dst),
        count(span.num_elements * program.values_per_element),
        seed(span.seed),
        first_index(span.first_index * program.values_per_element) {}

  // Removes the first `n` values and returns them.
  Values Take(const Program& program, std::size_t n) {
    Values front = *this;
    front.count = n;
    src += BytesFor(n, program.src_bits);
    dst += BytesFor(n, program.dst_bits);
    count -= n;
    first_index += n;
    return front;
  }
};

inline Exact ReadPart(const Program& program, const Values& values, std::size_t i, int part = 0) {
  const Format& from = program.request.from.part;
  const auto bit =
      static_cast<std::int64_t>(i * program.src_bits) + (std::int64_t{part} * from.width_bits);
  return Decode(from, ReadBits(values.src, bit, from.width_bits));
}

inline reference::Result ConvertOne(const Program& program, const Values& values, std::size_t i) {
  const Request& request = program.request;
  Exact value = ReadPart(program, values, i);
  if (request.from.IsComplex() && request.to.part.IsBool() && value.IsZero()) {
    value = ReadPart(program, values, i, 1);
  }
  const std::uint16_t noise = request.rounding == Rounding::kStochastic
                                  ? reference::Noise(values.seed, values.first_index + i)
                                  : 0;
  return reference::Encode(value, request.to.part, {request.rounding, request.overflow, noise});
}

inline void RunReference(const Program& program, const Values& values) {
  const int part_bits = program.request.to.part.width_bits;
  const int bits = static_cast<int>(program.dst_bits);
  for (std::size_t i = 0; i < values.count; ++i) {
    const auto bit = static_cast<std::int64_t>(i) * bits;
    const std::uint64_t result = ConvertOne(program, values, i).bits;
    const bool adds_zero = bits >= 32 && bits > part_bits;  // as an imaginary part
    WriteBits(values.dst, bit, adds_zero ? part_bits : bits, result);
    if (adds_zero) WriteBits(values.dst, bit + part_bits, part_bits, 0);
  }
}

// Returns the first value that fails Overflow::kError.
inline std::uint64_t ScanOneByOne(const Program& program, const Values& values,
                                  CastReport* report) {
  for (std::size_t i = 0; i < values.count; ++i) {
    const Event event = ConvertOne(program, values, i).event;
    if (program.checks_range && IsError(event)) return i;
    if (report == nullptr) continue;
    report->num_zeroed += event == Event::kZeroed ? 1 : 0;
    report->num_clipped += event == Event::kClipped ? 1 : 0;
    report->num_unrepresentable += event == Event::kUnrepresentable ? 1 : 0;
  }
  return kNoIndex;
}

inline std::size_t WholeSteps(std::size_t count) {
  return (count + kMaxStep - 1) / kMaxStep * kMaxStep;
}

// False only if no value is out of range. An imaginary part that is dropped only makes the screen
// more cautious.
inline bool MayFail(const Program& program, const Values& values) {
  const Bits& screen = program.ranges.screen;
  return screen.second == 0 ||
         program.reaches({&screen, values.src, nullptr,
                          BytesFor(WholeSteps(values.count), program.src_bits), nullptr}) != 0;
}

inline std::size_t CountIn(const Program& program, List<CodeRange> ranges,
                           const std::uint8_t* codes, std::size_t count) {
  std::size_t total = 0;
  for (const CodeRange& range : ranges)
    total += program.count({&range, codes, nullptr, count, nullptr});
  return total;
}

// Passes one block at a time through a program's stages.
class Pipeline {
 public:
  // The buffers are left as they are: clearing them would take longer than many casts.
  Pipeline(const Program& program, CastReport* report) : program_(program), report_(report) {}

  bool Scans() const { return program_.checks_range || report_ != nullptr; }

  // Kernels may touch whole steps: of kMaxStep values if it scans, and otherwise the program's.
  std::uint64_t Block(const Values& values, bool stream = false) {
    if (Scans()) {
      const std::uint64_t failed = Scan(values);
      if (failed != kNoIndex) return failed;
    }
    if (program_.stages.empty()) {
      RunReference(program_, values);
      return kNoIndex;
    }
    const std::uint16_t* noise = program_.noise == nullptr ? nullptr : FillNoise(values);
    const std::uint8_t* src = values.src;
    std::uint8_t* spare = buffers_[0];
    for (const Stage& stage : program_.stages) {
      std::uint8_t* dst = &stage == &program_.stages.back() && !stream ? values.dst : spare;
      RunStage(stage, src, dst, RoundUp(values.count), noise);
      src = dst;
      spare = spare == buffers_[0] ? buffers_[1] : buffers_[0];
    }
    if (stream) {
      program_.stream(
          {nullptr, src, values.dst, BytesFor(values.count, program_.dst_bits), nullptr});
    }
    return kNoIndex;
  }

  // What Block does when it streams, without the tests that so short a piece cannot afford.
  void StreamDirect(const Values& values, std::size_t piece) {
    const std::size_t src_bytes = piece * program_.src_bits / 8;
    const std::size_t dst_bytes = piece * program_.dst_bits / 8;
    const std::uint8_t* src = values.src;
    Args stream{nullptr, buffers_[0], values.dst, dst_bytes, nullptr};
    for (std::size_t i = 0; i < values.count;
         i += piece, src += src_bytes, stream.dst += dst_bytes) {
      PrefetchNextPages(src, src_bytes);
      RunDirect(program_, src, buffers_[0], piece);
      program_.stream(stream);
    }
  }

  // At most kMaxStep values, by way of copies that are long enough for whole steps.
  std::uint64_t Ragged(const Values& values) {
    alignas(kCacheLine) std::uint8_t src[kMaxStep * kMaxValueBytes];
    alignas(kCacheLine) std::uint8_t dst[kMaxStep * kMaxValueBytes];
    const std::size_t src_bytes = BytesFor(values.count, program_.src_bits);
    std::memset(src, 0, BytesFor(Scans() ? kMaxStep : RoundUp(values.count), program_.src_bits));
    std::memcpy(src, values.src, src_bytes);
    if (program_.stages.empty()) std::memset(dst, 0, sizeof(dst));
    Values copy = values;
    copy.src = src;
    copy.dst = dst;
    const std::uint64_t failed = Block(copy);
    if (failed != kNoIndex) return failed;
    ClearSpareBits(dst, static_cast<std::int64_t>(values.count * program_.dst_bits));
    std::memcpy(values.dst, dst, BytesFor(values.count, program_.dst_bits));
    return kNoIndex;
  }

 private:
  std::size_t RoundUp(std::size_t count) const {
    return (count + program_.step - 1) & ~(program_.step - 1);
  }

  const std::uint16_t* FillNoise(const Values& values) {
    constexpr std::uint64_t kEpoch = std::uint64_t{1} << reference::kNoiseEpochBits;
    // The kernel starts at an even index.
    const std::size_t skipped = values.first_index % 2;
    const std::size_t count = skipped + RoundUp(values.count);
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t index = values.first_index - skipped + done;
      const std::uint64_t key = reference::NoiseKey(values.seed, index);
      const NoiseParams params{reference::NoiseCounter(key, index),
                               static_cast<std::uint32_t>(key >> 32)};
      const std::size_t n = std::min<std::uint64_t>(count - done, kEpoch - (index % kEpoch));
      program_.noise(
          {&params, nullptr, reinterpret_cast<std::uint8_t*>(noise_ + done), n, nullptr});
      done += n;
    }
    return noise_ + skipped;
  }

  std::uint64_t Scan(const Values& values) {
    if (program_.count == nullptr) {
      return program_.request.from.part.IsOpaque() ? kNoIndex
                                                   : ScanOneByOne(program_, values, report_);
    }
    const std::uint8_t* codes = values.src;
    const EventRanges& ranges = program_.ranges;
    const bool may_fail = !ranges.suspect.empty() && MayFail(program_, values);
    if (!may_fail && report_ == nullptr) return kNoIndex;
    if (program_.expose_codes.kernel.fn != nullptr) {
      RunStage(program_.expose_codes, codes, buffers_[0], WholeSteps(values.count));
      codes = buffers_[0];
    }
    const auto count = [&](List<CodeRange> some) {
      return CountIn(program_, some, codes, values.count);
    };
    if ((may_fail && program_.checks_range && count(ranges.suspect) != 0) ||
        (report_ != nullptr && count(ranges.uncertain) != 0)) {
      return ScanOneByOne(program_, values, report_);
    }
    if (report_ != nullptr) {
      report_->num_zeroed += count(ranges.zeroed);
      report_->num_clipped += may_fail ? count(ranges.clipped) : 0;
      report_->num_unrepresentable += may_fail ? count(ranges.unrepresentable) : 0;
    }
    return kNoIndex;
  }

  const Program& program_;
  CastReport* report_;
  alignas(kCacheLine) std::uint8_t buffers_[2][kBlockBytes];
  alignas(kCacheLine) std::uint16_t noise_[kMaxBlock + (2 * kMaxStep)];
};

// The values before `address` reaches a cache line, or 0 if no whole bytes of them get it there.
inline std::size_t ValuesToAlign(const Program& program, const void* address, std::size_t bits) {
  const std::size_t gap_bits = 8 * ((0 - reinterpret_cast<std::uintptr_t>(address)) % kCacheLine);
  const std::size_t count = gap_bits / bits;
  const bool whole = count * bits == gap_bits && count * program.src_bits % 8 == 0 &&
                     count * program.dst_bits % 8 == 0;
  return whole ? count : 0;
}

// Whether a large buffer still lacks its pages. The system will clear each through the cache, and
// then it is faster to store there too.
inline bool IsUntouched([[maybe_unused]] void* buffer, [[maybe_unused]] std::size_t size_bytes) {
#ifdef __linux__
  std::uint8_t* const middle = static_cast<std::uint8_t*>(buffer) + (size_bytes / 2);
  unsigned char is_resident = 1;
  mincore(middle - (reinterpret_cast<std::uintptr_t>(middle) % getpagesize()), 1, &is_resident);
  return (is_resident & 1) == 0;
#else
  return false;
#endif
}

// Whether a cast of this size leaves the caches anyway, so that its stores should bypass them.
inline bool ShouldStream(const Program& program, const Span& whole) {
  return program.stream != nullptr && whole.src != whole.dst &&
         BytesFor(whole.num_elements, program.SrcElementBits() + program.DstElementBits()) >=
             kStreamFromBytes &&
         !(program.dst_bits > program.src_bits &&
           IsUntouched(whole.dst, BytesFor(whole.num_elements, program.DstElementBits())));
}

// Returns the index of the first element that fails Overflow::kError, or CastReport::kNoIndex.
// Adds to the counts of `report`, if there is one.
inline std::uint64_t Run(const Program& program, const Span& span, CastReport* report,
                         bool stream) {
  const DefaultFloatState float_state(program.uses_float_state);
  Pipeline pipeline(program, report);
  Values rest(program, span);
  const std::uint64_t start = rest.first_index;
  std::uint64_t failed = kNoIndex;
  // Runs `n` values in pieces, until one fails.
  const auto run = [&](std::size_t n, std::size_t piece, const auto& convert) {
    while (n > 0 && failed == kNoIndex) {
      const Values values = rest.Take(program, std::min(n, piece));
      n -= values.count;
      failed = convert(values);
      if (failed != kNoIndex) {
        failed = (failed + values.first_index - start) / program.values_per_element;
      }
    }
  };
  const auto ragged = [&](const Values& values) { return pipeline.Ragged(values); };

  if (rest.count >= kAlignFrom) {
    const bool by_dst = stream || program.dst_bits >= program.src_bits;
    run(by_dst ? ValuesToAlign(program, rest.dst, program.dst_bits)
               : ValuesToAlign(program, rest.src, program.src_bits),
        kMaxStep, ragged);
  }
  if (stream && reinterpret_cast<std::uintptr_t>(rest.dst) % kCacheLine == 0) {
    // Short pieces keep reading and writing going at once. Each fills whole cache lines, and fits
    // a buffer.
    const std::size_t piece =
        std::min(program.block / 2,
                 std::max({std::size_t{1} << BitWidth((8 * kPrefetchPiece / program.src_bits) - 1),
                           kMaxStep, 8 * kCacheLine >> __builtin_ctzll(program.dst_bits)}));
    if (program.IsDirect(piece) && report == nullptr) {
      pipeline.StreamDirect(rest.Take(program, rest.count / piece * piece), piece);
    }
    run(rest.count / piece * piece, piece, [&](const Values& values) {
      PrefetchNextPages(values.src, piece * program.src_bits / 8);
      return pipeline.Block(values, true);
    });
    hwy::FlushStream();
  }
  const std::size_t step = pipeline.Scans() ? kMaxStep : program.step;
  const bool needs_blocks =
      program.stages.size() != 1 || program.noise != nullptr || pipeline.Scans();
  run(rest.count & ~(step - 1), needs_blocks ? program.block : rest.count,
      [&](const Values& values) { return pipeline.Block(values); });
  run(rest.count, kMaxStep, ragged);
  return failed;
}

}  // namespace dtypekit::internal::pipeline

#endif  // DTYPEKIT_KERNELS_PIPELINE_HPP_
