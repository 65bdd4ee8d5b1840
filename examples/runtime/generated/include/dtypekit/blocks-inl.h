// Decodes the blocks of a weight format into registers, inside your own Highway loop. It needs
// C++17 and Highway, and nothing linked. Include it as you include <hwy/highway.h>.
//
//   const BlockTag<block_layouts::kQ4K> d;
//   DecodeBlock<block_layouts::kQ4K>(d, {records}, block, [&](auto weights, auto index) HWY_ATTR {
//     sum = MulAdd(weights, LoadU(d, x + (block * 256) + index), sum);
//   });
#if defined(DTYPEKIT_BLOCKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_BLOCKS_INL_H_
#undef DTYPEKIT_BLOCKS_INL_H_
#else
#define DTYPEKIT_BLOCKS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "dtypekit/block_layout.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {

// The start of each tensor, in the order of the schema entry. Records are one tensor.
struct BlockTensors {
  const void* tensors[kMaxStoredTensors];
};

namespace blocks {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t kMaxLanes = HWY_HAVE_SCALABLE ? 4 : 16;
// Without an instruction for it, Highway 1.4 widens float16's infinities and NaNs as if finite.
inline constexpr bool kWidensHalfExactly = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

// table[index], for indices below kSize. With kSize up to 16 the table has that many entries.
template <std::size_t kSize, class D>
HWY_INLINE hn::VFromD<D> LookUp(D d, const float* HWY_RESTRICT table,
                                hn::VFromD<hn::RebindToSigned<D>> index) {
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  if constexpr (kSize == kLanes && kLanes > 1) {
    return hn::TableLookupLanes(hn::LoadU(d, table), hn::IndicesFromVec(d, index));
  } else if constexpr (kSize == 2 * kLanes && kLanes > 1) {
    return hn::TwoTablesLookupLanes(d, hn::LoadU(d, table), hn::LoadU(d, table + kLanes),
                                    hn::IndicesFromVec(d, index));
  } else if constexpr (kSize < kLanes) {
    return hn::TableLookupLanes(hn::LoadN(d, table, kSize), hn::IndicesFromVec(d, index));
  } else {
    return hn::GatherIndex(d, table, index);
  }
}

// Rounds float32 values to the nearest of a float of 16 bits. Below its normal range they must be
// exact in it already, as its own values times an integer are.
class Narrowing {
 public:
  constexpr explicit Narrowing(const Format& format)
      : dropped_bits_(23 - format.mantissa_bits),
        headroom_(format.exponent_bits == 5 ? 0x1p112F : 1) {}

  template <class D>
  HWY_INLINE hn::VFromD<D> operator()(D d, hn::VFromD<D> value) const {
    const hn::RebindToUnsigned<D> du;
    const std::uint32_t unit = 1U << dropped_bits_;
    const auto bits = hn::BitCast(du, value);
    const auto odd = hn::And(hn::ShiftRightSame(bits, dropped_bits_), hn::Set(du, 1));
    const auto carried = hn::Add(hn::Add(bits, odd), hn::Set(du, (unit / 2) - 1));
    const auto rounded = hn::BitCast(d, hn::And(carried, hn::Set(du, 0 - unit)));
    // What is past its range overflows on the way up.
    return hn::Mul(hn::Mul(rounded, hn::Set(d, headroom_)), hn::Set(d, 1 / headroom_));
  }

