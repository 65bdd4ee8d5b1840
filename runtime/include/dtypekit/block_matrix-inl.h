// Decodes weight formats whose tensors depend on the matrix's shape, such as GPTQ, AWQ and those
// with packed zero points, into registers. It adds to <dtypekit/blocks-inl.h>, and is included
// alike.
#if defined(DTYPEKIT_BLOCK_MATRIX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_BLOCK_MATRIX_INL_H_
#undef DTYPEKIT_BLOCK_MATRIX_INL_H_
#else
#define DTYPEKIT_BLOCK_MATRIX_INL_H_
#endif

#include <numeric>

#include "dtypekit/block_matrix.hpp"
#include "dtypekit/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {
namespace blocks {

// Not even aligned to its lanes.
template <class D>
HWY_INLINE hn::VFromD<D> LoadUnaligned(D d, const std::uint8_t* bytes) {
#if HWY_TARGET == HWY_SCALAR
  hn::TFromD<D> lane;
  std::memcpy(&lane, bytes, sizeof lane);
  return hn::Set(d, lane);
#else
  return hn::BitCast(d, hn::LoadU(hn::Repartition<std::uint8_t, D>(), bytes));
#endif
}

// The codes from `index` on of a line, where `index` is a multiple of the lanes. The pattern starts
// afresh at a byte after kUnit codes, and each place in it has its own shuffle.
template <const BlockLayout& kLayout, int kOperand, std::size_t kUnit, std::size_t kFirst = 0,
          class DU>
HWY_INLINE hn::VFromD<DU> LoadCodesOfLine(DU du, const std::uint8_t* line, std::size_t index) {
  constexpr std::size_t kNext = kFirst + hn::MaxLanes(DU());
  if constexpr (kNext < kUnit) {
    if (index % kUnit != kFirst)
      return LoadCodesOfLine<kLayout, kOperand, kUnit, kNext>(du, line, index);
  }
  constexpr std::size_t kUnitBytes = kUnit * kLayout.operands[kOperand].number.width_bits / 8;
  return LoadCodes<kLayout, kOperand, 0, kFirst, 0, Extent::kCodes>(
      du, line + (index / kUnit * kUnitBytes));
}

// One operand of a matrix, for a vector of rows from `first_row` on.
template <const BlockLayout& kLayout, int kOperand>
class ColumnReader {
 public:
  HWY_INLINE ColumnReader(const BlockTensors& stored, const MatrixShape& shape,
                          std::size_t first_row)
      : bytes_(static_cast<const std::uint8_t*>(stored.tensors[kOwn.tensor])),
        lines_(shape),
        first_row_(first_row) {}

  // After so many columns, the elements of a transposed tensor are at the same bits of a word.
  static constexpr std::size_t Step() {
    if (!kIsTransposedRows) return 1;
    return std::lcm(kPeriod, kWordBits / std::gcd(kBits, kWordBits));
  }

  // Those of the column base + offset, less the constant zero. `base` is a multiple of Step(), and
  // 0 for an operand other than the elements.
  template <class D>
  HWY_INLINE hn::VFromD<D> Numbers(D d, std::size_t base, std::size_t offset) const {
    constexpr std::size_t kLanes = hn::MaxLanes(D());
    const std::size_t column = base + offset;
    if constexpr (kOwn.IsWide()) {
      constexpr bool kIsRun = kRunsDown || kIsTransposedRows;
      WideOf<kLayout, kOperand> wide[kLanes];
      for (std::size_t lane = 0; lane < (kIsRun ? 1 : kLanes); ++lane) {
        const std::size_t row = first_row_ + lane;
        const std::size_t byte = lines_.IndexOf(row, column) * sizeof wide[0];
        std::memcpy(wide + lane, bytes_ + lines_.OffsetOf(lines_.LineOf(row, column), byte),
                    kIsRun ? sizeof wide : sizeof wide[0]);
      }
      return Widen(d, wide);
    } else {
      return NumbersOfCodes<kLayout, kOperand>(d, Codes(hn::RebindToUnsigned<D>(), base, offset));
    }
  }

 private:
  static constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
  static constexpr const StoredTensor& kTensor = kLayout.tensors[kOwn.tensor];
  static constexpr std::size_t kBits = kOwn.number.width_bits;
  static constexpr std::size_t kWordBits = kTensor.word.width_bits;
  // In both cases, what neighbouring rows have in a column lies together.
  static constexpr bool kRunsDown = kTensor.along == Along::kColumn && !kTensor.is_transposed;
  static constexpr bool kIsTransposedRows = kTensor.along == Along::kRow && kTensor.is_transposed;

  static constexpr std::size_t kPeriod = kOwn.planes[0].Period();
  struct Pattern {
    std::uint16_t bits[kPeriod] = {};

    constexpr Pattern() {
      for (std::size_t i = 0; i < kPeriod; ++i)
        bits[i] = static_cast<std::uint16_t>(kOwn.planes[0].BitOf(static_cast<std::int64_t>(i)));
    }
  };

