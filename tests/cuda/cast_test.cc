// Contiguous casts, against the scalar reference.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "cuda/support.hpp"
#include "dtypekit/noise.hpp"
#include "dtypekit/registry.hpp"

namespace dtypekit::test {
namespace {

struct Offsets {
  std::size_t src = 0;
  std::size_t dst = 0;
};

void CheckCast(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes, CastOptions options,
               bool reports = false, Offsets offsets = {}) {
  options.discard_imaginary = true;
  const Expected expected = Expect(from, to, codes, options);
  const std::size_t count = codes.size() / from.layout.num_parts;
  const std::size_t dst_bits = count * to.layout.num_parts * PartBits(to, options.dst_storage);
  const GpuBuffer src(Store(codes, from, options.src_storage), offsets.src);
  const GpuBuffer dst(Bytes((dst_bits + 7) / 8, 0xA5), offsets.dst);
  CastReport report;
  const Status status = Cast(src.data(), from.dtype, dst.data(), to.dtype, count, OnGpu(options),
                             reports ? &report : nullptr);
  const std::uint64_t failed = expected.report.error_index;
  std::string problem;
  if (status != (failed == CastReport::kNoIndex ? Status::kSuccess : Status::kOutOfRange) ||
      (status != Status::kSuccess && !Says(fmt::format("at index {} is", failed)))) {
    problem = fmt::format("0: status {}, {}", Name(status), LastError());
  } else if (reports && std::memcmp(&report, &expected.report, sizeof report) != 0) {
    problem = "0: the report differs";
  } else if (status == Status::kSuccess) {
    problem = Difference(to, options.dst_storage, expected.codes, dst.Read().data());
  }
  if (problem.empty()) return;
  FAIL_CHECK(fmt::format(
      "{} to {}, {}, {}, {} values, offsets {} and {}, input {:#x} at index {}", from.name, to.name,
      Name(options.rounding), Name(options.overflow), count, offsets.src, offsets.dst,
      codes.empty() ? 0 : codes[std::stoul(problem) * from.layout.num_parts], problem));
}

// Every `stride`-th combination of modes, and a report for a few of them.
void CheckGpuModes(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes, unsigned stride,
                   CastOptions options = {}) {
  static unsigned num_seen = 0;
  static unsigned num_run = 0;
  if (!IsQuick() || ++num_seen % 5 == 0) CheckCast(from, to, codes, options);
  options.seed = 0x5EED;
  for (const Rounding rounding : kAllRoundings) {
    for (const Overflow overflow : kAllOverflows) {
      if (rounding == Rounding::kDefault || overflow == Overflow::kDefault ||
          !reference::IsValid(overflow, to.layout.part) || ++num_seen % stride != 0) {
        continue;
      }
      options.rounding = rounding;
      options.overflow = overflow;
      // Just before the random bits change their key. Vector kernels need the round index.
      options.first_index =
          (std::uint64_t{5} << reference::kNoiseEpochBits) - (++num_run % 7 == 0 ? 101 : 96);
      CheckCast(from, to, codes, options, num_run % 13 == 0);
      if (overflow != Overflow::kError) continue;
      Codes passing = codes;
      std::erase_if(passing, [&](std::uint64_t code) {
        return IsError(
            reference::Convert(code, from.layout.part, to.layout.part, {rounding, overflow, 0xFFFF})
                .event);
      });
      passing.resize(std::min<std::size_t>(passing.size(), 512) / 2 * 2);
      if (passing.size() != codes.size()) CheckCast(from, to, passing, options);
    }
  }
}

// Primes, so that each pair gets other modes.
unsigned Stride(unsigned usual) { return IsQuick() ? 197 : usual; }

void CheckPairs(int all_up_to_bits, unsigned stride) {
  for (const DTypeInfo& from : Castable()) {
    for (const DTypeInfo& to : Castable()) {
      const Codes codes = HardCodes(from.layout.part, to.layout.part, all_up_to_bits);
      CheckGpuModes(from, to, codes, stride);
    }
  }
}

TEST_CASE("every pair in every mode") { CheckPairs(8, Stride(1)); }

TEST_CASE("every 16-bit code in every mode" * doctest::test_suite("long")) { CheckPairs(16, 1); }

// All that pass through a conversion instruction, and one of each kind that does not.
constexpr DType kHotTargets[] = {DType::kBfloat16,   DType::kFloat16,      DType::kFloat8E4m3fn,
                                 DType::kFloat8E5m2, DType::kFloat4E2m1fn, DType::kInt8};

TEST_CASE("every 16-bit float in the usual modes") {
  for (const DType from : {DType::kBfloat16, DType::kFloat16}) {
    const Codes codes = HardCodes(InfoOf(from)->layout.part, {});
    CheckCast(*InfoOf(from), *InfoOf(DType::kFloat32), codes, {});
    CheckCast(*InfoOf(from), *InfoOf(DType::kFloat6E2m3fn), codes, {});
    for (const DType to : kHotTargets) {
      CheckCast(*InfoOf(from), *InfoOf(to), codes, {});
      CheckCast(*InfoOf(from), *InfoOf(to), codes, {.overflow = Overflow::kSaturate});
      CheckCast(*InfoOf(from), *InfoOf(to), codes, {.rounding = Rounding::kStochastic, .seed = 0});
    }
  }
}

TEST_CASE("every float32, as on the CPU" * doctest::test_suite("long")) {
  constexpr std::size_t kCount = std::size_t{1} << 26;
  Bytes bytes(4 * kCount);
  const GpuBuffer src(bytes);
  for (std::uint64_t first = 0; first >> 32 == 0; first += kCount) {
    auto* const codes = reinterpret_cast<std::uint32_t*>(bytes.data());
    std::iota(codes, codes + kCount, first);
    src.Write(bytes);
    for (const DType to : kHotTargets) {
      Bytes expected(kCount * InfoOf(to)->layout.WidthBits() / 8);
      const GpuBuffer dst(expected);
      const Overflow overflow = to == DType::kFloat8E5m2 ? Overflow::kSaturate : Overflow::kDefault;
      const CastOptions options{.overflow = overflow, .num_threads = 0};
      Succeeds(Cast(src.data(), DType::kFloat32, dst.data(), to, kCount, OnGpu(options)));
      Succeeds(Cast(codes, DType::kFloat32, expected.data(), to, kCount, options));
      REQUIRE(Difference(*InfoOf(to), Storage::kPacked, expected, dst.Read()) == "");
    }
  }
}

TEST_CASE("any length, alignment and storage") {
  std::mt19937_64 random(1);
  const std::vector<DTypeInfo> dtypes = Castable();
  for (int i = 0; i < (IsQuick() ? 300 : 4000); ++i) {
    const DTypeInfo& from = dtypes[random() % dtypes.size()];
    const DTypeInfo& to = dtypes[random() % dtypes.size()];
    Codes codes((i % 50 == 0 ? 9000 + random() % 9000 : random() % 150) * from.layout.num_parts);
    for (std::uint64_t& code : codes) code = random() & LowBits(from.layout.part.width_bits);
    const auto offset = [&] { return (std::size_t{1} << random() % 6) % 32; };
    const auto storage = [&] { return random() % 3 == 0 ? Storage::kPadded : Storage::kPacked; };
    const CastOptions options{.rounding = i % 4 == 0 ? Rounding::kStochastic : Rounding::kDefault,
                              .src_storage = storage(),
                              .dst_storage = storage(),
                              .seed = 0,
                              .first_index = random() % 32};
    CheckCast(from, to, codes, options, false, {offset(), offset()});
  }
}

// Not every one of these is a valid format, and the registry says which are.
std::string RandomFormat(std::mt19937_64& random) {
  if (random() % 6 == 0)
    return fmt::format("kind: int, bits: {}, signed: {}", 1 + (random() % 8), random() % 2 == 0);
  const int widths[] = {3, 4, 5, 6, 7, 8, 8, 16, 16, 16, 32};
  const char* const nans[] = {"ieee", "all_ones", "negative_zero", "none"};
  const bool is_signed = random() % 8 != 0;
  const int bits = widths[random() % std::size(widths)] - (is_signed ? 1 : 0);
  const int exponent_bits = 1 + static_cast<int>(random() % std::min(bits, 9));
  const int bias = (1 << (exponent_bits - 1)) - 1 + static_cast<int>(random() % 9) - 4;
  return fmt::format(
      "kind: float, exponent_bits: {}, mantissa_bits: {}, bias: {}, nan: {}, infinity: {}, "
      "signed: {}, zero: {}",
      exponent_bits, bits - exponent_bits, random() % 5 == 0 ? bias + 100 : bias,
      nans[random() % 4], random() % 2 == 0, is_signed, random() % 8 != 0);
}

void CheckRandomFormats(int count) {
  std::mt19937_64 random(count);
  for (int num_checked = 0; num_checked < count;) {
    const std::string format = RandomFormat(random);
    Registry registry;
    if (Registry::Parse("extends: builtin\ndtypes:\n  own: {id: 1000, " + format + "}\n",
                        &registry) != Status::kSuccess) {
      continue;
    }
    ++num_checked;
    INFO(format);
    const DTypeInfo& own = *registry.Find(DType{1000});
    for (const DType id :
         {DType::kFloat32, DType::kBfloat16, DType::kFloat64, DType::kInt32, own.dtype}) {
      const DTypeInfo& other = *registry.Find(id);
      const CastOptions options{.registry = &registry};
      const Format& a = own.layout.part;
      const Format& b = other.layout.part;
      CheckGpuModes(other, own, HardCodes(b, a, 8), Stride(5), options);
      CheckGpuModes(own, other, HardCodes(a, b, 8), Stride(5), options);
    }
  }
}

TEST_CASE("formats loaded at run time") { CheckRandomFormats(IsQuick() ? 10 : 60); }

TEST_CASE("many formats loaded at run time" * doctest::test_suite("long")) {
  CheckRandomFormats(2000);
}

TEST_CASE("opaque dtypes copy") {
  for (const DType dtype : {DType::kBits8, DType::kBits16}) {
    const Bytes bytes = RandomBytes(1001 * InfoOf(dtype)->layout.WidthBits() / 8, 2);
    const GpuBuffer src(bytes);
    const GpuBuffer dst{Bytes(bytes.size())};
    Succeeds(Cast(src.data(), dtype, dst.data(), dtype, 1001, OnGpu<CastOptions>()));
    CHECK(dst.Read() == bytes);
  }
}

TEST_CASE("in place") {
  const std::pair<DType, DType> pairs[] = {{DType::kFloat32, DType::kInt32},
                                           {DType::kFloat32, DType::kBfloat16},
                                           {DType::kBfloat16, DType::kFloat4E2m1fn},
                                           {DType::kInt8, DType::kFloat6E2m3fn},
                                           {DType::kFloat6E3m2fn, DType::kFloat6E2m3fn},
                                           {DType::kComplex64, DType::kComplex32}};
  for (const auto& [from, to] : pairs) {
    // The larger one takes several pieces.
    for (const std::size_t count : {1003, IsQuick() ? 1100003 : 2500003}) {
      Bytes bytes = RandomBytes(((count * InfoOf(from)->layout.WidthBits()) + 7) / 8, count);
      const GpuBuffer both(bytes);
      Succeeds(Cast(both.data(), from, both.data(), to, count, OnGpu<CastOptions>()));
      Succeeds(Cast(bytes.data(), from, bytes.data(), to, count));
      INFO(fmt::format("{} to {}, {} values", InfoOf(from)->name, InfoOf(to)->name, count));
      CHECK(Difference(*InfoOf(to), Storage::kPacked, bytes, both.Read()) == "");
    }
  }
}

TEST_CASE("RoundThrough, as on the CPU") {
  std::mt19937_64 random(3);
  const std::vector<DTypeInfo> dtypes = Castable();
  for (int i = 0; i < (IsQuick() ? 60 : 600); ++i) {
    const DTypeInfo& dtype = dtypes[random() % dtypes.size()];
    const DTypeInfo& grid = dtypes[random() % dtypes.size()];
    const CastOptions options{.rounding = kAllRoundings[random() % std::size(kAllRoundings)],
                              .overflow = i % 5 == 0 ? Overflow::kError : Overflow::kDefault,
                              .discard_imaginary = true,
                              .seed = 7};
    const Bytes bytes = RandomBytes(((101 * dtype.layout.WidthBits()) + 7) / 8, i);
    Bytes expected(bytes.size());
    const GpuBuffer src(bytes);
    const GpuBuffer dst(bytes);
    CastReport reports[2];
    INFO(fmt::format("{} through {}", dtype.name, grid.name));
    const Status status = RoundThrough(bytes.data(), expected.data(), dtype.dtype, grid.dtype, 101,
                                       options, &reports[0]);
    CHECK(RoundThrough(src.data(), dst.data(), dtype.dtype, grid.dtype, 101, OnGpu(options),
                       &reports[1]) == status);
    CHECK(std::memcmp(&reports[0], &reports[1], sizeof(CastReport)) == 0);
    if (status == Status::kSuccess)
      CHECK(Difference(dtype, Storage::kPacked, expected, dst.Read()) == "");
  }
}

TEST_CASE("a plan's windows make up the whole") {
  const CastOptions options{.rounding = Rounding::kStochastic, .seed = 9, .first_index = 32};
  constexpr std::size_t kCount = 1001;
  const Bytes bytes = RandomBytes(2 * kCount, 4);
  Bytes expected((kCount + 1) / 2, 0xFF);
  const GpuBuffer src(bytes);
  const GpuBuffer dst(expected);
  CastPlan plan;
  Succeeds(plan.Configure(DType::kFloat16, DType::kFloat4E2m1fn, OnGpu(options)));
  CHECK(std::string_view(plan.TargetName()) == "CUDA");
  for (const auto& [begin, end] : {std::pair(402, 1001), {0, 130}, {130, 130}, {130, 402}})
    Succeeds(plan.RunWindow(src.data(), dst.data(), begin, end));
  Succeeds(
      Cast(bytes.data(), DType::kFloat16, expected.data(), DType::kFloat4E2m1fn, kCount, options));
  CHECK(dst.Read() == expected);

  dst.Write(bytes);
  Succeeds(plan.Run(src.data(), dst.data(), kCount));
  CHECK(dst.Read() == expected);

  const GpuBuffer integers(Bytes{1, 200, 3, 4, 200, 6});
  Succeeds(plan.Configure(DType::kUint8, DType::kInt4,
                          OnGpu<CastOptions>({.overflow = Overflow::kError})));
  CHECK(plan.RunWindow(integers.data(), dst.data(), 2, 6) == Status::kOutOfRange);
  CHECK(Says("the value 200 at index 4"));
}

TEST_CASE("more than 2^32 values" * doctest::test_suite("long")) {
  constexpr std::size_t kCount = (std::size_t{1} << 32) + 1001;
  Bytes bytes = RandomBytes((kCount + 1) / 2, 5);
  const GpuBuffer src(bytes);
  const GpuBuffer dst(bytes);
  Succeeds(Cast(src.data(), DType::kInt4, dst.data(), DType::kFloat4E2m1fn, kCount,
                OnGpu<CastOptions>()));
  Succeeds(Cast(bytes.data(), DType::kInt4, bytes.data(), DType::kFloat4E2m1fn, kCount));
  CHECK(dst.Read() == bytes);
}

}  // namespace
}  // namespace dtypekit::test