 private:
  int dropped_bits_;
  float headroom_;
};

// How many numbers of an operand a block needs.
constexpr std::size_t CountOf(const BlockLayout& layout, int operand) {
  const std::int64_t per = layout.ValuesPer(operand, layout.block_size);
  return per == 0 || per >= layout.block_size ? 1 : layout.block_size / per;
}

// The most lanes, as a power of two, within which the operand's own operands do not change.
constexpr std::size_t LanesOf(const BlockLayout& layout, int operand) {
  const BlockOperand& own = layout.operands[operand];
  const int terms[] = {own.zero, own.scale, own.bias};
  std::size_t edges = CountOf(layout, operand) | kMaxLanes;
  for (const int term : terms) {
    if (term != kNoOperand) edges |= CountOf(layout, operand) / CountOf(layout, term);
  }
  return edges & (0 - edges);
}

// Whether each block's elements are bytes of their own.
constexpr bool HasWholeBlocks(const BlockLayout& layout) {
  const BlockOperand& element = layout.operands[0];
  return layout.group_tensor < 0 && layout.block_size * element.number.width_bits % 8 == 0 &&
         (layout.IsRecord() || layout.block_size % element.planes[0].Period() == 0);
}

constexpr bool HasBlocksInOrder(const BlockLayout& layout) {
  for (const StoredTensor& tensor : layout.tensors) {
    if (tensor.along == Along::kColumn || tensor.is_transposed) return false;
  }
  return HasWholeBlocks(layout);
}

// How far a load of some codes may read: to the end of their block, or only to their own.
enum class Extent : std::uint8_t { kBlock, kCodes };

// Where one plane of a vector of codes lies.
template <std::size_t kLanes>
struct PlaneWindow {
  std::int64_t first_byte = 0;
  std::size_t size_bytes = 0;  // a power of two, or 0 if no load of up to 16 bytes will do
  bool is_run = true;          // a byte for each lane, all with the same bits
  std::uint8_t shuffle[4 * kLanes] = {};
  std::uint32_t multipliers[kLanes] = {};
  std::uint32_t shifts[kLanes] = {};
  std::uint32_t radix = 0;
};

template <std::size_t kLanes>
constexpr PlaneWindow<kLanes> WindowOf(const BlockLayout& layout, int operand, int plane,
                                       std::size_t first, Extent extent = Extent::kBlock) {
  const BlockOperand& own = layout.operands[operand];
  PlaneWindow<kLanes> window;
  CodeDigit digits[kLanes] = {};
  std::int64_t low = INT64_MAX;
  std::int64_t end = 0;
  for (std::size_t i = 0; i < kLanes; ++i) {
    const CodeDigit& digit = digits[i] = DigitOf(own, plane, static_cast<std::int64_t>(first + i));
    const std::int64_t digit_end = digit.byte + (digit.straddles ? 2 : 1);
    low = digit.byte < low ? digit.byte : low;
    end = digit_end > end ? digit_end : end;
    window.is_run &= !digit.straddles && digit.multiplier == digits[0].multiplier &&
                     digit.byte == digits[0].byte + static_cast<std::int64_t>(i);
  }
  const std::int64_t block_bytes = extent == Extent::kCodes ? end
                                   : layout.IsRecord()
                                       ? layout.record_bytes
                                       : layout.block_size * own.number.width_bits / 8;
  std::int64_t size = 1;
  while (size < end - low) size *= 2;
  window.first_byte = low + size <= block_bytes ? low : block_bytes - size;
  const bool fits = size <= 16 && size <= block_bytes && size <= 4 * std::int64_t{kLanes};
  window.size_bytes = fits ? size : 0;
  window.radix = digits[0].radix;
  for (std::size_t i = 0; i < kLanes; ++i) {
    const std::int64_t byte = digits[i].byte - window.first_byte;
    window.shuffle[4 * i] = static_cast<std::uint8_t>(byte);
    window.shuffle[(4 * i) + 1] = static_cast<std::uint8_t>(byte + (digits[i].straddles ? 1 : 0));
    window.multipliers[i] = digits[i].multiplier;
    while ((window.multipliers[i] * window.radix << window.shifts[i]) < 0x10000) ++window.shifts[i];
  }
  return window;
}

// kSize bytes, at the start of each 16 bytes of a vector.
template <std::size_t kSize, class D8>
HWY_INLINE hn::VFromD<D8> LoadRepeated(D8 d8, const std::uint8_t* bytes) {
  if constexpr (kSize == 16) {
    return hn::LoadDup128(d8, bytes);
  } else {
    hwy::UnsignedFromSize<kSize> word;
    std::memcpy(&word, bytes, kSize);
    return hn::BitCast(d8, hn::Set(hn::Repartition<decltype(word), D8>(), word));
  }
}

// The planes from kPlane on, whose bits start at bit kLow of each code.
template <const BlockLayout& kLayout, int kOperand, int kPlane, std::size_t kFirst, int kLow = 0,
          Extent kExtent = Extent::kBlock, class DU>
HWY_INLINE hn::VFromD<DU> LoadCodes(DU du, const std::uint8_t* bytes) {
  constexpr std::size_t kLanes = hn::MaxLanes(DU());
  static constexpr auto kWindow = WindowOf<kLanes>(kLayout, kOperand, kPlane, kFirst, kExtent);
  hn::VFromD<DU> digits;
  if constexpr (kWindow.is_run) {
    const hn::Rebind<std::uint8_t, DU> d8;
    digits = hn::PromoteTo(du, hn::LoadU(d8, bytes + kWindow.first_byte));
  } else if constexpr (kLanes > 1 && kWindow.size_bytes != 0) {
    const hn::Repartition<std::uint8_t, DU> d8;
    const auto window = LoadRepeated<kWindow.size_bytes>(d8, bytes + kWindow.first_byte);
    digits = hn::BitCast(du, hn::TableLookupBytes(window, hn::LoadU(d8, kWindow.shuffle)));
  } else {
    std::uint32_t windows[kLanes];
    for (std::size_t i = 0; i < kLanes; ++i) {
      const CodeDigit digit =
          DigitOf(kLayout.operands[kOperand], kPlane, static_cast<std::int64_t>(kFirst + i));
      windows[i] = bytes[digit.byte] | (digit.straddles ? bytes[digit.byte + 1] << 8 : 0);
    }
    digits = hn::LoadU(du, windows);
  }
  if constexpr (kWindow.radix == 3) {
    digits = hn::And(hn::Mul(digits, hn::LoadU(du, kWindow.multipliers)), hn::Set(du, 0xFFFF));
    digits = hn::ShiftRight<16>(hn::Add(hn::Add(digits, digits), digits));
  } else if constexpr (kWindow.is_run) {
    constexpr int kShift = kWindow.shifts[0];
    if constexpr (kShift > kLow) digits = hn::ShiftRight<kShift - kLow>(digits);
    if constexpr (kShift < kLow) digits = hn::ShiftLeft<kLow - kShift>(digits);
    if constexpr (kLow != 0 || (kWindow.radix << kShift) < 256)
      digits = hn::And(digits, hn::Set(du, (kWindow.radix - 1) << kLow));
  } else {
    digits = hn::Shr(hn::ShiftLeft<kLow>(digits), hn::LoadU(du, kWindow.shifts));
    digits = hn::And(digits, hn::Set(du, (kWindow.radix - 1) << kLow));
  }
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  if constexpr (kPlane + 1 < kOwn.num_planes) {
    constexpr int kNext = kLow + kOwn.planes[kPlane].bits;
    digits = hn::Or(digits, LoadCodes<kLayout, kOperand, kPlane + 1, kFirst, kNext>(du, bytes));
  }
  return digits;
}

// Under GCC's -fsanitize=null, comparing a pointer with null is a constant only if it is null.
constexpr bool HasTable(const BlockOperand& operand) {
#if HWY_COMPILER_GCC_ACTUAL
  if (!__builtin_constant_p(operand.table == nullptr)) return true;
#endif
  return operand.table != nullptr;
}

template <std::size_t kSize>
struct NumberTable {
  float numbers[kSize] = {};