  // As BitPlane::BitOf, whose loop a compiler may not fold.
  HWY_INLINE static std::size_t BitOf(std::size_t index) {
    static constexpr Pattern kPattern;
    return kPattern.bits[index % kPeriod] + (index / kPeriod * kPeriod * kBits);
  }

  template <class DU>
  HWY_INLINE hn::VFromD<DU> Words(DU du, std::size_t word) const {
    using Word = hwy::UnsignedFromSize<kWordBits / 8>;
    const hn::Rebind<Word, DU> dw;
    const auto words = LoadUnaligned(dw, bytes_ + lines_.OffsetOf(first_row_, word * sizeof(Word)));
    if constexpr (kWordBits == 32) {
      return words;
    } else {
      return hn::PromoteTo(du, words);
    }
  }

  template <class DU>
  HWY_INLINE hn::VFromD<DU> Codes(DU du, std::size_t base, std::size_t offset) const {
    constexpr std::size_t kLanes = hn::MaxLanes(DU());
    constexpr std::size_t kUnit =
        std::lcm(std::lcm(kPeriod, 8 / std::gcd<std::size_t>(kBits, 8)), kLanes);
    const std::size_t column = base + offset;
    if constexpr (kIsTransposedRows) {
      const std::size_t bit = BitOf(lines_.IndexOf(0, offset));
      const std::size_t word = (base / Step() * (Step() * kBits / kWordBits)) + (bit / kWordBits);
      const int shift = static_cast<int>(bit % kWordBits);
      auto codes = hn::ShiftRightSame(Words(du, word), shift);
      if (const int rest = static_cast<int>(kWordBits) - shift; rest < static_cast<int>(kBits))
        codes = hn::Or(codes, hn::ShiftLeftSame(Words(du, word + 1), rest));
      return hn::And(codes, hn::Set(du, (1U << kBits) - 1));
    } else if constexpr (kRunsDown && kLanes > 1 && kUnit <= 4 * kLanes) {
      const std::uint8_t* const line = bytes_ + lines_.OffsetOf(lines_.LineOf(0, column), 0);
      return LoadCodesOfLine<kLayout, kOperand, kUnit>(du, line, first_row_);
    } else {
      std::uint32_t codes[kLanes];
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const std::size_t line = lines_.LineOf(first_row_ + lane, column);
        const std::size_t bit = BitOf(lines_.IndexOf(first_row_ + lane, column));
        std::uint32_t window = bytes_[lines_.OffsetOf(line, bit / 8)];
        if ((bit % 8) + kBits > 8) window |= bytes_[lines_.OffsetOf(line, (bit / 8) + 1)] << 8;
        codes[lane] = (window >> (bit % 8)) & ((1U << kBits) - 1);
      }
      return hn::LoadU(du, codes);
    }
  }

  const std::uint8_t* bytes_;
  OperandLines<kLayout, kOperand> lines_;
  std::size_t first_row_;
};

// What an operand other than the elements evaluates to, for a vector of rows in one column.
template <const BlockLayout& kLayout, int kOperand, class D>
HWY_INLINE hn::VFromD<D> TermOfRows(D d, [[maybe_unused]] const BlockTensors& stored,
                                    [[maybe_unused]] const MatrixShape& shape,
                                    [[maybe_unused]] std::size_t first_row,
                                    [[maybe_unused]] std::size_t column) {
  if constexpr (kOperand == kNoOperand) {
    return hn::Zero(d);
  } else {
    constexpr const BlockOperand& kOwn = kLayout.operands[kOperand];
    return Apply<kLayout, kOperand>(
        d, ColumnReader<kLayout, kOperand>(stored, shape, first_row).Numbers(d, 0, column),
        TermOfRows<kLayout, kOwn.zero>(d, stored, shape, first_row, column),
        TermOfRows<kLayout, kOwn.scale>(d, stored, shape, first_row, column),
        TermOfRows<kLayout, kOwn.bias>(d, stored, shape, first_row, column));
  }
}

template <const BlockLayout& kLayout, int kOperand>
HWY_INLINE float TermOfRow(const BlockTensors& stored, const MatrixShape& shape, std::size_t row,
                           std::size_t column) {
  const hn::CappedTag<float, 1> d;
  return hn::GetLane(TermOfRows<kLayout, kOperand>(d, stored, shape, row, column));
}

// The columns base + offset + kOffset, which share their operands.
template <const BlockLayout& kLayout, class D, class V, class Visit, std::size_t... kOffset>
HWY_INLINE void VisitColumns(D d, const ColumnReader<kLayout, 0>& elements, std::size_t base,
                             std::size_t offset, V zero, V scale, V bias, const Visit& visit,
                             std::index_sequence<kOffset...> /*unused*/) {
  (visit(Apply<kLayout, 0>(d, elements.Numbers(d, base, offset + kOffset), zero, scale, bias),
         base + offset + kOffset),
   ...);
}

}  // namespace blocks

