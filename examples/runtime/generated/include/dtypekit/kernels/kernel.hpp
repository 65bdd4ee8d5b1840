// What a kernel is, and the constants that each kind takes. Formats reach kernels only as these
// run-time constants, so loops multiply by storage width and not by dtype.
#ifndef DTYPEKIT_KERNELS_KERNEL_HPP_
#define DTYPEKIT_KERNELS_KERNEL_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/codebook.hpp"

namespace dtypekit::internal {

// No kernel handles more values at a time.
inline constexpr std::size_t kMaxStep = 64;

struct Args {
  const void* params;
  const std::uint8_t* src;
  std::uint8_t* dst;
  // Rounded up to the kernel's step, this many values are read and written.
  std::size_t count;
  const std::uint16_t* noise;

  // A copy, so that the compiler knows that stores leave it alone and keeps it in registers.
  template <class Params>
  Params Get() const {
    return *static_cast<const Params*>(params);
  }
};

// Returns how many values it converted: at least `count`, unless it has a fallback for the rest.
using KernelFn = std::size_t (*)(const Args&);

struct Kernel {
  KernelFn fn = nullptr;
  std::size_t step = 1;
};

enum class Op : std::uint8_t {
  kCopy,             // Bits: values of `first` bits. Every target has it, the reference too
  kFused,            // with a FusedVariant: between formats that processors convert
  kUnpack,           // a bit stream to padded values
  kPack,             // the reverse
  kMask,             // Bits: keeps those of `first`
  kSignExtend,       // Bits: from the low `first` bits
  kScale,            // Bits: multiplies floats by 2^`first`, a signed number
  kReplaceInfinity,  // Bits: lowers magnitudes equal to `first` by `second`
  kClamp,            // ClampParams; the variant is 1 for signed lanes
  kToBool,           // Bits: whether any of `first` is set
  kLowPart,          // truncates integers, or drops imaginary parts
  kZeroExtend,       // adds imaginary parts
  kShiftUp,          // widens a float that is the top half of another
  kTable,            // TableParams, with a TableShape
  kLookUp,           // LookUpParams: a codebook's codes to float32
  kSearch,           // SearchParams, with a Rounder: float32 or float64 to a codebook's codes
  kDecodeLanes,      // TableParams, with a LaneDecoding
  kEncodeLanes,      // LaneEncodeParams, with a LaneEncoding
  kDecode,           // DecodeParams: any float to float32 or float64
  kDecodeQuick,      // the same, until it meets an infinity or NaN
  kEncode,           // EncodeParams, with a Rounder: an IEEE float to any narrower float
  kEncodeTop,        // the same, from the top half of each source value and a sticky bit
  kEncodeNormal,     // the same, at half the width, until a result is not normal or zero
  kEncodeByte,       // the same, to signed formats of up to 8 bits, until an extreme value
  kEncodePower,      // the same, to the nearest unsigned power of two, until an extreme value
  kSticky,           // with a StickySource: to a float32, rounded to odd
  kRoundInt64,       // RounderParams, with a Rounder: int64 to float64
  kRoundUint64,
  kRoundToInteger,  // WrapParams, with a Rounding: a float to an integral float
  kDitherToByte,    // float32 to a saturated byte, stochastically; the variant is 1 if signed
  kDitherToFloat,   // DitherParams: the same to a float, until an infinity or NaN
  kNoise,           // NoiseParams
  kCount,           // CodeRange: returns how many values lie in it
  kReaches,         // Bits: returns whether 16 bits, under the mask `first`, reach `second`
  kTranspose,       // TransposeParams: `count` rows become columns
  kStrided,         // StridedParams: gathers `count` values and touches nothing past them
  kWindows,         // WindowParams: gathers a pattern `count` times
  kRunPadded,       // a Program: runs it on at most kMaxStep values, and touches nothing past them
  kStream,          // copies aligned cache lines past the cache
};

struct KernelId {
  Op op = Op::kCopy;
  int src_bits = 0;
  int dst_bits = 0;
  int variant = 0;

  constexpr std::uint32_t Key() const {
    return static_cast<std::uint32_t>(op) << 24 | src_bits << 16 | dst_bits << 8 | variant;
  }
  friend constexpr bool operator==(const KernelId& a, const KernelId& b) {
    return a.Key() == b.Key();
  }
};

struct Bits {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

// The codes that lie from `first` to `first` + `width` under the mask.
struct CodeRange {
  std::uint64_t first = 0;
  std::uint64_t width = 0;
  std::uint64_t mask = ~std::uint64_t{0};
};

struct ClampParams {
  int lowest;
  int highest;
  int mask;
};

struct WrapParams {
  double modulus;  // 0 for none
};

struct NoiseParams {
  std::uint32_t counter;
  std::uint32_t key;
};

// Both counts must be multiples of the kernel's step. Strides are in bytes.
struct TransposeParams {
  std::size_t columns;
  std::ptrdiff_t src_row_stride;
  std::ptrdiff_t dst_row_stride;
};

// The kernel takes strides of -1, 0, 2, 3 and 4 values, and returns how many it gathered.
struct StridedParams {
  std::ptrdiff_t stride;
};

// Each vector of the result takes its bytes from a few *windows* of the source. Both are as long as
// the kernel's step. The last vector of a repeat may reach into the next repeat.
struct WindowParams {
  static constexpr std::uint8_t kNone = 0x80;

