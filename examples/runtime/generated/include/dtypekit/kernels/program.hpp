// A cast resolved to kernels. Programs are immutable and live as long as the process: the library
// builds them on demand, and generated code has them as constants.
#ifndef DTYPEKIT_KERNELS_PROGRAM_HPP_
#define DTYPEKIT_KERNELS_PROGRAM_HPP_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "dtypekit/cast_report.hpp"
#include "dtypekit/dtype_info.hpp"
#include "dtypekit/kernels/bit_access.hpp"
#include "dtypekit/kernels/float_state.hpp"
#include "dtypekit/kernels/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

class Catalog;

// All that decides a program. Modes are resolved, and storage is kPacked for whole bytes.
struct Request {
  Layout from;
  Layout to;
  Rounding rounding;
  Overflow overflow;
  Storage src_storage;
  Storage dst_storage;
  const Catalog* catalog = nullptr;  // the library's kernels for one target

  friend constexpr bool operator==(const Request& a, const Request& b) {
    return a.from == b.from && a.to == b.to && a.rounding == b.rounding &&
           a.overflow == b.overflow && a.src_storage == b.src_storage &&
           a.dst_storage == b.dst_storage && a.catalog == b.catalog;
  }
};

constexpr Request MakeRequest(const Layout& from, const Layout& to, Rounding rounding,
                              Overflow overflow, Storage src_storage, Storage dst_storage) {
  return {from,
          to,
          reference::Resolve(rounding, to.part),
          reference::Resolve(overflow, to.part),
          from.WidthBits() % 8 != 0 ? src_storage : Storage::kPacked,
          to.WidthBits() % 8 != 0 ? dst_storage : Storage::kPacked};
}

constexpr int StorageBits(const Layout& layout, Storage storage) {
  return storage == Storage::kPadded ? PaddedBits(layout.WidthBits()) : layout.WidthBits();
}

struct BoundKernel {
  KernelFn fn = nullptr;
  const void* params = nullptr;
};

struct Stage {
  BoundKernel kernel;
  BoundKernel fallback;  // takes over where `kernel` stops early
  std::size_t src_bits = 0;
  std::size_t dst_bits = 0;
  std::optional<KernelId> id = {};  // unless it has a fallback
};

// The source codes that have each event, as intervals in the form that Op::kCount takes.
struct EventRanges {
  List<CodeRange> zeroed;
  List<CodeRange> clipped;
  List<CodeRange> unrepresentable;
  List<CodeRange> uncertain;  // the event depends on the random bits
  List<CodeRange> suspect;    // all that may fail Overflow::kError
  Bits screen;  // for Op::kReaches: a block that stays below it has no suspect. 0 for none
};

// Stages work on *values*: elements, or their parts in a cast from complex to complex.
struct Program {
  // One that runs the scalar reference.
  constexpr explicit Program(const Request& asked)
      : request(asked),
        values_per_element(asked.from.IsComplex() && asked.to.IsComplex() ? 2 : 1),
        src_bits(StorageBits(asked.from, asked.src_storage) / values_per_element),
        dst_bits(StorageBits(asked.to, asked.dst_storage) / values_per_element) {}

  Request request;
  std::size_t values_per_element;
  std::size_t src_bits;  // of a value
  std::size_t dst_bits;

  List<Stage> stages;            // none: the scalar reference does it all
  std::size_t step = 8;          // a power of two that every stage's step divides
  std::size_t block = kMaxStep;  // the values that pass through the stages together
  bool uses_float_state = false;
  bool checks_range = false;  // Overflow::kError, and some value fails it
  KernelFn noise = nullptr;   // set if any stage needs random bits
  KernelFn stream = nullptr;
  KernelFn run_padded = nullptr;  // set if TryRunShort can run it

  EventRanges ranges;
  Stage expose_codes;  // if set, turns the source into the plain codes that `count` reads
  KernelFn count = nullptr;
  KernelFn reaches = nullptr;

  const char* name = "reference";

  // An element count with none of these bits is one call of one stage, and fills whole bytes.
  std::uint64_t indirect_counts = ~std::uint64_t{0};

  constexpr bool IsDirect(std::uint64_t num_elements) const {
    return (num_elements & indirect_counts) == 0;
  }
  constexpr std::size_t SrcElementBits() const { return src_bits * values_per_element; }
  constexpr std::size_t DstElementBits() const { return dst_bits * values_per_element; }
};

