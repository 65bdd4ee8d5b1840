#include "cast/support.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string_view>

#include "dtypekit/noise.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::test {

std::uint64_t GetBits(const std::uint8_t* bytes, std::int64_t bit, int width) {
  std::uint64_t value = 0;
  if (width % 8 == 0) {
    std::memcpy(&value, bytes + (bit / 8), width / 8);
    return value;
  }
  for (int i = 0; i < width; ++i) {
    value |= static_cast<std::uint64_t>((bytes[(bit + i) / 8] >> ((bit + i) % 8)) & 1) << i;
  }
  return value;
}

void PutBits(std::uint8_t* bytes, std::int64_t bit, int width, std::uint64_t value) {
  if (width % 8 == 0) {
    std::memcpy(bytes + (bit / 8), &value, width / 8);
    return;
  }
  for (int i = 0; i < width; ++i) {
    const int shift = static_cast<int>((bit + i) % 8);
    bytes[(bit + i) / 8] = (bytes[(bit + i) / 8] & ~(1 << shift)) | (((value >> i) & 1) << shift);
  }
}

int PartBits(const DTypeInfo& dtype, Storage storage) {
  const int width = dtype.layout.part.width_bits;
  return storage == Storage::kPadded ? (width + 7) / 8 * 8 : width;
}

Bytes Store(const Codes& codes, const DTypeInfo& dtype, Storage storage) {
  const int bits = PartBits(dtype, storage);
  Bytes bytes(((codes.size() * bits) + 7) / 8, 0xFF);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    PutBits(bytes.data(), static_cast<std::int64_t>(i) * bits, dtype.layout.part.width_bits,
            codes[i]);
  }
  return bytes;
}

Codes HardCodes(const Format& from, const Format& to, int all_up_to_bits) {
  Codes codes;
  if (from.width_bits <= all_up_to_bits) {
    // Small formats go round several times, to fill whole vectors.
    for (std::uint64_t i = 0; i < std::max<std::uint64_t>(LowBits(from.width_bits) + 1, 256) + 6;
         ++i) {
      codes.push_back(i & LowBits(from.width_bits));
    }
    return codes;
  }
  std::mt19937_64 random(from.Key() ^ to.Key());
  const std::uint64_t ulp = std::uint64_t{1} << (from.IsFloat() ? from.PaddingBits() : 0);
  const auto around = [&](Exact value) {
    for (const bool negative : {false, true}) {
      value.negative = negative;
      const std::uint64_t code = reference::Encode(value, from).bits;
      for (const std::uint64_t near : {code - ulp, code, code + ulp}) codes.push_back(near);
    }
  };
  // A value, the tie above it, and a value just past the tie, which rounding twice gets wrong.
  const auto around_tie = [&](const Exact& value) {
    around(value);
    if (!value.IsFinite() || BitWidth(value.significand) > 40) return;
    const std::uint64_t tie = (2 * value.significand) + 1;
    around({Exact::Class::kFinite, false, tie, value.exponent - 1});
    const int far = 1 + static_cast<int>(random() % 22);
    around({Exact::Class::kFinite, false, (tie << far) + 1, value.exponent - 1 - far});
  };
  for (const Format& format : {from, to}) {
    const int padding = format.IsFloat() ? format.PaddingBits() : 0;
    const std::uint64_t max = format.IsFloat() ? format.MaxFiniteCode() : format.MaxInteger();
    const std::uint64_t lowest_normal = std::uint64_t{1} << format.mantissa_bits;
    for (std::uint64_t i = 0; i < 4; ++i) {
      for (const std::uint64_t code : {i, max + 2 - i, lowest_normal + 1 - i}) {
        around_tie(Decode(format, code << padding));
      }
    }
    for (int i = 0; i < (IsQuick() ? 4 : 24); ++i) around_tie(Decode(format, random()));
  }
  for (int rank = 0; to.IsCodebook() && rank + 1 < to.codebook->num_ranked; ++rank) {
    const Exact low = Decode(to, to.codebook->order[rank]);
    const Exact high = Decode(to, to.codebook->order[rank + 1]);
    for (const unsigned share : {0U, 0x8000U, 0x10000U, static_cast<unsigned>(random() % 0x10000)})
      around(reference::Between(low, high, share));
  }
  for (int exponent = -160; exponent <= 130; exponent += exponent < -20 || exponent > 66 ? 5 : 1) {
    around({Exact::Class::kFinite, false, exponent % 2 == 0 ? 1U : 3U, exponent});
  }
  // Runs of each size, since kernels take short cuts when a whole vector is ordinary.
  for (const int digits : {3, 12, 24, 25, 31, 33, 53, 54, 64}) {
    for (int i = 0; i < (IsQuick() ? 32 : 128); ++i) {
      const std::uint64_t significand = random() >> (64 - digits);
      const int exponent = from.IsFloat() ? static_cast<int>(random() % 8) - digits : 0;
      codes.push_back(
          reference::Encode({Exact::Class::kFinite, i % 3 == 0, significand, exponent}, from).bits);
    }
  }
  while (codes.size() % 128 != 6) codes.push_back(random());
  for (std::uint64_t& code : codes) code &= LowBits(from.width_bits);
  return codes;
}

