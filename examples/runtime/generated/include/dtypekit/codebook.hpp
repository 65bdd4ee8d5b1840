// The values of a dtype that lists them.
// Depends on nothing generated, so the schema library can use it too.
#ifndef DTYPEKIT_CODEBOOK_HPP_
#define DTYPEKIT_CODEBOOK_HPP_

#include <cstdint>

#include "dtypekit/macros.hpp"

namespace dtypekit {

// Up to 256 float32 values, given by their bits. Each is finite or NaN.
struct Codebook {
  static constexpr int kMaxSize = 256;
  // Magnitudes stay below 2^kEndExponent, which lets 64-bit arithmetic round to them exactly.
  static constexpr int kEndExponent = 60;
  static constexpr std::uint32_t kNan = 0x7FC00000;

  // Rises with a float32's value, and puts -0 just below 0.
  static DTYPEKIT_CONSTEXPR std::int32_t OrderKey(std::uint32_t bits) {
    return static_cast<std::int32_t>((bits >> 31) != 0 ? bits ^ 0x7FFFFFFF : bits);
  }

  DTYPEKIT_CONSTEXPR Codebook(const std::uint32_t* listed, int count) : size(count) {
    for (int code = 0; code < kMaxSize; ++code) values[code] = code < count ? listed[code] : kNan;
    for (int code = 0; code < count; ++code) {
      if (values[code] != kNan) {
        Insert(code);
      } else if (nan_code < 0) {
        nan_code = code;
      }
    }
  }

  // The bits of the value with `rank` values below it.
  DTYPEKIT_CONSTEXPR std::uint32_t Ranked(int rank) const { return values[order[rank]]; }

  friend DTYPEKIT_CONSTEXPR bool operator==(const Codebook& a, const Codebook& b) {
    bool equal = a.size == b.size;
    for (int code = 0; equal && code < a.size; ++code) equal = a.values[code] == b.values[code];
    return equal;
  }

  std::uint32_t values[kMaxSize] = {};  // by code; those past `size` read as NaN
  std::uint8_t order[kMaxSize] = {};    // by rising value, the lowest code of each
  int size = 0;
  int num_ranked = 0;
  int nan_code = -1;  // the first listed NaN, if any

 private:
  DTYPEKIT_CONSTEXPR void Insert(int code) {
    const std::int32_t key = OrderKey(values[code]);
    int rank = 0;
    for (int end = num_ranked; rank < end;) {
      const int middle = (rank + end) / 2;
      if (OrderKey(Ranked(middle)) < key) {
        rank = middle + 1;
      } else {
        end = middle;
      }
    }
    if (rank < num_ranked && Ranked(rank) == values[code]) return;
    for (int i = num_ranked++; i > rank; --i) order[i] = order[i - 1];
    order[rank] = static_cast<std::uint8_t>(code);
  }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_CODEBOOK_HPP_