  constexpr explicit NumberTable(const BlockOperand& operand) {
    for (int code = 0; code < 1 << operand.number.width_bits; ++code)
      numbers[code] =
          HasTable(operand) ? operand.table[code] - operand.constant_zero : NumberOf(operand, code);
  }
};

// Where a block's record or elements start. For another operand, where its tensor starts.
template <const BlockLayout& kLayout, int kOperand>
HWY_INLINE const std::uint8_t* BytesOf(const BlockTensors& stored, std::size_t block) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr std::size_t kStride = kLayout.IsRecord() ? kLayout.record_bytes
                                  : kOperand == 0 ? kLayout.block_size * kOwn.number.width_bits / 8
                                                  : 0;
  return static_cast<const std::uint8_t*>(stored.tensors[kOwn.tensor]) + (block * kStride);
}

template <const BlockLayout& kLayout, int kOperand>
using WideOf = std::conditional_t<
    kLayout.operands[kOperand].number.exponent_bits == 5, hwy::float16_t,
    std::conditional_t<kLayout.operands[kOperand].number.width_bits == 16, hwy::bfloat16_t, float>>;

template <class D, class Wide>
HWY_INLINE hn::VFromD<D> Widen(D d, const Wide* wide) {
  if constexpr (sizeof(Wide) == sizeof(float)) {
    return hn::LoadU(d, wide);
  } else {
    const auto value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<Wide, D>(), wide));
    if constexpr (std::is_same_v<Wide, hwy::float16_t> && !kWidensHalfExactly) {
      const auto is_special = hn::Ge(hn::Abs(value), hn::Set(d, 0x1p16F));
      return hn::Or(value, hn::IfThenElseZero(is_special, hn::Inf(d)));
    }
    return value;
  }
}