  const std::ptrdiff_t* starts;
  const std::uint8_t* indices;  // for each window and byte of the result: where it lies, or kNone
  std::size_t num_windows;
  std::size_t windows_per_vector;
  std::ptrdiff_t src_stride;
  std::ptrdiff_t dst_stride;
};

enum class Rounder : std::uint8_t { kNearestEven, kThreshold, kStochastic };

// Any deterministic mode rounds away from zero when the fraction exceeds a threshold, and the
// threshold is complemented for odd results or for negative ones. See rounding-inl.h.
struct RounderParams {
  std::uint64_t threshold;  // in the top bits
  std::uint64_t flip_if_whole_has;
  bool flip_if_negative;
};

struct EncodeParams {
  RounderParams rounder;
  int source_mantissa_bits;  // those within the lane
  int dropped_bits;          // from a normal result
  int min_normal_field;      // the source's exponent field at the target's lowest normal binade
  int padding_bits;
  std::uint64_t source_infinity;
  std::uint64_t sign_mask;
  std::uint64_t limits[2];  // the highest magnitude codes, for positive and negative values
  std::uint64_t infinity_codes[2];
  std::uint64_t nan_code;
  bool drops_sign_of_zero;

  // Unsigned formats, those without zero, and those that reach below the source's normals.
  bool irregular;
  bool has_zero;
  std::uint64_t doubling;     // the source's lowest normal, to give it one more binade
  std::uint64_t code_offset;  // the codes that a zero and subnormals would take
  std::uint64_t zero_codes[2];
  std::uint64_t negative_code;
};

struct EncodeByteParams {
  EncodeParams general;
  // For a float32 source: see MagnitudeByAddition.
  std::uint32_t lowest_normal;
  std::uint32_t magic_offset;
  std::uint32_t weights;
  int shift;
};

// The first three are bits of a float32.
struct DitherParams {
  std::int32_t lowest_normal;
  std::int32_t limit;           // what the highest code stands for
  std::int32_t to_fixed_point;  // turns `lowest_normal` into its code times 2^16
  int shift;                    // does the same for the source's bits
  std::uint8_t sign_mask;
  bool drops_sign_of_zero;
};

struct EncodePowerParams {
  int mantissa_bits;  // of the source's top 16 bits
  int rebias;
  int limit;
  // The source's top 16 bits must be 0 or lie in this range.
  int first_normal;
  int infinity;
};

enum class StickySource : std::uint8_t { kInt, kUint, kFloat };
// Op::kSticky keeps at least so many, two more than float16 has. So few stay exact as float32
// subnormals down to 2^-136, and all below that rounds to zero in bfloat16.
inline constexpr int kStickyMantissaBits = 13;

struct EncodeNormalParams {
  RounderParams rounder;
  int low_bits_kept;  // mantissa bits that come from the low half
  // These three are magnitudes of the source's top half.
  std::uint64_t rebias;
  std::uint64_t first_normal;
  std::uint64_t num_normal;
};

struct DecodeParams {
  int padding_bits;
  int mantissa_shift;
  int sign_shift;
  std::uint64_t magnitude_mask;
  std::uint64_t sign_mask;
  std::uint64_t rebias;          // added to the shifted magnitude
  std::uint64_t num_subnormals;  // zero included
  std::uint64_t max_finite;
  std::uint64_t infinity;  // a magnitude code, or one that never occurs
  bool nan_is_negative_zero;
  float scale;  // kDecodeQuick: undoes the change of bias
};

struct LookUpParams {
  Codebook codebook;
  std::size_t size;  // of all codes, listed or not
};

// A binary search among a codebook's values. Floats compare by their *keys*, integers of their
// width that rise with the value. Arrays have room to load a whole vector from any entry in use.
template <class Float, class Key>
struct SearchParams {
  static constexpr int kRoom = Codebook::kMaxSize + kMaxStep;

  int depth;
  // The last key of each left branch. Level k of the tree starts at entry 2^k.
  Key tree[kRoom];
  Key codes[kRoom];     // by rank
  Float values[kRoom];  // by rank, for stochastic rounding
  // NaN, and all outside this range, becomes `other_code`.
  Float lowest;
  Float highest;
  Key other_code;
};

enum class TableShape : std::uint8_t { kNibble, kTwoPatches, kAnyPatches };

// A 256-entry table for byte shuffles, which index only 16. With x = 16 * row + column, each
// byte of a result is
//
//   by_row[row] + by_column[column] + (patch.by_column[column] if x & fold lies in patch.row)
//
// Normal floats fit the first two terms, so only subnormals and the top codes need patches, and
// `fold` lets both signs share them.
struct TableParams {
  static constexpr int kPlanes = 2;  // the result's top two bytes, lower first; or its only one

  struct Patch {
    std::uint8_t row;  // times 16
    std::uint8_t by_column[kPlanes][16];
  };
  // What most tables need, and kernels keep in registers.
  struct Core {
    std::uint8_t by_row[kPlanes][16];
    std::uint8_t by_column[kPlanes][16];
    Patch patches[2];
    std::uint8_t fold;
  };

  Core core;
  Patch more_patches[14];
  int num_patches;
  alignas(64) std::uint8_t whole[kPlanes][256];  // for targets with no shuffle, or a wider one
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_KERNEL_HPP_
