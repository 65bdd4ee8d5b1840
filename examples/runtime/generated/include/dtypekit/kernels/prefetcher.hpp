// Reads ahead in an array that is far larger than the caches.
#ifndef DTYPEKIT_KERNELS_PREFETCHER_HPP_
#define DTYPEKIT_KERNELS_PREFETCHER_HPP_

#include <cstddef>
#include <cstdint>

namespace dtypekit::internal {

inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kPrefetchPiece = 512;

// Call this before reading each piece, in order and about kPrefetchPiece bytes at a time. It asks
// for as many lines of the next group of pages, one from each page in turn. The processor's own
// prefetcher then runs in all those pages at once, which is half as fast again as in one.
//
// GCC 12 takes a function that only prefetches for one without effect, unless it is inlined.
[[gnu::always_inline]] inline void PrefetchNextPages(const void* piece, std::size_t size_bytes) {
  constexpr std::size_t kPageBytes = 4096;
  constexpr std::size_t kPages = 8;
  constexpr std::size_t kGroupLines = kPages * kPageBytes / kCacheLine;
  // Integers, since a prefetch may lie past the array. It is no access, and never faults.
  const std::uintptr_t first =
      reinterpret_cast<std::uintptr_t>(piece) / kCacheLine / kPages * kPages;
  for (std::uintptr_t line = first; line < first + (size_bytes / kCacheLine); line += kPages) {
    const std::uintptr_t top =
        ((line / kGroupLines + 1) * kGroupLines + (line % kGroupLines / kPages)) * kCacheLine;
#pragma GCC unroll 8
    for (std::size_t page = 0; page < kPages; ++page)
      __builtin_prefetch(reinterpret_cast<const void*>(top + (page * kPageBytes)), 0, 2);
  }
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_PREFETCHER_HPP_
