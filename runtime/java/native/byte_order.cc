#include "java/native/byte_order.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "cast/parallel.hpp"
#include "common/fail.hpp"
#include "dtypekit/registry.hpp"

// SSE2, which is all that x86-64 promises, has no byte shuffle.
#if defined(__x86_64__) && defined(__GLIBC__)
#define DTYPEKIT_WITH_SHUFFLES [[gnu::target_clones("avx2", "default")]]
#else
#define DTYPEKIT_WITH_SHUFFLES
#endif

namespace dtypekit::java {
namespace {

// Small enough that a piece is still in the first-level cache for its second pass.
constexpr std::uint64_t kPieceBytes = 8192;

template <std::size_t kWordBytes>
[[gnu::always_inline]] inline void ReverseWords(const std::uint8_t* src, std::uint8_t* dst,
                                                std::size_t size_bytes) {
  using Block [[gnu::vector_size(16)]] = std::uint8_t;
  std::size_t i = 0;
  for (; i + sizeof(Block) <= size_bytes; i += sizeof(Block)) {
    Block block;
    std::memcpy(&block, src + i, sizeof(block));
    [&]<std::size_t... kLane>(std::index_sequence<kLane...>) {
      block = __builtin_shufflevector(block, block, (kLane ^ (kWordBytes - 1))...);
    }(std::make_index_sequence<sizeof(Block)>());
    std::memcpy(dst + i, &block, sizeof(block));
  }
  for (; i < size_bytes; i += kWordBytes) {
    std::memmove(dst + i, src + i, kWordBytes);
    std::reverse(dst + i, dst + i + kWordBytes);
  }
}

DTYPEKIT_WITH_SHUFFLES void Swap(int word_bits, const std::uint8_t* src, std::uint8_t* dst,
                                 std::size_t size_bytes) {
  if (word_bits == 16) ReverseWords<2>(src, dst, size_bytes);
  if (word_bits == 32) ReverseWords<4>(src, dst, size_bytes);
  if (word_bits == 64) ReverseWords<8>(src, dst, size_bytes);
}

}  // namespace

Status CastInByteOrder(const Side& src, const Side& dst, std::uint64_t num_elements,
                       const CastOptions& options, CastReport* report) noexcept {
  const Registry& registry = options.registry != nullptr ? *options.registry : Registry::Builtin();
  const Layout from = registry.Find(src.dtype)->layout;
  const Layout to = registry.Find(dst.dtype)->layout;
  const auto bytes = [](const Layout& layout, Storage storage, std::uint64_t count) {
    return ((count *
             (storage == Storage::kPadded ? PaddedBits(layout.WidthBits()) : layout.WidthBits())) +
            7) /
           8;
  };
  const auto src_bytes = [&](std::uint64_t count) {
    return bytes(from, options.src_storage, count);
  };
  const auto dst_bytes = [&](std::uint64_t count) { return bytes(to, options.dst_storage, count); };

  // Pieces would hide an overlap from the cast, lose its threads and change the index in an error.
  const bool overlaps = src.data < dst.data + dst_bytes(num_elements) &&
                        dst.data < src.data + src_bytes(num_elements);
  const bool at_once = overlaps || options.num_threads != 1 || options.overflow == Overflow::kError;
  const std::uint64_t piece =
      at_once ? num_elements
              : 8 * kPieceBytes / PaddedBits(std::max(from.WidthBits(), to.WidthBits()));

  alignas(64) std::uint8_t small[kPieceBytes];
  std::unique_ptr<std::uint8_t[]> large;
  if (src.big_endian && src_bytes(piece) > kPieceBytes) {
    large.reset(new (std::nothrow) std::uint8_t[src_bytes(piece)]);
    if (!large)
      return internal::Fail(Status::kOutOfMemory, "no memory to change the source's byte order");
  }
  CastOptions shifted = options;
  std::uint64_t begin = 0;
  do {
    const std::uint64_t count = std::min(piece, num_elements - begin);
    const std::uint8_t* input = src.data + src_bytes(begin);
    std::uint8_t* output = dst.data + dst_bytes(begin);
    if (src.big_endian) {
      std::uint8_t* staged = large ? large.get() : small;
      Swap(PaddedBits(from.part.width_bits), input, staged, src_bytes(count));
      input = staged;
    }
    shifted.first_index = options.first_index + begin;
    CastReport part;
    const Status status = Cast(input, src.dtype, output, dst.dtype, count, shifted,
                               report != nullptr ? &part : nullptr);
    if (status != Status::kSuccess) return status;
    if (report != nullptr) internal::Accumulate(part, *report);
    if (dst.big_endian) Swap(PaddedBits(to.part.width_bits), output, output, dst_bytes(count));
    begin += count;
  } while (begin < num_elements);
  return Status::kSuccess;
}

}  // namespace dtypekit::java
