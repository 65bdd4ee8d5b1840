#include "cast/run.hpp"

#include <hwy/cache_control.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cast/float_state.hpp"
#include "cast/prefetcher.hpp"
#include "dtypekit/noise.hpp"

namespace dtypekit::internal {
namespace {

using reference::Event;

constexpr std::uint64_t kNoIndex = CastReport::kNoIndex;
// After a quick kernel stops, more of the same is likely near. The fallback takes this many values,
// and twice as many each time that the quick kernel then stops at once.
constexpr std::size_t kFallbackRun = 2 * kMaxStep;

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

Exact ReadPart(const Program& program, const Values& values, std::size_t i, int part = 0) {
  const Format& from = program.request.from.part;
  const auto bit =
      static_cast<std::int64_t>(i * program.src_bits) + (std::int64_t{part} * from.width_bits);
  return Decode(from, ReadBits(values.src, bit, from.width_bits));
}

reference::Result ConvertOne(const Program& program, const Values& values, std::size_t i) {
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

void RunReference(const Program& program, const Values& values) {
  const int part_bits = program.request.to.part.width_bits;
  const int bits = static_cast<int>(program.dst_bits);
  for (std::size_t i = 0; i < values.count; ++i) {
    const auto bit = static_cast<std::int64_t>(i) * bits;
    const std::uint64_t result = ConvertOne(program, values, i).bits;
    WriteBits(values.dst, bit, bits > 8 ? part_bits : bits, result);
    if (bits > 8 && bits > part_bits) WriteBits(values.dst, bit + part_bits, part_bits, 0);
  }
}

// Returns the first value that fails Overflow::kError.
std::uint64_t ScanOneByOne(const Program& program, const Values& values, CastReport* report) {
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

std::size_t WholeSteps(std::size_t count) { return (count + kMaxStep - 1) / kMaxStep * kMaxStep; }

// False only if no value is out of range. An imaginary part that is dropped only makes the screen
// more cautious.
bool MayFail(const Program& program, const Values& values) {
  const std::optional<Bits>& screen = program.ranges.screen;
  return !screen ||
         program.reaches({&*screen, values.src, nullptr,
                          BytesFor(WholeSteps(values.count), program.src_bits), nullptr}) != 0;
}

std::size_t CountIn(const Program& program, const std::vector<CodeRange>& ranges,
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
    const auto count = [&](const std::vector<CodeRange>& some) {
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
std::size_t ValuesToAlign(const Program& program, const void* address, std::size_t bits) {
  const std::size_t gap_bits = 8 * ((0 - reinterpret_cast<std::uintptr_t>(address)) % kCacheLine);
  const std::size_t count = gap_bits / bits;
  const bool whole = count * bits == gap_bits && count * program.src_bits % 8 == 0 &&
                     count * program.dst_bits % 8 == 0;
  return whole ? count : 0;
}

}  // namespace

void FinishStage(const Stage& stage, const Args& whole, std::size_t done) {
  Args args = whole;
  std::size_t fallback_run = kFallbackRun;
  for (bool falls_back = true; done < args.count; falls_back = !falls_back) {
    args.src += done * stage.src_bits / 8;
    args.dst += done * stage.dst_bits / 8;
    args.noise += args.noise == nullptr ? 0 : done;
    args.count -= done;
    const BoundKernel& kernel = falls_back ? stage.fallback : stage.kernel;
    done = kernel.fn({kernel.params.get(), args.src, args.dst,
                      falls_back ? std::min(args.count, fallback_run) : args.count, args.noise});
    if (!falls_back) fallback_run = done < kFallbackRun ? 2 * fallback_run : kFallbackRun;
  }
}

bool IsUntouched(void* buffer, std::size_t size_bytes) {
  std::uint8_t* const middle = static_cast<std::uint8_t*>(buffer) + (size_bytes / 2);
  unsigned char is_resident = 1;
  mincore(middle - (reinterpret_cast<std::uintptr_t>(middle) % getpagesize()), 1, &is_resident);
  return (is_resident & 1) == 0;
}

bool ShouldStream(const Program& program, const Span& whole) {
  return program.stream != nullptr && whole.src != whole.dst &&
         BytesFor(whole.num_elements, program.SrcElementBits() + program.DstElementBits()) >=
             kStreamFromBytes &&
         !(program.dst_bits > program.src_bits &&
           IsUntouched(whole.dst, BytesFor(whole.num_elements, program.DstElementBits())));
}

std::uint64_t Run(const Program& program, const Span& span, CastReport* report, bool stream) {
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
    const std::size_t piece = std::min(
        program.block / 2, std::max({std::bit_ceil(8 * kPrefetchPiece / program.src_bits), kMaxStep,
                                     8 * kCacheLine >> std::countr_zero(program.dst_bits)}));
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

std::uint64_t CountClipped(const Program& program, const Span& span) {
  const Values values(program, span);
  if (program.count != nullptr) {
    if (!MayFail(program, values)) return 0;
    const std::size_t num_suspects =
        CountIn(program, program.ranges.suspect, values.src, values.count);
    if (num_suspects == 0) return 0;
    if (program.request.rounding != Rounding::kStochastic)
      return CountIn(program, program.ranges.clipped, values.src, values.count);
  }
  CastReport report;
  ScanOneByOne(program, values, &report);
  return report.num_clipped;
}

void StreamBytes(KernelFn stream, const std::uint8_t* src, std::uint8_t* dst,
                 std::size_t size_bytes) {
  const std::size_t head =
      std::min((0 - reinterpret_cast<std::uintptr_t>(dst)) % kCacheLine, size_bytes);
  const std::size_t lines = (size_bytes - head) / kCacheLine * kCacheLine;
  std::memcpy(dst, src, head);
  stream({nullptr, src + head, dst + head, lines, nullptr});
  std::memcpy(dst + head + lines, src + head + lines, size_bytes - head - lines);
}

Exact OffendingValue(const Program& program, const Span& span, std::size_t index) {
  const Values values(program, span);
  const std::size_t first = index * program.values_per_element;
  const bool is_first = IsError(ConvertOne(program, values, first).event);
  return ReadPart(program, values, is_first ? first : first + program.values_per_element - 1);
}

}  // namespace dtypekit::internal