bool SameResult(const Format& format, std::uint64_t a, std::uint64_t b) {
  if (a == b) return true;
  return format.IsFloat() && Decode(format, a).IsNan() && Decode(format, b).IsNan() &&
         ((a | b) & (LowBits(format.PaddingBits()) | ~LowBits(format.width_bits))) == 0;
}

Expected Expect(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes,
                const CastOptions& options) {
  const std::size_t parts = from.layout.num_parts;
  const std::size_t converted = to.layout.IsComplex() ? parts : 1;
  Expected expected;
  expected.codes.reserve(2 * codes.size());
  CastReport& report = expected.report;
  for (std::size_t i = 0; i < codes.size() / parts; ++i) {
    for (std::size_t part = 0; part < converted; ++part) {
      reference::Modes modes{options.rounding, options.overflow};
      if (options.rounding == Rounding::kStochastic) {
        modes.noise =
            reference::Noise(options.seed, ((options.first_index + i) * converted) + part);
      }
      auto [bits, event] =
          reference::Convert(codes[(i * parts) + part], from.layout.part, to.layout.part, modes);
      if (parts == 2 && to.layout.part.IsBool()) {
        bits |= reference::Convert(codes[(2 * i) + 1], from.layout.part, to.layout.part).bits;
      }
      if (options.overflow == Overflow::kError && IsError(event)) {
        report = {.error_index = i};
        return expected;
      }
      expected.codes.push_back(bits);
      report.num_zeroed += event == reference::Event::kZeroed ? 1 : 0;
      report.num_clipped += event == reference::Event::kClipped ? 1 : 0;
      report.num_unrepresentable += event == reference::Event::kUnrepresentable ? 1 : 0;
    }
    if (to.layout.num_parts > converted) expected.codes.push_back(0);
  }
  return expected;
}

std::string Difference(const DTypeInfo& to, Storage storage, const Codes& expected,
                       const std::uint8_t* actual) {
  const int bits = PartBits(to, storage);
  std::int64_t bit = 0;
  for (std::size_t i = 0; i < expected.size(); ++i, bit += bits) {
    const std::uint64_t got = GetBits(actual, bit, bits);
    if (got != expected[i] && !SameResult(to.layout.part, got, expected[i])) {
      return fmt::format("{}: expected {:#x}, got {:#x}", i / to.layout.num_parts, expected[i],
                         got);
    }
  }
  return bit % 8 != 0 && actual[bit / 8] >> (bit % 8) != 0 ? "0: spare bits are set" : "";
}