// Less the constant zero.
template <const BlockLayout& kLayout, int kOperand, class D>
HWY_INLINE hn::VFromD<D> NumbersOfCodes(D d, hn::VFromD<hn::RebindToUnsigned<D>> bits) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  constexpr int kBits = kOwn.number.width_bits;
  constexpr std::size_t kSize = (1U << kBits) > kLanes ? 1U << kBits : kLanes;
  const auto codes = hn::BitCast(hn::RebindToSigned<D>(), bits);
  if constexpr (HasTable(kOwn) || kSize == kLanes) {
    static constexpr NumberTable<kSize> kTable(kOwn);
    return LookUp<kSize>(d, kTable.numbers, codes);
  } else {
    constexpr int kSpare = kOwn.number.is_signed ? 32 - kBits : 0;
    const auto number = hn::ConvertTo(d, hn::ShiftRight<kSpare>(hn::ShiftLeft<kSpare>(codes)));
    return kOwn.constant_zero == 0 ? number : hn::Sub(number, hn::Set(d, kOwn.constant_zero));
  }
}

// Numbers kFirst and on of a block, less the constant zero.
template <const BlockLayout& kLayout, int kOperand, std::size_t kFirst, class D>
HWY_INLINE hn::VFromD<D> LoadNumbers(D d, const BlockTensors& stored, std::size_t block) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  constexpr int kBits = kOwn.number.width_bits;
  constexpr std::size_t kPer = kLayout.ValuesPer(kOperand, kLayout.block_size);
  const std::uint8_t* const bytes = BytesOf<kLayout, kOperand>(stored, block);
  [[maybe_unused]] std::size_t index = kFirst;
  if constexpr (!kLayout.IsRecord() && kOperand != 0 && kPer != 0)
    index = block / (kPer / kLayout.block_size);
  if constexpr (kOwn.IsWide()) {
    WideOf<kLayout, kOperand> wide[kLanes];
    std::memcpy(wide, bytes + (kOwn.planes[0].first_bit / 8) + (index * kBits / 8), sizeof wide);
    return Widen(d, wide);
  } else if constexpr (kOperand != 0 && kLanes <= 4 && kOwn.planes[0].bits == 8 &&
                       kOwn.planes[0].Period() == 1 && kOwn.planes[0].first_bit % 8 == 0) {
    // A few loads beat a gather.
    static constexpr NumberTable<256> kTable(kOwn);
    const std::uint8_t* const codes = bytes + (kOwn.planes[0].first_bit / 8) + index;
    float numbers[kLanes];
    HWY_UNROLL(4)  // or else the vector would wait for the stores
    for (std::size_t i = 0; i < kLanes; ++i) numbers[i] = kTable.numbers[codes[i]];
    return hn::LoadU(d, numbers);
  } else if constexpr (kLanes == 1) {
    return hn::Set(d, NumberOf(kOwn, CodeOf(kOwn, bytes, static_cast<std::int64_t>(index))));
  } else if constexpr (!HasTable(kOwn) && kOwn.number.is_signed && kOwn.constant_zero == 0 &&
                       kOwn.planes[0].bits == 8 &&
                       WindowOf<kLanes>(kLayout, kOperand, 0, kFirst).is_run) {
    constexpr std::int64_t kByte = DigitOf(kOwn, 0, kFirst).byte;
    const auto codes = hn::LoadU(hn::Rebind<std::int8_t, D>(),
                                 reinterpret_cast<const std::int8_t*>(bytes + kByte));
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), codes));
  } else {
    return NumbersOfCodes<kLayout, kOperand>(
        d, LoadCodes<kLayout, kOperand, 0, kFirst>(hn::RebindToUnsigned<D>(), bytes));
  }
}