// Whether DecodeBlock takes the layout with a shape. DecodeColumns takes all the others.
constexpr bool HasElementsInRows(const BlockLayout& layout) {
  const StoredTensor& tensor = layout.tensors[layout.operands[0].tensor];
  return tensor.along == Along::kRow && !tensor.is_transposed && blocks::HasWholeBlocks(layout);
}

// As DecodeBlock without a shape, for block number `block` of a row. The other operands may lie in
// any order, and rows may have padding. The block must be whole, and within one group.
template <const BlockLayout& kLayout, class D, class Visit>
HWY_INLINE void DecodeBlock(D d, const BlockTensors& stored, const MatrixShape& shape,
                            std::size_t row, std::size_t block, const Visit& visit) {
  constexpr std::size_t kLanes = hwy::HWY_NAMESPACE::MaxLanes(D());
  static_assert(HasElementsInRows(kLayout), "its blocks do not lie in rows; use DecodeColumns");
  static_assert(kLanes <= blocks::LanesOf(kLayout, 0), "use BlockTag, or a narrower tag");
  if constexpr (kLayout.IsRecord()) {
    DecodeBlock<kLayout>(d, stored, (row * (shape.columns / kLayout.block_size)) + block, visit);
  } else {
    constexpr const BlockOperand& kOwn = kLayout.operands[0];
    const std::size_t column = block * kLayout.block_size;
    BlockTensors of_row{};
    of_row.tensors[kOwn.tensor] = static_cast<const std::uint8_t*>(stored.tensors[kOwn.tensor]) +
                                  OperandLines<kLayout, 0>(shape).OffsetOf(row, 0);
    const blocks::Terms<kLayout, 0> terms(
        blocks::TermOfRow<kLayout, kOwn.zero>(stored, shape, row, column),
        blocks::TermOfRow<kLayout, kOwn.scale>(stored, shape, row, column),
        blocks::TermOfRow<kLayout, kOwn.bias>(stored, shape, row, column));
    terms.Visit(d, of_row, block, visit);
  }
}

// The widest vector of floats that DecodeColumns can fill.
using ColumnTag = hwy::HWY_NAMESPACE::CappedTag<float, blocks::kMaxLanes>;

// Calls visit(vector, column) for each of some columns, in order. The vector has the values of the
// rows from `first_row` on, which is a multiple of its lanes. All those rows must exist, so the
// last ones may need a narrower tag. That is the order in which GPTQ and AWQ are stored. Any other
// layout of tensors works too, with a load for each lane.
//
// The layout's group index may be null. Its entries are not checked.
template <const BlockLayout& kLayout, class D, class Visit>
HWY_INLINE void DecodeColumns(D d, const BlockTensors& stored, const MatrixShape& shape,
                              std::size_t first_row, std::size_t first_column,
                              std::size_t num_columns, const Visit& visit) {
  static_assert(!kLayout.IsRecord(), "records lie in rows; use DecodeBlock");
  static_assert(hwy::HWY_NAMESPACE::MaxLanes(D()) <= blocks::kMaxLanes, "use ColumnTag");
  using Reader = blocks::ColumnReader<kLayout, 0>;
  constexpr const BlockOperand& kOwn = kLayout.operands[0];
  constexpr std::size_t kStep = Reader::Step();
  const Reader elements(stored, shape, first_row);
  const std::size_t size = shape.group_size != 0 ? shape.group_size : kLayout.block_size;
  const void* groups = nullptr;
  if constexpr (kLayout.group_tensor >= 0) groups = stored.tensors[kLayout.group_tensor];
  const auto group_of = [&](std::size_t column) {
    std::uint32_t group = 0;
    std::memcpy(&group, static_cast<const std::uint8_t*>(groups) + (column * sizeof group), 4);
    return group;
  };

  for (std::size_t column = first_column, end = column + num_columns; column < end;) {
    // The columns up to `stop` have the operands that `leader` has in a tensor without an index.
    std::size_t leader = column;
    std::size_t stop = column + 1;
    if (groups != nullptr) {
      leader = group_of(column) * size;
      while (stop < end && group_of(stop) == group_of(column)) ++stop;
    } else if (kLayout.tensors[kOwn.tensor].along != Along::kAll) {
      stop = HWY_MIN(end, ((column / size) + 1) * size);
    }
    const auto zero = blocks::TermOfRows<kLayout, kOwn.zero>(d, stored, shape, first_row, leader);
    const auto scale = blocks::TermOfRows<kLayout, kOwn.scale>(d, stored, shape, first_row, leader);
    const auto bias = blocks::TermOfRows<kLayout, kOwn.bias>(d, stored, shape, first_row, leader);
    while (column < stop) {
      if (column % kStep == 0 && column + kStep <= stop) {
        for (; column + kStep <= stop; column += kStep) {
          blocks::VisitColumns(d, elements, column, 0, zero, scale, bias, visit,
                               std::make_index_sequence<kStep>());
        }
      } else {
        blocks::VisitColumns(d, elements, column / kStep * kStep, column % kStep, zero, scale, bias,
                             visit, std::index_sequence<0>());
        ++column;
      }
    }
  }
}

}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
