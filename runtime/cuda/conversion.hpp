// A conversion reduced to a route and constants, which the vector kernels take at run time.
#ifndef DTYPEKIT_CUDA_CONVERSION_HPP_
#define DTYPEKIT_CUDA_CONVERSION_HPP_

#include <cstdint>
#include <optional>

#include "dtypekit/reference.hpp"

namespace dtypekit::gpu {

// From codes of 16 bits or more to float32.
struct Reader {
  enum class Kind { kFloat32, kFloat64, kBfloat16, kFloat16, kOther16, kInt };

  Kind kind = Kind::kFloat32;
  bool is_signed = false;
  bool to_odd = false;  // where float32 lacks the value; otherwise to nearest even

  std::uint32_t mask = 0;  // kFloat32: clears the padding
  // kOther16: a magnitude code, shifted left and read as a float32, times `rebias` is its value.
  int shift = 0;
  float rebias = 1;
  std::uint32_t max_code = 0;
  std::uint32_t infinity_code = 0;  // out of reach if there is none
  std::uint32_t nan_code = 0;
};

// From float32 to codes of up to 32 bits. Pairs of constants are for positive and negative values.
struct Writer {
  enum class Kind {
    kFloat32,
    kInt32,
    kBool,
    kAdderFloat,  // to nearest even, or stochastically
    kAnyFloat,
    kNearestInt,
    kTruncatedInt,
    kAnyInt
  };
  // An instruction that gives the same codes as `kind`, on the GPUs that have it.
  enum class Hardware { kNone, kBfloat16, kFloat16, kE4M3, kE5M2 };

  Kind kind = Kind::kFloat32;
  Hardware hardware = Hardware::kNone;
  Rounding rounding = Rounding::kNearestEven;

  // The last place is bit `shift` of a float32, and stays put below the exponent field `min_field`.
  int shift = 0;
  std::uint32_t min_field = 1;
  // Added to the 32 bits below the last place, as is the last place's bit & `parity`.
  std::uint32_t increment[2] = {};
  std::uint32_t parity = 0;

  std::uint32_t limit[2] = {};  // the magnitude code of a finite value out of range
  std::uint32_t infinity[2] = {};
  std::uint32_t nan = 0;
  std::uint32_t sign = 0;
  bool has_negative_zero = true;
  int padding = 0;

  // kAdderFloat.
  float top = 0;  // the value of `limit`, were it finite
  float min_normal = 0;
  float shifter = 0;     // 2^shift
  float last_place = 0;  // of 1
  float rebias = 1;      // takes min_normal to that of float32

  // Integers of up to 16 bits.
  std::int32_t lowest = 0;
  std::int32_t highest = 0;
  std::uint32_t mask = 0;
};

struct Conversion {
  enum class Route {
    kTable,    // of the reference's results, for sources of up to 8 bits
    kClamp,    // integers, and copies
    kFloat32,  // reader, then writer
    kFloat64   // to float64, or through it to a wide integer
  };

  Route route = Route::kTable;
  Format from;
  Format to;
  reference::Modes modes;
  Reader reader;
  Writer writer;
  // The target's range, within that of the source for kClamp and that of int64 for kFloat64.
  std::int64_t lowest = 0;
  std::uint64_t highest = 0;
};

// Each gives nothing where only the reference will do. The modes are resolved.
std::optional<Reader> PlanReader(const Format& from);
std::optional<Writer> PlanWriter(const Format& to, const reference::Modes& modes);
std::optional<Conversion> PlanConversion(const Format& from, const Format& to,
                                         const reference::Modes& modes);

}  // namespace dtypekit::gpu

#endif  // DTYPEKIT_CUDA_CONVERSION_HPP_
