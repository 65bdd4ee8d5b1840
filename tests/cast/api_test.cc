// What the calls on contiguous buffers promise besides their values.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "cast/support.hpp"

namespace dtypekit::test {
namespace {

using doctest::Contains;
using enum DType;

doctest::String Message() { return LastError(); }

TEST_CASE("bad arguments give a status and a message that names the dtypes") {
  float src[8] = {};
  std::uint8_t dst[64] = {};
  CHECK(Cast(src, static_cast<DType>(999), dst, kInt8, 1) == Status::kUnknownDtype);
  CHECK(Message() == "cannot cast the unknown dtype 999 to int8");
  CHECK(Cast(src, kFloat32, dst, static_cast<DType>(-1), 1) == Status::kUnknownDtype);
  CHECK(Cast(src, kUndefined, dst, kInt8, 1) == Status::kUnknownDtype);
  CHECK(Cast(nullptr, kFloat32, nullptr, kInt8, 0) == Status::kSuccess);
  CHECK(Cast(nullptr, kFloat32, dst, kInt8, 1) == Status::kInvalidArgument);
  CHECK(Message() == "cannot cast float32 to int8: the source is null");
  CHECK(Cast(src, kFloat32, nullptr, kInt8, 1) == Status::kInvalidArgument);
  CHECK(Cast(src, kFloat32, dst, kInt8, ~std::uint64_t{0}) == Status::kInvalidArgument);
  CHECK(Cast(src, kComplex64, dst, kComplex32, std::uint64_t{1} << 63) == Status::kInvalidArgument);
  CHECK(Cast(src, kBits8, dst, kUint8, 1) == Status::kUnsupportedCast);
  CHECK(Message() == Contains("bits8 to uint8"));
  CHECK(Cast(src, kBits8, dst, kBits4x2, 1) == Status::kUnsupportedCast);
  CHECK(Cast(src, kComplex64, dst, kFloat32, 1) == Status::kUnsupportedCast);
  CHECK(Message() == Contains("discard_imaginary"));

  const auto with = [&](DType to, auto CastOptions::* field, auto value) {
    CastOptions options;
    options.*field = value;
    return Cast(src, kFloat32, dst, to, 1, options);
  };
  CHECK(with(kFloat16, &CastOptions::overflow, Overflow::kWrap) == Status::kUnsupportedCast);
  CHECK(with(kInt8, &CastOptions::overflow, Overflow::kNonfinite) == Status::kUnsupportedCast);
  CHECK(with(kFloat4E2m1fn, &CastOptions::overflow, Overflow::kSaturateKeepInf) ==
        Status::kUnsupportedCast);
  CHECK(with(kBool, &CastOptions::overflow, Overflow::kWrap) == Status::kSuccess);
  CHECK(with(kInt8, &CastOptions::overflow, static_cast<Overflow>(7)) == Status::kInvalidArgument);
  CHECK(with(kInt8, &CastOptions::rounding, static_cast<Rounding>(-3)) == Status::kInvalidArgument);
  CHECK(with(kInt8, &CastOptions::num_threads, -1) == Status::kInvalidArgument);
  CHECK(with(kInt8, &CastOptions::target, "AVX9") == Status::kInvalidArgument);
  CHECK(Message() == Contains("AVX9"));
}

TEST_CASE("opaque dtypes copy to themselves") {
  const Bytes src = {1, 2, 3, 4, 5, 6};
  for (const DTypeInfo& dtype : kBuiltinDTypes) {
    if (dtype.kind != Kind::kOpaque) continue;
    Bytes dst(src.size());
    CastReport report;
    CHECK(Cast(src.data(), dtype.dtype, dst.data(), dtype.dtype, 48 / dtype.layout.WidthBits(), {},
               &report) == Status::kSuccess);
    CHECK(dst == src);
  }
}

TEST_CASE("sub-byte values start at the lowest bit") {
  const float src[] = {0.5F, 1.0F, -6.0F};
  Bytes dst = {0xFF, 0xFF, 0xFF};
  REQUIRE(Cast(src, kFloat32, dst.data(), kFloat4E2m1fn, 3) == Status::kSuccess);
  CHECK(dst == Bytes{0x21, 0x0F, 0xFF});
  std::uint64_t size = 0;
  CHECK((SizeBytes(kFloat6E2m3fn, 5, &size) == Status::kSuccess && size == 4));
  CHECK((SizeBytes(kInt4, 5, &size, Storage::kPadded) == Status::kSuccess && size == 5));
  CHECK(SizeBytes(kFloat64, std::uint64_t{1} << 61, &size) == Status::kInvalidArgument);
}

TEST_CASE("overflow mode error names the first value") {
  std::vector<float> src(100000, 1.0F);
  src[70001] = -500.5F;
  src[90000] = 1000.0F;
  Bytes dst(src.size());
  CastOptions options;
  options.overflow = Overflow::kError;
  CastReport report;
  CHECK(Cast(src.data(), kFloat32, dst.data(), kFloat8E4m3fn, src.size(), options, &report) ==
        Status::kOutOfRange);
  CHECK(report.error_index == 70001);
  CHECK(Message() == Contains("float32 to float8_e4m3fn: the value -500.5 at index 70001"));
}

TEST_CASE("in place") {
  for (const DTypeInfo& from : Castable()) {
    for (const DTypeInfo& to : Castable()) {
      CastOptions options;
      options.discard_imaginary = true;
      const Codes codes = HardCodes(from.layout.part, to.layout.part, 8);
      Bytes buffer = Store(codes, from, Storage::kPacked);
      const Status status = Cast(buffer.data(), from.dtype, buffer.data(), to.dtype,
                                 codes.size() / from.layout.num_parts, options);
      INFO(std::string(from.name), " to ", std::string(to.name));
      REQUIRE(status == (to.layout.WidthBits() > from.layout.WidthBits() ? Status::kOverlap
                                                                         : Status::kSuccess));
      if (status != Status::kSuccess) continue;
      CHECK(Difference(to, Storage::kPacked, Expect(from, to, codes, options).codes,
                       buffer.data()) == "");
    }
  }
  float buffer[64] = {};
  CHECK(Cast(buffer, kFloat32, buffer + 1, kFloat16, 32) == Status::kOverlap);
  CHECK(Cast(buffer + 15, kFloat32, buffer, kFloat16, 32) == Status::kOverlap);
  CHECK(Cast(buffer + 16, kFloat32, buffer, kFloat16, 32) == Status::kSuccess);
  CastOptions options;
  options.overflow = Overflow::kError;
  CHECK(Cast(buffer, kFloat32, buffer, kFloat16, 32, options) == Status::kOverlap);
}

// Readable bytes between two pages that are not.
class Fenced {
 public:
  static constexpr std::size_t kSize = std::size_t{3} << 16;
  static constexpr std::size_t kFence = std::size_t{1} << 16;

