// Packs codes and scales that you have chosen into any weight format. It needs C++17 and Highway,
// and nothing linked. Include it as you include <hwy/highway.h>.
#if defined(DTYPEKIT_BLOCK_PACKING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_BLOCK_PACKING_INL_H_
#undef DTYPEKIT_BLOCK_PACKING_INL_H_
#else
#define DTYPEKIT_BLOCK_PACKING_INL_H_
#endif

#include <hwy/highway.h>

#include <cstring>
#include <utility>

#include "dtypekit/block_matrix.hpp"
#include "dtypekit/block_packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {

// A row-major matrix for each operand: the elements, the scale, the zero, and the bias or min. An
// operand's own scale and bias come right after it. A code is the low bits of a byte, as it is to
// be stored, and a float of 16 bits or more has its own bytes.
struct BlockCodes {
  const void* operands[kMaxOperands];
};

// The start of each tensor, in the order of the schema entry. Records are one tensor.
struct BlockBuffers {
  void* tensors[kMaxStoredTensors];
};

namespace packing {

namespace hn = hwy::HWY_NAMESPACE;

// How far past its units a term may read and write.
inline constexpr std::size_t kSlack = 16;

// Sets the term's bits in each unit.
HWY_INLINE void ApplyTerm(const block_packing::Term& term, const std::uint8_t* codes,
                          std::size_t unit_codes, std::size_t num_units, std::uint8_t* stored,
                          std::size_t unit_bytes) {
  codes += term.first_code;
  stored += term.first_byte;
  const int left = HWY_MAX(term.shift, 0);
  const int right = HWY_MAX(-term.shift, 0);
#if HWY_TARGET == HWY_SCALAR
  for (; num_units > 0; --num_units, codes += unit_codes, stored += unit_bytes) {
    for (int i = 0; i < 16; ++i)
      stored[i] |= (codes[term.shuffle[i]] << left >> right) & term.mask[i];
  }
#else
  const hn::Full128<std::uint8_t> d;
  const hn::Full128<std::uint16_t> d16;
  const auto shuffle = hn::LoadU(d, term.shuffle);
  const auto mask = hn::LoadU(d, term.mask);
  for (; num_units > 0; --num_units, codes += unit_codes, stored += unit_bytes) {
    // The mask also drops what crosses from one byte of a lane into the other.
    const auto pairs = hn::BitCast(d16, hn::TableLookupBytes(hn::LoadU(d, codes), shuffle));
    const auto moved = hn::BitCast(d, hn::ShiftRightSame(hn::ShiftLeftSame(pairs, left), right));
    hn::StoreU(hn::OrAnd(hn::LoadU(d, stored), moved, mask), d, stored);
  }
#endif
}

template <std::size_t kCapacity>
struct Terms {
  block_packing::Term terms[kCapacity];
  std::size_t count = 0;

  constexpr Terms(const BlockOperand& operand, std::size_t unit_codes) {
    for (int i = 0, low_bit = 0; i < operand.num_planes; low_bit += operand.planes[i++].bits)
      count += block_packing::PlanPlane(operand.planes[i], low_bit, unit_codes, terms + count);
  }
};

// Sets an operand's bits, which must be 0. Both buffers have kSlack bytes to spare.
template <const BlockLayout& kLayout, int kOperand>
HWY_INLINE void PackUnits(const std::uint8_t* codes, std::size_t num_units, std::uint8_t* stored,
                          std::size_t unit_bytes) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr std::size_t kCodes = block_packing::CodesOfUnit(kLayout, kOperand);
  if constexpr (kOwn.IsWide()) {
    constexpr std::size_t kBytes = kCodes * kOwn.number.width_bits / 8;
    for (std::size_t i = 0; i < num_units; ++i) {
      std::memcpy(stored + (i * unit_bytes) + (kOwn.planes[0].first_bit / 8), codes + (i * kBytes),
                  kBytes);
    }
  } else if constexpr (kOwn.num_trit_runs != 0) {
    for (std::size_t i = 0; i < num_units; ++i)
      block_packing::PackTrits(kOwn, codes + (i * kCodes), stored + (i * unit_bytes));
  } else {
    constexpr std::size_t kCount = Terms<2 * kCodes * kOwn.num_planes>(kOwn, kCodes).count;
    static constexpr Terms<kCount> kTerms(kOwn, kCodes);
    for (const block_packing::Term& term : kTerms.terms)
      ApplyTerm(term, codes, kCodes, num_units, stored, unit_bytes);
  }
}

// So many units of that size are packed at once, in buffers on the stack.
constexpr std::size_t UnitsAtOnce(std::size_t unit_size) { return HWY_MAX(2048 / unit_size, 1); }