void CheckTargets(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes,
                  CastOptions options) {
  options.discard_imaginary = true;
  const Expected expected = Expect(from, to, codes, options);
  const std::size_t count = codes.size() / from.layout.num_parts;
  const Bytes src = Store(codes, from, options.src_storage);
  const std::size_t dst_bytes =
      ((count * to.layout.num_parts * PartBits(to, options.dst_storage)) + 7) / 8;
  const bool fails = expected.report.error_index != CastReport::kNoIndex;
  std::string problem;
  for (const char* target : TestedTargets()) {
    // It is the same code as Expect, so short inputs suffice to test how it stores results.
    if (count > 1000 && std::string_view(target) == "REFERENCE") continue;
    options.target = target;
    Bytes dst(dst_bytes, 0xA5);
    Bytes counted(dst_bytes, 0x5A);
    CastReport report;
    const Status status = Cast(src.data(), from.dtype, dst.data(), to.dtype, count, options);
    if (status != (fails ? Status::kOutOfRange : Status::kSuccess) ||
        Cast(src.data(), from.dtype, counted.data(), to.dtype, count, options, &report) != status) {
      problem = fmt::format("0: status {}, {}", Name(status), LastError());
    } else if (std::memcmp(&report, &expected.report, sizeof(report)) != 0) {
      const auto show = [](const CastReport& r) {
        return fmt::format("{} clipped, {} zeroed, {} unrepresentable, failed at {}", r.num_clipped,
                           r.num_zeroed, r.num_unrepresentable, r.error_index);
      };
      problem = fmt::format("0: expected {}; got {}", show(expected.report), show(report));
    } else if (!fails) {
      problem = Difference(to, options.dst_storage, expected.codes, dst.data());
      if (problem.empty() && counted != dst)
        problem = Difference(to, options.dst_storage, expected.codes, counted.data());
    }
    if (problem.empty()) continue;
    CastPlan plan;
    REQUIRE(plan.Configure(from.dtype, to.dtype, options) == Status::kSuccess);
    problem = fmt::format(
        "{} to {}, {}, {}, {} values on {} ({}), input {:#x} at index {}", from.name, to.name,
        Name(options.rounding), Name(options.overflow), count, target, plan.KernelName(),
        codes.empty() ? 0 : codes[std::stoul(problem) * from.layout.num_parts], problem);
    break;
  }
  CHECK_MESSAGE(problem.empty(), problem);
}

void CheckModes(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes,
                CastOptions options) {
  // An odd index just before the random bits change their key.
  options.seed = 0x5EED;
  options.first_index = (std::uint64_t{5} << reference::kNoiseEpochBits) - 101;
  for (const Rounding rounding : kAllRoundings) {
    for (const Overflow overflow : kAllOverflows) {
      // The default of each is one of the others.
      const bool is_repeat = (rounding == Rounding::kDefault) != (overflow == Overflow::kDefault);
      if (is_repeat || !reference::IsValid(overflow, to.layout.part)) continue;
      // A prime stride, so that each pair gets other modes.
      static unsigned num_seen = 0;
      if (IsQuick() && ++num_seen % 11 != 0) continue;
      options.rounding = rounding;
      options.overflow = overflow;
      CheckTargets(from, to, codes, options);
      if (overflow != Overflow::kError) continue;
      // Then the values that pass, whatever their random bits.
      Codes passing;
      std::ranges::copy_if(codes, std::back_inserter(passing), [&](std::uint64_t code) {
        return !IsError(
            reference::Convert(code, from.layout.part, to.layout.part, {rounding, overflow, 0xFFFF})
                .event);
      });
      passing.resize(passing.size() / 2 * 2);
      if (passing.size() != codes.size()) CheckTargets(from, to, passing, options);
    }
  }
}

std::vector<DTypeInfo> Castable() {
  std::vector<DTypeInfo> dtypes;
  for (const DTypeInfo& dtype : kBuiltinDTypes) {
    if (!dtype.layout.part.IsOpaque()) dtypes.push_back(dtype);
  }
  return dtypes;
}

Names TestedTargets() {
  const Names all = AvailableTargets();
  return {all.data, IsQuick() ? std::min<std::size_t>(all.size, 2) : all.size};
}

bool IsQuick() {
  static const bool quick = std::getenv("DTYPEKIT_TEST_QUICK") != nullptr;
  return quick;
}

}  // namespace dtypekit::test