  Fenced()
      : base_(static_cast<std::uint8_t*>(
            mmap(nullptr, kSize + (2 * kFence), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    REQUIRE(mprotect(base_ + kFence, kSize, PROT_READ | PROT_WRITE) == 0);
  }
  ~Fenced() { munmap(base_, kSize + (2 * kFence)); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;

  std::uint8_t* Place(std::size_t size, bool at_end) const {
    return base_ + kFence + (at_end ? kSize - size : 0);
  }

 private:
  std::uint8_t* base_;
};

TEST_CASE("buffers may start or end at a guard page, at any alignment") {
  const Fenced source;
  const Fenced destination;
  for (const DTypeInfo& from : Castable()) {
    for (const DTypeInfo& to : Castable()) {
      if (from.kind == Kind::kQuantized || to.kind == Kind::kQuantized) continue;
      Codes codes = HardCodes(from.layout.part, to.layout.part, 8);
      for (const std::size_t count : {8209, 256, 129, 96, 64, 48, 17, 16, 8, 3, 1}) {
        if (IsQuick() && count > 200) continue;
        codes.resize(count * from.layout.num_parts, codes.back());
        CastOptions options;
        options.discard_imaginary = true;
        options.rounding = count % 3 == 0 ? Rounding::kStochastic : Rounding::kDefault;
        options.seed = 0;
        const Bytes src = Store(codes, from, Storage::kPacked);
        const Codes expected = Expect(from, to, codes, options).codes;
        for (const char* target : TestedTargets()) {
          options.target = target;
          for (const int way : {0, 1, 2}) {
            // An odd start misaligns the elements too.
            const std::size_t skew = way == 0 && count % 2 == 1 ? 1 : 0;
            std::uint8_t* in = source.Place(src.size(), way != 0) + skew;
            std::uint8_t* out =
                destination.Place(((count * to.layout.WidthBits()) + 7) / 8, way != 0) + (3 * skew);
            std::ranges::copy(src, in);
            CastReport report;
            const Status status =
                Cast(in, from.dtype, out, to.dtype, count, options, way == 2 ? &report : nullptr);
            const std::string difference = Difference(to, Storage::kPacked, expected, out);
            if (status == Status::kSuccess && difference.empty()) continue;
            FAIL(std::string(from.name), " to ", std::string(to.name), " on ", std::string(target),
                 ", index ", difference);
          }
        }
      }
    }
  }
}

// Every control bit and flag.
std::uint64_t FloatState() {
#ifdef __SSE2__
  return _mm_getcsr();
#elif defined(__aarch64__)
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return (control << 8) | std::fetestexcept(FE_ALL_EXCEPT);
#else
  return std::fegetround() | std::fetestexcept(FE_ALL_EXCEPT);
#endif
}

void FlushSubnormals() {
#ifdef __SSE2__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  asm volatile("msr fpcr, %0" : : "r"((FloatState() >> 8) | (1 << 24) | (1 << 19)));
#endif
}

// The test framework does float arithmetic of its own, so this looks at the flags apart from it.
void CheckFloatState(const DTypeInfo& from, const DTypeInfo& to, const Codes& codes) {
  const Bytes src = Store(codes, from, Storage::kPacked);
  const std::size_t count = codes.size() / from.layout.num_parts;
  Bytes dst(16 * count);
  for (const char* target : TestedTargets()) {
    for (const Rounding rounding : {Rounding::kDefault, Rounding::kUp, Rounding::kStochastic}) {
      if (std::string_view(target) == "REFERENCE" && rounding != Rounding::kDefault) continue;
      const CastOptions options{.rounding = rounding, .discard_imaginary = true, .target = target};
      std::feclearexcept(FE_ALL_EXCEPT);
      const std::uint64_t before = FloatState();
      const Status status = Cast(src.data(), from.dtype, dst.data(), to.dtype, count, options);
      if (before == FloatState() && status == Status::kSuccess) continue;
      FAIL_CHECK(std::string(from.name), " to ", std::string(to.name), " on ", std::string(target));
    }
  }
}

TEST_CASE("the caller's floating-point state changes nothing and is left alone") {
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(rounding);
    FlushSubnormals();
    for (const DTypeInfo& from : Castable()) {
      for (const DTypeInfo& to : Castable()) {
        const Codes codes = HardCodes(from.layout.part, to.layout.part, 8);
        std::feclearexcept(FE_ALL_EXCEPT);
        CastOptions options;
        CheckTargets(from, to, codes, options);
        options.rounding = Rounding::kOdd;
        CheckTargets(from, to, codes, options);

        CheckFloatState(from, to, codes);
      }
    }
    std::fesetenv(FE_DFL_ENV);
  }
}

TEST_CASE("RoundThrough equals two casts") {
  for (const DType dtype :
       {kFloat64, kFloat32, kBfloat16, kFloat16, kInt16, kFloat6E3m2fn, kComplex64}) {
    for (const DType grid :
         {kBfloat16, kTfloat32, kFloat8E4m3fn, kFloat4E2m1fn, kInt4, kBcomplex32}) {
      for (const Rounding rounding : {Rounding::kDefault, Rounding::kUp, Rounding::kStochastic}) {
        const DTypeInfo& info = *InfoOf(dtype);
        const Codes codes = HardCodes(info.layout.part, InfoOf(grid)->layout.part);
        CastOptions options;
        options.rounding = rounding;
        options.seed = 0;
        options.first_index = 7;
        options.discard_imaginary = true;
        const Expected there = Expect(info, *InfoOf(grid), codes, options);
        CastOptions back;
        back.rounding = rounding == Rounding::kUp ? rounding : Rounding::kDefault;
        Bytes buffer = Store(codes, info, Storage::kPacked);
        CastReport report;
        REQUIRE(RoundThrough(buffer.data(), buffer.data(), dtype, grid,
                             codes.size() / info.layout.num_parts, options,
                             &report) == Status::kSuccess);
        CHECK(Difference(info, Storage::kPacked,
                         Expect(*InfoOf(grid), info, there.codes, back).codes,
                         buffer.data()) == "");
        CHECK(report.num_clipped == there.report.num_clipped);
        CHECK(report.num_zeroed == there.report.num_zeroed);
      }
    }
  }
  // The largest float16 rounds to a bfloat16 that float16 lacks.
  const std::uint16_t src[] = {0x3C00, 0x7BFF};
  std::uint16_t dst[2] = {};
  CastOptions options;
  options.overflow = Overflow::kError;
  CHECK(RoundThrough(src, dst, kFloat16, kBfloat16, 2, options) == Status::kOutOfRange);
  CHECK(Message() == Contains("65504 at index 1"));
}

TEST_CASE("plans") {
  CastPlan plan;
  CHECK(plan.Run(nullptr, nullptr, 0) == Status::kInvalidArgument);
  CHECK(CastPlan::Validate(kBits8, kInt8) == Status::kUnsupportedCast);
  REQUIRE(plan.Configure(kFloat32, kFloat6E2m3fn) == Status::kSuccess);
  CHECK(plan.WindowAlignment() == 4);
  CHECK(std::string_view(plan.TargetName()) == *AvailableTargets().begin());
  const std::string_view name = plan.KernelName();
  const std::string_view first = name.substr(0, name.find_first_of("+|"));
  CHECK(std::ranges::count(AvailableKernels(), first) == 1);

  const float src[8] = {1, 1, 1, 1, 7.5F, 7.5F, 7.5F, 7.5F};
  Bytes dst(6);
  CHECK(plan.RunWindow(src, dst.data(), 2, 8) == Status::kInvalidArgument);
  CHECK(plan.RunWindow(src, dst.data(), 8, 4) == Status::kInvalidArgument);
  CHECK(plan.RunWindow(src, dst.data(), 4, 8) == Status::kSuccess);
  CHECK(dst == Bytes{0, 0, 0, 0xDF, 0xF7, 0x7D});
}

TEST_CASE("large casts, which bypass the cache") {
  std::vector<std::int16_t> src(IsQuick() ? 1000 : std::size_t{7} << 20);
  for (std::size_t i = 0; i < src.size(); ++i) src[i] = static_cast<std::int16_t>(i * 7919);
  std::vector<float> dst(src.size() + 2, -0.5F);
  REQUIRE(Cast(src.data(), kInt16, dst.data() + 1, kFloat32, src.size()) == Status::kSuccess);
  CHECK(std::equal(src.begin(), src.end(), dst.begin() + 1,
                   [](std::int16_t a, float b) { return static_cast<float>(a) == b; }));
  CHECK((dst.front() == -0.5F && dst.back() == -0.5F));

  // Narrowing, to an odd address, equals the same in pieces that stay in the cache.
  for (const DType to : {kBfloat16, kFloat8E5m2, kFloat6E3m2fn, kInt4}) {
    const std::size_t bits = InfoOf(to)->layout.WidthBits();
    Bytes whole((src.size() * bits / 8) + 2, 0xA5);
    Bytes pieces = whole;
    REQUIRE(Cast(&dst[1], kFloat32, &whole[1], to, src.size()) == Status::kSuccess);
    for (std::size_t i = 0, step = src.size() / 5 / 8 * 8; i < src.size(); i += step) {
      REQUIRE(Cast(&dst[1 + i], kFloat32, &pieces[1 + (i * bits / 8)], to,
                   std::min(step, src.size() - i)) == Status::kSuccess);
    }
    CHECK((whole == pieces));
  }
}

}  // namespace
}  // namespace dtypekit::test