// Stages hand on their blocks in buffers of this size, which lie on the caller's stack.
inline constexpr std::size_t kBlockBytes = 4096;
inline constexpr std::size_t kMaxBlock = 2048;

// Op::kCopy
inline std::size_t Copy(const Args& args) {
  if (args.dst != args.src)
    std::memcpy(args.dst, args.src, BytesFor(args.count, args.Get<Bits>().first));
  return args.count;
}

// Both sides start at a byte.
struct Span {
  const std::uint8_t* src;
  std::uint8_t* dst;
  std::size_t num_elements;
  std::uint64_t seed;
  std::uint64_t first_index;

  // `begin` must fall on a byte on both sides.
  Span Slice(const Program& program, std::size_t begin, std::size_t end) const {
    return {src + BytesFor(begin, program.SrcElementBits()),
            dst + BytesFor(begin, program.DstElementBits()), end - begin, seed,
            first_index + begin};
  }
};

inline constexpr std::size_t kMaxValueBytes = 16;
// Below this many values, aligning costs more than it gains.
inline constexpr std::int64_t kAlignFrom = 8192;

// Goes on from where the stage's kernel stopped, in turns with its fallback.
[[gnu::noinline]] inline void FinishStage(const Stage& stage, const Args& whole, std::size_t done) {
  // After a quick kernel stops, more of the same is likely near. The fallback takes this many
  // values, and twice as many each time that the quick kernel then stops at once.
  constexpr std::size_t kFallbackRun = 2 * kMaxStep;
  Args args = whole;
  std::size_t fallback_run = kFallbackRun;
  for (bool falls_back = true; done < args.count; falls_back = !falls_back) {
    args.src += done * stage.src_bits / 8;
    args.dst += done * stage.dst_bits / 8;
    args.noise += args.noise == nullptr ? 0 : done;
    args.count -= done;
    const BoundKernel& kernel = falls_back ? stage.fallback : stage.kernel;
    done = kernel.fn({kernel.params, args.src, args.dst,
                      falls_back && fallback_run < args.count ? fallback_run : args.count,
                      args.noise});
    if (!falls_back) fallback_run = done < kFallbackRun ? 2 * fallback_run : kFallbackRun;
  }
}

inline void RunStage(const Stage& stage, const std::uint8_t* src, std::uint8_t* dst,
                     std::size_t count, const std::uint16_t* noise = nullptr) {
  const Args args{stage.kernel.params, src, dst, count, noise};
  const std::size_t done = stage.kernel.fn(args);
  if (DTYPEKIT_UNLIKELY(done < count)) FinishStage(stage, args, done);
}

// For a count that is direct, in the default floating-point state if the program needs it.
inline void RunDirect(const Program& program, const std::uint8_t* src, std::uint8_t* dst,
                      std::size_t num_elements) {
  RunStage(program.stages.front(), src, dst, num_elements);
}

// A short count cannot overflow, which spares the steps of BytesFor.
inline bool AreApart(const Program& program, const void* src, const void* dst, std::size_t count) {
  return src != nullptr && dst != nullptr &&
         !Overlap(src, ((count * program.src_bits) + 7) / 8, dst,
                  ((count * program.dst_bits) + 7) / 8);
}

// A small cast spends most of its time outside its kernel, so the usual ones get a short way.
// Returns false, having done nothing, if the call needs the checks or the work of the long way.
[[gnu::always_inline]] inline bool TryRunOneKernel(const Program& program, const void* src,
                                                   void* dst, std::uint64_t num_elements) {
  if (num_elements - 1 >= kAlignFrom || !program.IsDirect(num_elements) ||
      !AreApart(program, src, dst, num_elements)) {
    return false;
  }
  const DefaultFloatState float_state(program.uses_float_state);
  RunDirect(program, static_cast<const std::uint8_t*>(src), static_cast<std::uint8_t*>(dst),
            num_elements);
  return true;
}

// Gives the caller `result`, and returns whether every element was converted.
inline bool Publish(const CastReport& result, CastReport* report) {
  const bool converted = result.error_index == CastReport::kNoIndex;
  if (report != nullptr)
    *report = converted ? result : CastReport{.error_index = result.error_index};
  return converted;
}

// A call that moves this much leaves the caches anyway.
inline constexpr std::size_t kStreamFromBytes = std::size_t{24} << 20;

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_PROGRAM_HPP_
