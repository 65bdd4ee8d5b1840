#include "quantize/layout/codec.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>
#include <tuple>

#include "common/divide_up.hpp"
#include "quantize/layout/divisor.hpp"

namespace dtypekit::internal {
namespace {

constexpr std::size_t kMaxPeriodCodes = 4096;
// A stream's unit is then whole blocks of 16 bytes, which is what the packer writes.
constexpr std::size_t kMinStreamUnit = 128;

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
  if (layout.IsRecord()) {
    unit_codes_ = layout.block_size / layout.ValuesPer(operand, 0);
    unit_bytes_ = layout.record_bytes;
    if (is_plain) plain_bytes_ = unit_codes_ * first.bits / 8;
  } else {
    is_plain_stream_ = is_plain;
    if (!is_plain) unit_codes_ = std::lcm<std::size_t>(first.Period(), kMinStreamUnit);
    unit_bytes_ = unit_codes_ * first.bits / 8;
  }
  if (is_plain) return;
  PlanUnpacking();
  if (operand_.num_trit_runs == 0) PlanPacking();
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

void Codec::PlanPacking() {
  int low_bit = 0;
  for (const BitPlane& plane : std::span(operand_.planes, operand_.num_planes)) {
    if (plane.bits == 1 && plane.Period() == 1 && plane.first_bit % 8 == 0 &&
        unit_codes_ % 16 == 0) {
      single_bits_.emplace_back(low_bit++, plane.first_bit / 8);
      continue;
    }
    std::map<std::tuple<std::int64_t, std::size_t, int>, PackTerm> terms;
    const std::int64_t origin = plane.first_bit / 8 % 16;
    for (std::size_t code = 0; code < unit_codes_; ++code) {
      for (int bit = 0; bit < plane.bits; ++bit) {
        const std::int64_t place = plane.BitOf(static_cast<std::int64_t>(code)) + bit;
        const std::int64_t byte = place / 8;
        const std::int64_t start = byte < origin ? 0 : byte - ((byte - origin) % 16);
        const int shift = static_cast<int>(place % 8) - (low_bit + bit);
        PackTerm& term = terms[{start, code / 16, shift}];
        term.first_byte = static_cast<std::int32_t>(start);
        term.first_code = static_cast<std::int32_t>(code / 16 * 16);
        term.shift = shift;
        term.shuffle[byte - start] = static_cast<std::uint8_t>(code % 16);
        term.mask[byte - start] |= 1U << (place % 8);
      }
    }
    for (const auto& [key, term] : terms) pack_.push_back(term);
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

void Codec::PackTrits(const std::uint8_t* codes, std::size_t num_units,
                      std::uint8_t* stored) const {
  constexpr unsigned kAllDigits = 3 * 3 * 3 * 3 * 3;
  for (; num_units > 0; --num_units, stored += unit_bytes_) {
    for (const TritRun& run : std::span(operand_.trit_runs, operand_.num_trit_runs)) {
      for (int i = 0; i < run.num_bytes; ++i) {
        unsigned digits = 0;
        for (int j = 0; j < 5; ++j)
          digits = (3 * digits) + (j < run.per_byte ? codes[(j * run.num_bytes) + i] & 3 : 0);
        stored[run.first_byte + i] = static_cast<std::uint8_t>(DivideUp(256 * digits, kAllDigits));
      }
      codes += static_cast<std::ptrdiff_t>(run.num_bytes) * run.per_byte;
    }
  }
}

void Codec::Pack(const LayoutKernels& kernels, const std::uint8_t* codes, std::size_t num_units,
                 std::uint8_t* stored) const {
  if (plain_bytes_ != 0) {
    kernels.copy_pieces(codes, plain_bytes_, plain_bytes_, num_units,
                        stored + (operand_.planes[0].first_bit / 8), unit_bytes_);
  } else if (operand_.num_trit_runs != 0) {
    PackTrits(codes, num_units, stored);
  } else {
    for (const PackTerm& term : pack_)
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
