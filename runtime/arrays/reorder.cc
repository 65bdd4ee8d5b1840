#include "arrays/reorder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/exception.hpp"

namespace dtypekit::arrays {
namespace {

// Reversing all eight bytes also exchanges two 32-bit words, which the rotation undoes.
template <int kWordBytes>
std::uint64_t SwapWordsIn(std::uint64_t bits) {
  constexpr std::uint64_t kEvenBytes = 0x00FF00FF00FF00FF;
  if constexpr (kWordBytes == 2) return (bits & kEvenBytes) << 8 | (bits >> 8 & kEvenBytes);
  return std::rotl(__builtin_bswap64(bits), kWordBytes == 4 ? 32 : 0);
}

template <int kWordBytes>
void SwapWords(std::byte* data, std::size_t size_bytes) {
  const auto swap = [](std::byte* block, std::size_t block_bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, block, block_bytes);
    bits = SwapWordsIn<kWordBytes>(bits);
    std::memcpy(block, &bits, block_bytes);
  };
  const std::size_t whole = size_bytes / 8 * 8;
  for (std::size_t at = 0; at < whole; at += 8) swap(data + at, 8);
  swap(data + whole, size_bytes - whole);
}

DType UnsignedOfSize(std::size_t size_bytes) {
  return DTypeFromName(fmt::format("uint{}", size_bytes * 8)).value();
}

}  // namespace

void SwapBytes(std::byte* data, std::size_t size_bytes, int word_bytes) {
  if (word_bytes == 2) SwapWords<2>(data, size_bytes);
  if (word_bytes == 4) SwapWords<4>(data, size_bytes);
  if (word_bytes == 8) SwapWords<8>(data, size_bytes);
}

ColumnMajorArray::ColumnMajorArray(const std::byte* data, std::span<const std::uint64_t> shape,
                                   std::size_t item_bytes)
    : word_bytes_(std::min<std::size_t>(item_bytes, 8)), words_per_item_(item_bytes / word_bytes_) {
  words_.data = const_cast<std::byte*>(data);
  words_.dtype = UnsignedOfSize(word_bytes_);
  const auto add_axis = [&](std::uint64_t size, std::uint64_t stride) {
    if (size == 1) return;
    if (words_.rank == kMaxRank) {
      throw Error(
          "a Fortran-order array with this many axes cannot be reordered (the limit is "
          "{}); save it in C order",
          kMaxRank);
    }
    words_.sizes[words_.rank] = static_cast<std::int64_t>(size);
    words_.strides[words_.rank++] = static_cast<std::int64_t>(stride);
  };
  std::uint64_t stride = words_per_item_;
  for (const std::uint64_t size : shape) {
    add_axis(size, stride);
    stride *= size;
  }
  add_axis(words_per_item_, 1);
}

// Cuts the range into boxes: each fixes the outer axes, takes a run of one, and all of the rest.
void ColumnMajorArray::Gather(std::uint64_t first, std::uint64_t count, std::byte* out) const {
  auto at = static_cast<std::int64_t>(first * words_per_item_);
  const auto end = static_cast<std::int64_t>((first + count) * words_per_item_);
  while (at < end) {
    TensorView box = words_;
    std::int64_t box_words = 1;
    std::int64_t outer_index = at;
    bool inner_axes_are_whole = true;
    for (int axis = box.rank - 1; axis >= 0; --axis) {
      const std::int64_t size = words_.sizes[axis];
      const std::int64_t index = outer_index % size;
      outer_index /= size;
      box.offset += index * box.strides[axis];
      box.sizes[axis] = inner_axes_are_whole ? std::min(size - index, (end - at) / box_words) : 1;
      box_words *= box.sizes[axis];
      inner_axes_are_whole = box.sizes[axis] == size;
    }
    TensorView rows;
    Check(MakeTensorView(out, box.dtype, box.rank, box.sizes, &rows));
    Check(Cast(box, rows));
    at += box_words;
    out += box_words * word_bytes_;
  }
}

}  // namespace dtypekit::arrays