template <const BlockLayout& kLayout, int kOperand, std::size_t kAtOnce>
HWY_INLINE void PackField(const void* codes, std::size_t first, std::size_t count,
                          std::uint8_t* records) {
  constexpr std::size_t kBytes = block_packing::CodesOfUnit(kLayout, kOperand) *
                                 ((kLayout.operands[kOperand].number.width_bits + 7) / 8);
  std::uint8_t padded[(kAtOnce * kBytes) + kSlack];
  std::memcpy(padded, static_cast<const std::uint8_t*>(codes) + (first * kBytes), count * kBytes);
  std::memset(padded + (count * kBytes), 0, kSlack);
  PackUnits<kLayout, kOperand>(padded, count, records, kLayout.record_bytes);
}

template <const BlockLayout& kLayout, int kOperand>
void PackTensor(const void* codes, const MatrixShape& shape, void* tensor) {
  constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  constexpr const StoredTensor& kTensor = kLayout.tensors[kOwn.tensor];
  constexpr std::size_t kCodeBytes = (kOwn.number.width_bits + 7) / 8;
  constexpr std::size_t kWordBytes = kTensor.word.width_bits / 8;
  constexpr std::size_t kUnitCodes = block_packing::CodesOfUnit(kLayout, kOperand);
  constexpr std::size_t kUnitBytes = kUnitCodes * kOwn.number.width_bits / 8;
  constexpr std::size_t kAtOnce = UnitsAtOnce(kUnitCodes * kCodeBytes);
  const auto* const src = static_cast<const std::uint8_t*>(codes);
  auto* const dst = static_cast<std::uint8_t*>(tensor);
  const OperandLines<kLayout, kOperand> lines(shape);
  std::uint8_t plain[(kAtOnce * kUnitCodes * kCodeBytes) + kSlack];
  std::uint8_t packed[(kAtOnce * kUnitBytes) + kSlack];
  for (std::size_t byte = 0; byte < lines.line_bytes(); byte += kAtOnce * kUnitBytes) {
    const std::size_t size = HWY_MIN(kAtOnce * kUnitBytes, lines.line_bytes() - byte);
    const std::size_t num_units = (size + kUnitBytes - 1) / kUnitBytes;
    const std::size_t first = HWY_MIN(byte / kUnitBytes * kUnitCodes, lines.num_codes());
    const std::size_t count = HWY_MIN(num_units * kUnitCodes, lines.num_codes() - first);
    std::memset(plain, 0, (num_units * kUnitCodes * kCodeBytes) + kSlack);
    for (std::size_t line = 0; line < lines.num_lines(); ++line) {
      if constexpr (kTensor.along == Along::kColumn) {
        for (std::size_t i = 0; i < count; ++i) {
          std::memcpy(plain + (i * kCodeBytes),
                      src + ((((first + i) * lines.num_lines()) + line) * kCodeBytes), kCodeBytes);
        }
      } else {
        std::memcpy(plain, src + (((line * lines.num_codes()) + first) * kCodeBytes),
                    count * kCodeBytes);
      }
      std::memset(packed, 0, (num_units * kUnitBytes) + kSlack);
      PackUnits<kLayout, kOperand>(plain, num_units, packed, kUnitBytes);
      if constexpr (kTensor.is_transposed) {
        for (std::size_t i = 0; i < size; i += kWordBytes)
          std::memcpy(dst + lines.OffsetOf(line, byte + i), packed + i, kWordBytes);
      } else {
        std::memcpy(dst + lines.OffsetOf(line, byte), packed, size);
      }
    }
  }
}

template <const BlockLayout& kLayout, int... kOperand>
void PackAll(const BlockCodes& codes, const MatrixShape& shape, const BlockBuffers& dst,
             std::integer_sequence<int, kOperand...> /*unused*/) {
  if constexpr (kLayout.IsRecord()) {
    constexpr std::size_t kBytes = kLayout.record_bytes;
    constexpr std::size_t kAtOnce = UnitsAtOnce(HWY_MAX(kLayout.record_bytes, kLayout.block_size));
    const std::size_t num_records = shape.rows * (shape.columns / kLayout.block_size);
    std::uint8_t records[(kAtOnce * kBytes) + kSlack];
    for (std::size_t first = 0; first < num_records; first += kAtOnce) {
      const std::size_t count = HWY_MIN(kAtOnce, num_records - first);
      std::memset(records, 0, (count * kBytes) + kSlack);
      (PackField<kLayout, kOperand, kAtOnce>(codes.operands[kOperand], first, count, records), ...);
      std::memcpy(static_cast<std::uint8_t*>(dst.tensors[0]) + (first * kBytes), records,
                  count * kBytes);
    }
  } else {
    (PackTensor<kLayout, kOperand>(codes.operands[kOperand], shape,
                                   dst.tensors[kLayout.operands[kOperand].tensor]),
     ...);
  }
}

}  // namespace packing

// Writes every byte of the tensors, but for a group index. It allocates nothing. Records need rows
// of whole blocks.
template <const BlockLayout& kLayout>
void PackBlocks(const BlockCodes& codes, const MatrixShape& shape, const BlockBuffers& dst) {
  packing::PackAll<kLayout>(codes, shape, dst,
                            std::make_integer_sequence<int, kLayout.num_operands>());
}

}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
