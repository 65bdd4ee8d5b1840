// Every bit of a record or a stream must belong to exactly one code. That is what lets the kernels
// read and write a layout without bounds checks of their own.
#include <algorithm>
#include <span>
#include <utility>

#include "schema/read_block_layout.hpp"

namespace dtypekit::schema {
namespace {

// A stream along the columns is read in panels of this many rows.
constexpr int kMaxColumnPeriod = 64;

// Which operand has each bit.
class BitOwners {
 public:
  BitOwners(const BlockLayout& layout, const std::vector<Value>& places, std::int64_t num_bits)
      : layout_(layout), places_(places), owners_(num_bits, kNoOperand) {}

  // For the first `count` codes. False after a mistake.
  bool Take(int index, int count) {
    const BlockOperand& operand = layout_.operands[index];
    if (operand.num_trit_runs != 0) return TakeTrits(index, count);
    for (const BitPlane& plane : std::span(operand.planes, operand.num_planes)) {
      for (int code = 0; code < count; ++code) {
        if (!TakeBits(index, plane.BitOf(code), plane.bits)) return false;
      }
    }
    return true;
  }

  void ReportUnused(const Value& where) const {
    const auto first = std::ranges::find(owners_, kNoOperand);
    if (first == owners_.end()) return;
    where.Error("{} bits are unused, from {} on; shrink the field, or give them to an operand",
                std::ranges::count(owners_, kNoOperand), Name(first - owners_.begin()));
  }

 private:
  std::string Name(std::int64_t bit) const {
    for (const RecordField& field : std::span(layout_.fields, layout_.num_fields)) {
      if (bit / 8 < field.first_byte + field.size_bytes) {
        return Message("bit {} of {}[{}]", bit % 8, field.name, (bit / 8) - field.first_byte);
      }
    }
    return Message("bit {}", bit);
  }

  bool TakeBits(int index, std::int64_t first, int count) {
    const Value& where = places_[index];
    if (first < 0 || std::cmp_greater(first + count, owners_.size())) {
      where.Error(
          "{} reaches bit {}, outside the {} bits of its {}; check bits, per, run and steps",
          where.key(), first < 0 ? first : first + count - 1, owners_.size(),
          layout_.IsRecord() ? "record" : "pattern");
      return false;
    }
    for (std::int64_t bit = first; bit < first + count; ++bit) {
      if (const int other = std::exchange(owners_[bit], index); other != kNoOperand) {
        where.Error("{} overlaps {} at {}; move one of them, or check bits, per, run and steps",
                    where.key(), other == index ? "itself" : places_[other].key(), Name(bit));
        return false;
      }
    }
    return true;
  }

  bool TakeTrits(int index, int count) {
    const BlockOperand& operand = layout_.operands[index];
    int num_trits = 0;
    for (const TritRun& run : std::span(operand.trit_runs, operand.num_trit_runs)) {
      if (!TakeBits(index, std::int64_t{8} * run.first_byte, 8 * run.num_bytes)) return false;
      num_trits += run.num_bytes * run.per_byte;
    }
    if (num_trits == count) return true;
    places_[index].Error("the fields hold {} trits, but a record needs {}; resize them", num_trits,
                         count);
    return false;
  }

  const BlockLayout& layout_;
  const std::vector<Value>& places_;
  std::vector<int> owners_;
};

void CheckRecord(const BlockLayout& layout, const Value& entry, const std::vector<Value>& places) {
  BitOwners owners(layout, places, std::int64_t{8} * layout.record_bytes);
  for (int i = 0; i < layout.num_operands; ++i) {
    if (!owners.Take(i, static_cast<int>(layout.block_size / layout.ValuesPer(i, 0)))) return;
  }
  owners.ReportUnused(entry["record"]);
}

void CheckStream(const BlockLayout& layout, int index, const std::vector<Value>& places) {
  const BlockOperand& operand = layout.operands[index];
  const StoredTensor& tensor = layout.tensors[operand.tensor];
  const Value& where = places[index];
  const int period = operand.planes[0].Period();
  const bool is_flat = layout.tensors[layout.operands[0].tensor].along == Along::kAll;
  if (operand.num_planes > 1) {
    where.Error("a tensor holds one plane; use a record for more");
  } else if (period > 1 && tensor.word.width_bits % (period * operand.number.width_bits) != 0) {
    where.Error("the steps cover {} bits, which do not divide a word of {}; change its dtype",
                period * operand.number.width_bits, tensor.name);
  } else if (tensor.along == Along::kColumn && kMaxColumnPeriod % period != 0) {
    where.Error("the steps cover {} codes; use a divisor of {}", period, kMaxColumnPeriod);
  } else if (operand.per == BlockOperand::kPerTensor && tensor.along != Along::kAll) {
    where.Error("{} holds one number for the tensor; give it 'along: all'", tensor.name);
  } else if (operand.per != BlockOperand::kPerTensor && (tensor.along == Along::kAll) != is_flat) {
    where.Error("only some of the tensors are along all; make it all of them or none");
  } else if (tensor.pads_to_blocks && index != 0) {
    where.Error("only the elements' tensor can pad to blocks; remove that from {}", tensor.name);
  } else {
    BitOwners(layout, places, std::int64_t{period} * operand.number.width_bits).Take(index, period);
  }
}

void CheckTensors(const BlockLayout& layout, const Value& entry, const std::vector<Value>& places) {
  std::vector<int> num_uses(layout.num_tensors);
  if (layout.group_tensor >= 0) ++num_uses[layout.group_tensor];
  for (int i = 0; i < layout.num_operands; ++i) {
    ++num_uses[layout.operands[i].tensor];
    CheckStream(layout, i, places);
  }
  for (int i = 0; i < layout.num_tensors; ++i) {
    if (num_uses[i] == 1) continue;
    entry["tensors"][layout.tensors[i].name].Error(
        "the tensor {} is used {} times; give it to exactly one operand", layout.tensors[i].name,
        num_uses[i]);
  }
  if (layout.group_tensor >= 0 && layout.tensors[layout.operands[0].tensor].along == Along::kAll) {
    entry["groups"].Error("groups name the blocks of a row, but these run along all; remove it");
  }
}

}  // namespace

void CheckBlockLayout(const BlockLayout& layout, const Value& entry,
                      const std::vector<Value>& places) {
  layout.IsRecord() ? CheckRecord(layout, entry, places) : CheckTensors(layout, entry, places);
}

}  // namespace dtypekit::schema