template <const BlockLayout& kLayout, int kOperand>
struct Terms;

// What one operand evaluates to in a block.
template <const BlockLayout& kLayout, int kOperand>
struct Term {
  static constexpr std::size_t kCount = kOperand == kNoOperand ? 1 : CountOf(kLayout, kOperand);
  float numbers[kCount];

  HWY_INLINE explicit Term(float only) : numbers{only} {}

  HWY_INLINE Term([[maybe_unused]] const BlockTensors& stored, [[maybe_unused]] std::size_t block) {
    if constexpr (kOperand != kNoOperand) {
      using D = hn::CappedTag<float, LanesOf(kLayout, kOperand)>;
      Terms<kLayout, kOperand>(stored, block)
          .Visit(D(), stored, block, [this](hn::VFromD<D> v, std::size_t i) HWY_ATTR {
            hn::StoreU(v, D(), numbers + i);
          });
#if HWY_COMPILER_GCC || HWY_COMPILER_CLANG
      // A broadcast from memory is free, but compilers would shuffle each out of a register.
      if constexpr (kCount > 1) __asm__("" : "+m"(numbers));
#endif
    }
  }

  // For number kFirst of the kServed that the operand it serves has in a block.
  template <std::size_t kFirst, std::size_t kServed, class D>
  HWY_INLINE hn::VFromD<D> At(D d) const {
    if constexpr (kOperand == kNoOperand) return hn::Zero(d);
    return hn::Set(d, numbers[kFirst * kCount / kServed]);
  }
};

// An operand's arithmetic. It ignores the terms that the operand does not have.
template <const BlockLayout& kLayout, int kOperand, class D, class V = hn::VFromD<D>>
HWY_INLINE V Apply([[maybe_unused]] D d, V value, [[maybe_unused]] V zero, [[maybe_unused]] V scale,
                   [[maybe_unused]] V bias) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  if constexpr (kOwn.zero != kNoOperand) {
    value = kLayout.scales_zero_apart ? hn::Sub(hn::Mul(value, scale), hn::Mul(zero, scale))
                                      : hn::Mul(hn::Sub(value, zero), scale);
  } else if constexpr (kOwn.scale != kNoOperand) {
    value = hn::Mul(value, scale);
  }
  if constexpr (kOwn.bias != kNoOperand) {
    constexpr Format kScale = kLayout.operands[kOwn.scale].number;
    constexpr bool kRounds = kOperand == 0 && kLayout.rounds_to_scale && kScale.width_bits == 16;
    if constexpr (kRounds) value = Narrowing(kScale)(d, value);
    value = kOwn.subtracts_bias ? hn::Sub(value, bias) : hn::Add(value, bias);
    if constexpr (kRounds) value = Narrowing(kScale)(d, value);
  }
  return value;
}

template <const BlockLayout& kLayout, int kOperand, std::size_t kFirst, class D, class... Each>
HWY_INLINE hn::VFromD<D> Combine(D d, hn::VFromD<D> value, const Each&... terms) {
  return Apply<kLayout, kOperand>(d, value,
                                  terms.template At<kFirst, CountOf(kLayout, kOperand)>(d)...);
}

// Values kFirst and on of a block.
template <const BlockLayout& kLayout, int kOperand, std::size_t kFirst, class D, class... Each>
HWY_INLINE hn::VFromD<D> LoadValues(D d, const BlockTensors& stored, std::size_t block,
                                    const Each&... terms) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  if constexpr (kOperand == 0 && kOwn.number.width_bits <= 4 && kLanes == 16) {
    // The arithmetic is done on the table, and so only once for the vectors that share it.
    static constexpr NumberTable<kLanes> kTable(kOwn);
    const auto table = Combine<kLayout, 0, kFirst>(d, hn::LoadU(d, kTable.numbers), terms...);
    const auto codes = LoadCodes<kLayout, 0, 0, kFirst>(hn::RebindToUnsigned<D>(),
                                                        BytesOf<kLayout, 0>(stored, block));
    return hn::TableLookupLanes(table, hn::IndicesFromVec(d, codes));
  } else {
    return Combine<kLayout, kOperand, kFirst>(
        d, LoadNumbers<kLayout, kOperand, kFirst>(d, stored, block), terms...);
  }
}

