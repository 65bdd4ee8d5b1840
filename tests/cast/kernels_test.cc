// Every target equals the scalar reference.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <string_view>

#include "cast/random_formats.hpp"
#include "cast/support.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::test {
namespace {

// One dtype for each layout: quantized ones repeat those of the integers.
std::vector<DTypeInfo> Distinct() {
  std::vector<DTypeInfo> dtypes = Castable();
  std::erase_if(dtypes, [](const DTypeInfo& dtype) { return dtype.kind == Kind::kQuantized; });
  return dtypes;
}

TEST_CASE("the reference is always available") {
  const Names targets = AvailableTargets();
  REQUIRE(targets.size > 0);
  CHECK(std::string_view(targets.data[targets.size - 1]) == "REFERENCE");
  // Runs under emulation check that they tested what they meant to.
  fmt::print("targets: {}\n", fmt::join(targets, " "));
}

TEST_CASE("worked cases") {
  std::ifstream file(DTYPEKIT_SOURCE_DIR "/tests/cast/vectors.tsv");
  std::string line;
  REQUIRE(std::getline(file, line));
  int num_rows = 0;
  for (; std::getline(file, line); ++num_rows) {
    std::istringstream fields(line);
    std::string from, bits, value, to, rounding, overflow, result;
    fields >> from >> bits >> value >> to >> rounding >> overflow >> result;
    const DTypeInfo& target = *InfoOf(DTypeFromName(to).value_or(DType::kUndefined));
    const std::uint64_t input = std::stoull(bits, nullptr, 16);
    CastOptions options;
    options.rounding = RoundingFromName(rounding).value_or(static_cast<Rounding>(-1));
    options.overflow = OverflowFromName(overflow).value_or(static_cast<Overflow>(-1));
    for (const char* name : AvailableTargets()) {
      options.target = name;
      std::uint64_t output = 0;
      INFO(line, " on ", std::string(name));
      REQUIRE(Cast(&input, DTypeFromName(from).value_or(DType::kUndefined), &output, target.dtype,
                   1, options) == Status::kSuccess);
      if (result == "any_nan") {
        CHECK(Decode(target.layout.part, output).IsNan());
      } else {
        CHECK(output == std::stoull(result, nullptr, 16));
      }
    }
  }
  CHECK(num_rows > 60);
}

TEST_CASE("every pair in the default modes") {
  for (const DTypeInfo& from : Castable()) {
    for (const DTypeInfo& to : Castable()) {
      CheckTargets(from, to, HardCodes(from.layout.part, to.layout.part, IsQuick() ? 8 : 16), {});
    }
  }
}

void CheckEveryMode(int all_up_to_bits) {
  for (const DTypeInfo& from : Distinct()) {
    for (const DTypeInfo& to : Distinct()) {
      CheckModes(from, to, HardCodes(from.layout.part, to.layout.part, all_up_to_bits));
    }
  }
}

TEST_CASE("every pair in every mode") { CheckEveryMode(8); }

TEST_CASE("every 16-bit code in every mode" * doctest::test_suite("long")) { CheckEveryMode(16); }

TEST_CASE("every tail length") {
  for (const DTypeInfo& from : Distinct()) {
    for (const DTypeInfo& to : Distinct()) {
      Codes codes = HardCodes(from.layout.part, to.layout.part, 8);
      std::ranges::shuffle(codes, std::mt19937(1));
      for (std::ptrdiff_t count = 0; count <= 130; count += IsQuick() ? 43 : 1) {
        CheckTargets(from, to,
                     Codes(codes.begin(), codes.begin() + (count * from.layout.num_parts)), {});
      }
    }
  }
}

TEST_CASE("padded storage") {
  for (const DTypeInfo& from : Distinct()) {
    for (const DTypeInfo& to : Distinct()) {
      if (from.layout.WidthBits() >= 8 && to.layout.WidthBits() >= 8) continue;
      const Codes codes = HardCodes(from.layout.part, to.layout.part, 8);
      for (const int sides : {1, 2, 3}) {
        CastOptions options;
        options.src_storage = (sides & 1) != 0 ? Storage::kPadded : Storage::kPacked;
        options.dst_storage = (sides & 2) != 0 ? Storage::kPadded : Storage::kPacked;
        CheckTargets(from, to, codes, options);
        options.overflow = Overflow::kError;
        CheckTargets(from, to, codes, options);
      }
    }
  }
}

TEST_CASE("no built-in pair leaves the vector path" * doctest::skip(IsQuick())) {
  CastOptions options;
  options.discard_imaginary = true;
  for (const char* target : AvailableTargets()) {
    if (std::string_view(target) == "REFERENCE") continue;
    options.target = target;
    for (const DTypeInfo& from : Distinct()) {
      for (const DTypeInfo& to : Distinct()) {
        for (const Rounding rounding : kAllRoundings) {
          for (const Overflow overflow : kAllOverflows) {
            if (!reference::IsValid(overflow, to.layout.part)) continue;
            options.rounding = rounding;
            options.overflow = overflow;
            CastPlan plan;
            REQUIRE(plan.Configure(from.dtype, to.dtype, options) == Status::kSuccess);
            if (std::string_view(plan.KernelName()) != "reference") continue;
            FAIL_CHECK(fmt::format("{} to {}, {}, {} on {}", from.name, to.name, Name(rounding),
                                   Name(overflow), target));
          }
        }
      }
    }
  }
}

void CheckRandomFormats(int count, unsigned seed) {
  RandomFormats formats(seed);
  std::mt19937 random(seed);
  const std::vector<DTypeInfo> builtin = Distinct();
  for (int i = 0; i < count; ++i) {
    std::vector<DTypeInfo> dtypes = {builtin[random() % builtin.size()], builtin[0], builtin[0]};
    std::string names[3];
    for (const int j : {1, 2}) {
      const Format format = formats.Next();
      names[j] = fmt::format("format {:#x} (number {})", format.Key(), i);
      dtypes[j].dtype = static_cast<DType>(1000 + j);
      dtypes[j].name = names[j].c_str();
      dtypes[j].layout = {format};
    }
    dtypes[0] = i % 3 == 0 ? *InfoOf(DType::kFloat32) : dtypes[0];
    const Registry registry({dtypes.data(), dtypes.size()}, {});
    CastOptions options;
    options.registry = &registry;
    options.src_storage = i % 4 == 1 ? Storage::kPadded : Storage::kPacked;
    options.dst_storage = i % 5 == 1 ? Storage::kPadded : Storage::kPacked;
    for (const auto& [from, to] :
         {std::pair(0, 1), std::pair(1, 0), std::pair(1, 2), std::pair(2, 2)}) {
      CheckModes(dtypes[from], dtypes[to],
                 HardCodes(dtypes[from].layout.part, dtypes[to].layout.part, 8), options);
    }
  }
}

TEST_CASE("random formats from a registry") { CheckRandomFormats(IsQuick() ? 30 : 300, 1); }

TEST_CASE("ordinary formats of each kind stay on the vector path" * doctest::skip(IsQuick())) {
  constexpr std::uint32_t kValues[] = {0xBF800000, 0, 0x3DCCCCCD, Codebook::kNan};
  const Codebook codebook(kValues, 4);
  std::vector<Format> formats = {CodebookFormat(2, codebook), FixedFormat(32, true, 31)};
  for (int bits = 2; bits <= 16; ++bits) {
    const int exponent_bits = (bits + 1) / 3;
    Format real = IeeeFormat(exponent_bits, bits - 1 - exponent_bits);
    real.nan = bits < 5 ? NanEncoding::kNone : real.nan;
    real.has_infinity = bits >= 5;
    formats.insert(formats.end(), {real, IntFormat(bits, bits % 2 == 0),
                                   FixedFormat(bits, bits % 3 != 0, bits - 1)});
  }
  std::vector<DTypeInfo> dtypes = Distinct();
  std::ranges::sort(dtypes, {}, &DTypeInfo::dtype);
  const std::size_t num_builtin = dtypes.size();
  for (const Format& format : formats)
    dtypes.push_back(
        {static_cast<DType>(1000 + dtypes.size()), "own", Kind::kFloat, {format}, "", {}, ""});
  const Registry registry({dtypes.data(), dtypes.size()}, {});
  for (std::size_t own = num_builtin; own < dtypes.size(); ++own) {
    for (const DTypeInfo& other : dtypes) {
      for (const Rounding rounding : {Rounding::kDefault, Rounding::kUp, Rounding::kStochastic}) {
        const CastOptions options{
            .rounding = rounding, .discard_imaginary = true, .registry = &registry};
        for (const auto& [from, to] :
             {std::pair(dtypes[own], other), std::pair(other, dtypes[own])}) {
          CastPlan plan;
          REQUIRE(plan.Configure(from.dtype, to.dtype, options) == Status::kSuccess);
          if (std::string_view(plan.KernelName()) != "reference" || AvailableTargets().size == 1)
            continue;
          FAIL_CHECK(fmt::format("{:#x} to {:#x}, {}", from.layout.part.Key(), to.layout.part.Key(),
                                 Name(rounding)));
        }
      }
    }
  }
}

TEST_CASE("a format whose whole range lies among float32's subnormals") {
  DTypeInfo dtypes[] = {*InfoOf(DType::kFloat32), *InfoOf(DType::kFloat8E8m0fnu)};
  dtypes[1].dtype = static_cast<DType>(1000);
  Format& format = dtypes[1].layout.part;
  format.width_bits = format.exponent_bits = 2;
  format.bias = 136;
  const Registry registry({dtypes, 2}, {});
  CheckModes(dtypes[0], dtypes[1], HardCodes(dtypes[0].layout.part, format),
             {.registry = &registry});
}

TEST_CASE("many random formats" * doctest::test_suite("long")) { CheckRandomFormats(6000, 2); }

}  // namespace
}  // namespace dtypekit::test
