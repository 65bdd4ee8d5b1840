// A cast resolved to kernels. Programs are immutable and live as long as the process.
#ifndef DTYPEKIT_CAST_PROGRAM_HPP_
#define DTYPEKIT_CAST_PROGRAM_HPP_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cast/catalog.hpp"
#include "cast/kernel.hpp"
#include "dtypekit/reference.hpp"

namespace dtypekit::internal {

// All that decides a program. Modes are resolved, and storage is kPacked from 8 bits on.
struct Request {
  Layout from;
  Layout to;
  Rounding rounding;
  Overflow overflow;
  Storage src_storage;
  Storage dst_storage;
  const Catalog* catalog;

  friend bool operator==(const Request&, const Request&) = default;
};

constexpr int StorageBits(const Layout& layout, Storage storage) {
  return storage == Storage::kPadded && layout.WidthBits() < 8 ? 8 : layout.WidthBits();
}

struct BoundKernel {
  KernelFn fn = nullptr;
  std::shared_ptr<const void> params;
};

struct Stage {
  BoundKernel kernel;
  BoundKernel fallback;  // takes over where `kernel` stops early
  std::size_t src_bits;
  std::size_t dst_bits;
  std::optional<KernelId> id = {};  // if it is one kernel of the catalog's
};

// The source codes that have each event, as intervals in the form that Op::kCount takes.
struct EventRanges {
  std::vector<CodeRange> zeroed;
  std::vector<CodeRange> clipped;
  std::vector<CodeRange> unrepresentable;
  std::vector<CodeRange> uncertain;  // the event depends on the random bits
  std::vector<CodeRange> suspect;    // all that may fail Overflow::kError
  std::optional<Bits> screen;        // for Op::kReaches: a block that stays below it has no suspect
};

// Stages work on *values*: elements, or their parts in a cast from complex to complex.
struct Program {
  Request request;
  std::size_t values_per_element = 1;
  std::size_t src_bits = 0;  // of a value
  std::size_t dst_bits = 0;

  std::vector<Stage> stages;  // none: the scalar reference does it all
  std::size_t step = 8;       // a power of two that every stage's step divides
  std::size_t block = 0;      // the values that pass through the stages together
  bool uses_float_state = false;
  bool checks_range = false;  // Overflow::kError, and some value fails it
  KernelFn noise = nullptr;   // set if any stage needs random bits
  KernelFn stream = nullptr;
  KernelFn run_padded = nullptr;  // set if TryRunShort can run it

  EventRanges ranges;
  Stage expose_codes{};  // if set, turns the source into the plain codes that `count` reads
  KernelFn count = nullptr;
  KernelFn reaches = nullptr;

  std::string name;

  // An element count with none of these bits is one call of one stage, and fills whole bytes.
  std::uint64_t indirect_counts = ~std::uint64_t{0};

  bool IsDirect(std::uint64_t num_elements) const { return (num_elements & indirect_counts) == 0; }
  std::size_t SrcElementBits() const { return src_bits * values_per_element; }
  std::size_t DstElementBits() const { return dst_bits * values_per_element; }
};

// Stages hand on their blocks in buffers of this size, which lie on the caller's stack.
inline constexpr std::size_t kBlockBytes = 4096;
inline constexpr std::size_t kMaxBlock = 2048;

Program BuildProgram(const Request& request);

// Builds each program once. Takes no lock, so it is safe in a forked child.
const Program& CachedProgram(const Request& request);

// Changes only the storage of codes under 8 bits.
inline const Program& RepackingProgram(int bits, Storage from, Storage to, const Catalog* catalog) {
  const Layout codes{{Encoding::kInt, static_cast<std::uint8_t>(bits)}};
  return CachedProgram({codes, codes, Rounding::kTowardZero, Overflow::kWrap, from, to, catalog});
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_PROGRAM_HPP_