// What an operand's own operands evaluate to in a block.
template <const BlockLayout& kLayout, int kOperand>
struct Terms {
  Term<kLayout, kLayout.operands[kOperand].zero> zero;
  Term<kLayout, kLayout.operands[kOperand].scale> scale;
  Term<kLayout, kLayout.operands[kOperand].bias> bias;

  HWY_INLINE Terms(const BlockTensors& stored, std::size_t block)
      : zero(stored, block), scale(stored, block), bias(stored, block) {}
  // For a block that has one of each.
  HWY_INLINE Terms(float only_zero, float only_scale, float only_bias)
      : zero(only_zero), scale(only_scale), bias(only_bias) {}

  // Each vector of the operand's values in the block.
  template <class D, class Function>
  HWY_INLINE void Visit(D d, const BlockTensors& stored, std::size_t block,
                        const Function& visit) const {
    Visit(d, stored, block, visit,
          std::make_index_sequence<CountOf(kLayout, kOperand) / hn::MaxLanes(D())>());
  }

 private:
  template <class D, class Function, std::size_t... kVector>
  HWY_INLINE void Visit(D d, const BlockTensors& stored, std::size_t block, const Function& visit,
                        std::index_sequence<kVector...> /*unused*/) const {
    constexpr std::size_t kLanes = hn::MaxLanes(D());
    (visit(LoadValues<kLayout, kOperand, kVector * kLanes>(d, stored, block, zero, scale, bias),
           std::integral_constant<std::size_t, kVector * kLanes>()),
     ...);
  }
};

}  // namespace blocks

// The widest vector of floats that DecodeBlock can fill for a layout.
template <const BlockLayout& kLayout>
using BlockTag = hwy::HWY_NAMESPACE::CappedTag<float, blocks::LanesOf(kLayout, 0)>;

// Calls visit(vector, index) for each vector of block number `block`, in order. `index` counts
// values within the block, and is a std::integral_constant. No byte outside the block is read.
//
// The values are those of Dequantize, if the compiler fuses no inexact product into a sum. In
// GGUF's formats every product is exact. Tensors must have the layout's block size and scale
// dtype, and rows without padding. <dtypekit/block_matrix-inl.h> takes all others.
template <const BlockLayout& kLayout, class D, class Visit>
HWY_INLINE void DecodeBlock(D d, const BlockTensors& stored, std::size_t block,
                            const Visit& visit) {
  constexpr std::size_t kLanes = hwy::HWY_NAMESPACE::MaxLanes(D());
  static_assert(blocks::HasBlocksInOrder(kLayout), "it needs a shape; see block_matrix-inl.h");
  static_assert(kLanes <= blocks::LanesOf(kLayout, 0), "use BlockTag, or a narrower tag");
  blocks::Terms<kLayout, 0>(stored, block).Visit(d, stored, block, visit);
}

// Writes the values of `num_blocks` blocks, from `first_block` on.
template <const BlockLayout& kLayout>
HWY_INLINE void DecodeBlocks(const BlockTensors& stored, std::size_t first_block,
                             std::size_t num_blocks, float* HWY_RESTRICT dst) {
  const BlockTag<kLayout> d;
  const auto store = [&](auto values, std::size_t index)
                         HWY_ATTR { hwy::HWY_NAMESPACE::StoreU(values, d, dst + index); };
  const std::size_t end = first_block + num_blocks;
  if constexpr (blocks::CountOf(kLayout, kLayout.operands[0].scale) < 8) {
    for (std::size_t block = first_block; block < end; ++block, dst += kLayout.block_size)
      DecodeBlock<kLayout>(d, stored, block, store);
  } else if (num_blocks != 0) {
    // So many scales take long to arrive, so they are worked out a block ahead, and in place.
    using Terms = blocks::Terms<kLayout, 0>;
    Terms both[2] = {{stored, first_block}, {0, 0, 0}};
    for (std::size_t i = 0; i < num_blocks; ++i, dst += kLayout.block_size) {
      new (&both[(i + 1) % 2]) Terms(stored, HWY_MIN(first_block + i + 1, end - 1));
      both[i % 2].Visit(d, stored, first_block + i, store);
    }
  }
}

}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
