#include "quantize/layout/codec.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <span>

#include "quantize/layout/divisor.hpp"

namespace dtypekit::internal {
namespace {

constexpr std::size_t kMaxPeriodCodes = 4096;

// Sets the shuffle that brings each digit's window into a 16-bit lane, from `num_bytes` bytes that
// start at `start`. False if they lie too far apart.
bool PlanShuffle(std::span<const CodeDigit> digits, std::int64_t num_bytes, std::int32_t& start,
                 std::uint8_t* shuffle) {
  start = static_cast<std::int32_t>(std::ranges::min(digits, {}, &CodeDigit::byte).byte);
  for (const CodeDigit& digit : digits) {
    const std::int64_t high = digit.byte - start + (digit.straddles ? 1 : 0);
    if (high >= num_bytes) return false;
    *shuffle++ = static_cast<std::uint8_t>(digit.byte - start);
    *shuffle++ = static_cast<std::uint8_t>(high);
  }
  return true;
}

// Sets the step that brings the `width` bits from each of `bits` on to `low_bit` of a byte. False
// if they lie too far apart.
bool PlanRotation(std::span<const std::int64_t> bits, int width, int low_bit, RotationStep& step) {
  step.window = static_cast<std::int32_t>(std::ranges::min(bits) / 8);
  for (std::size_t first = 0; first < bits.size(); first += 8) {
    std::set<std::int64_t> bytes;
    for (const std::int64_t bit : bits.subspan(first, 8))
      bytes.insert({(bit / 8) - step.window, ((bit + width - 1) / 8) - step.window});
    if (bytes.size() > 8 || *bytes.rbegin() >= 64) return false;
    std::ranges::copy(bytes, step.shuffle + first);
    for (std::size_t i = first; i < first + 8; ++i) {
      const auto slot = std::distance(bytes.begin(), bytes.find((bits[i] / 8) - step.window));
      step.rotations[i] = static_cast<std::uint8_t>(((8 * slot) + (bits[i] % 8) - low_bit) & 63);
    }
  }
  return true;
}

CodeNumbers NumbersOf(const BlockOperand& operand) {
  CodeNumbers numbers;
  const int num_codes = 1 << operand.number.width_bits;
  for (int code = 0; code < num_codes; ++code) numbers.table[code] = NumberOf(operand, code);
  numbers.num_codes = num_codes;
  numbers.is_integer = operand.table == nullptr;
  numbers.sign = operand.number.is_signed ? num_codes / 2 : 0;
  numbers.constant_zero = operand.constant_zero;
  // A table that only keeps encoders from some codes still reads as integers.
  const auto is_own_code = [&](const float& number) {
    return number + operand.constant_zero == static_cast<float>(&number - numbers.table);
  };
  if (numbers.sign == 0 && std::all_of(numbers.table, numbers.table + num_codes, is_own_code))
    numbers.is_integer = true;
  return numbers;
}

}  // namespace

Codec::Codec(const BlockLayout& layout, int operand) : operand_(layout.operands[operand]) {
  operand_.table = nullptr;
  const BitPlane& first = operand_.planes[0];
  const bool is_plain = operand_.num_planes == 1 && first.bits >= 8 && first.Period() == 1 &&
                        first.first_bit % 8 == 0;
  if (layout.IsRecord() || !is_plain) unit_codes_ = block_packing::CodesOfUnit(layout, operand);
  if (layout.IsRecord()) {
    unit_bytes_ = layout.record_bytes;
    if (is_plain) plain_bytes_ = unit_codes_ * first.bits / 8;
  } else {
    is_plain_stream_ = is_plain;
    unit_bytes_ = unit_codes_ * first.bits / 8;
  }
  if (is_plain) return;
  PlanUnpacking();
  if (operand_.num_trit_runs != 0) return;
  if (operand == 0 && !unpack_.steps.empty()) PlanRotations();
  PlanPacking();
}

void Codec::PlanUnpacking() {
  UnpackProgram program;
  program.period_codes = std::lcm(unit_codes_, 2 * UnpackStep::kNumCodes);
  program.period_bytes = program.period_codes / unit_codes_ * unit_bytes_;
  program.num_planes = operand_.num_planes;
  if (program.period_codes > kMaxPeriodCodes) return;
  for (std::size_t first = 0; first < program.period_codes; first += UnpackStep::kNumCodes) {
    for (int plane = 0; plane < operand_.num_planes; ++plane) {
      UnpackStep& step = program.steps.emplace_back();
      CodeDigit digits[UnpackStep::kNumCodes];
      for (std::size_t i = 0; i < UnpackStep::kNumCodes; ++i) {
        digits[i] = DigitOf(operand_, plane, static_cast<std::int64_t>((first + i) % unit_codes_));
        digits[i].byte += static_cast<std::int64_t>((first + i) / unit_codes_ * unit_bytes_);
        step.multipliers[i] = static_cast<std::uint16_t>(digits[i].multiplier);
      }
      program.radices[plane] = static_cast<std::uint16_t>(digits[0].radix);
      program.has_wide_windows &= PlanShuffle(digits, 64, step.wide_window, step.wide_shuffle);
      for (std::size_t i = 0; i < 4; ++i) {
        if (!PlanShuffle({digits + (8 * i), 8}, 16, step.windows[i], step.shuffles + (16 * i)))
          return;
      }
    }
  }
  unpack_ = std::move(program);
}

void Codec::PlanRotations() {
  RotationProgram program;
  program.period_bytes = unpack_.period_bytes;
  program.num_planes = operand_.num_planes;
  for (std::size_t first = 0; first < unpack_.period_codes; first += RotationStep::kNumCodes) {
    for (int i = 0, low_bit = 0; i < operand_.num_planes; low_bit += operand_.planes[i++].bits) {
      const BitPlane& plane = operand_.planes[i];
      program.masks[i] = static_cast<std::uint8_t>(((1U << plane.bits) - 1) << low_bit);
      std::int64_t bits[RotationStep::kNumCodes];
      for (std::size_t place = 0; place < RotationStep::kNumCodes; ++place) {
        const std::size_t code = first + (place % 4 * 16) + (place / 4);
        bits[place] = plane.BitOf(static_cast<std::int64_t>(code % unit_codes_)) +
                      static_cast<std::int64_t>(code / unit_codes_ * unit_bytes_ * 8);
      }
      if (!PlanRotation(bits, plane.bits, low_bit, program.steps.emplace_back())) return;
    }
  }
  rotations_ = std::move(program);
}

void Codec::PlanPacking() {
  int low_bit = 0;
  for (const BitPlane& plane : std::span(operand_.planes, operand_.num_planes)) {
    if (plane.bits == 1 && plane.Period() == 1 && plane.first_bit % 8 == 0 &&
        unit_codes_ % 16 == 0) {
      single_bits_.emplace_back(low_bit++, plane.first_bit / 8);
      continue;
    }
    std::vector<block_packing::Term> terms(2 * unit_codes_);
    terms.resize(block_packing::PlanPlane(plane, low_bit, unit_codes_, terms.data()));
    pack_.insert(pack_.end(), terms.begin(), terms.end());
    low_bit += plane.bits;
  }
}

std::size_t Codec::NumPeriods(std::size_t num_units) const {
  return QuickDivisor{unpack_.period_codes}.DivideUp(num_units * unit_codes_);
}

std::size_t Codec::ReadBytes(std::size_t num_units) const {
  if (unpack_.steps.empty()) return num_units * unit_bytes_;
  return (NumPeriods(num_units) * unpack_.period_bytes) + kSlack;
}

std::size_t Codec::WrittenBytes(std::size_t num_units) const {
  if (unpack_.steps.empty()) return num_units * std::max(unit_codes_, plain_bytes_);
  return NumPeriods(num_units) * unpack_.period_codes;
}

void Codec::Unpack(const LayoutKernels& kernels, const std::uint8_t* stored, std::size_t num_units,
                   std::uint8_t* codes) const {
  if (plain_bytes_ != 0) {
    kernels.copy_pieces(stored + (operand_.planes[0].first_bit / 8), unit_bytes_, plain_bytes_,
                        num_units, codes, plain_bytes_);
  } else if (!unpack_.steps.empty() && kernels.unpack != nullptr) {
    kernels.unpack(unpack_, stored, NumPeriods(num_units), codes);
  } else {
    for (; num_units > 0; --num_units, stored += unit_bytes_) {
      for (std::size_t i = 0; i < unit_codes_; ++i)
        *codes++ =
            static_cast<std::uint8_t>(CodeOf(operand_, stored, static_cast<std::int64_t>(i)));
    }
  }
}

void Codec::Pack(const LayoutKernels& kernels, const std::uint8_t* codes, std::size_t num_units,
                 std::uint8_t* stored) const {
  if (plain_bytes_ != 0) {
    kernels.copy_pieces(codes, plain_bytes_, plain_bytes_, num_units,
                        stored + (operand_.planes[0].first_bit / 8), unit_bytes_);
  } else if (operand_.num_trit_runs != 0) {
    for (std::size_t i = 0; i < num_units; ++i)
      block_packing::PackTrits(operand_, codes + (i * unit_codes_), stored + (i * unit_bytes_));
  } else {
    for (const block_packing::Term& term : pack_)
      kernels.pack(term, codes, unit_codes_, num_units, stored, unit_bytes_);
    for (const auto& [bit, first_byte] : single_bits_)
      kernels.pack_bits(bit, codes, unit_codes_, num_units, stored + first_byte, unit_bytes_);
  }
}

const CompiledLayout& Compile(const BlockLayout& layout) {
  static std::mutex mutex;
  // Never destroyed, since other threads may outlast the static destructors.
  static auto& cache = *new std::map<std::uint64_t, std::unique_ptr<CompiledLayout>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<CompiledLayout>& found = cache[layout.fingerprint];
  if (found != nullptr) return *found;
  auto compiled = std::make_unique<CompiledLayout>();
  for (int i = 0; i < layout.num_operands; ++i) {
    const BlockOperand& operand = layout.operands[i];
    compiled->codecs[i] = Codec(layout, i);
    if (operand.IsWide()) continue;
    compiled->numbers[i] = NumbersOf(operand);
    compiled->levels[i] = Levels::OfCodes(
        {compiled->numbers[i].table, static_cast<std::size_t>(operand.num_written_codes)});
  }
  found = std::move(compiled);
  return *found;
}

}  // namespace dtypekit::internal
