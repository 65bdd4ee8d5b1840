// The C++ calls and scalar classes of the example's layer, whose ids are not the library's.
#include <cstdio>
#include <cstring>
#include <dtypekit/packed_span.hpp>
#include <rt/cast.hpp>
#include <rt/foreign_codes.hpp>
#include <rt/immediates.hpp>

#define EXPECT(condition) \
  if (!(condition)) return std::printf("line %d\n", __LINE__)

using rt::DType;
using rt::Status;

static_assert(rt::kDTypeOf<float> == DType::kF32 && rt::kDTypeOf<double> == DType::kUndefined);
static_assert(rt::FromForeignCode(1, rt::ecosystems::kOnnx) == DType::kF32);
static_assert(!rt::FromForeignCode(11, rt::ecosystems::kOnnx));
static_assert(std::numeric_limits<rt::q15>::lowest() == -1 && rt::q15(0.5) * rt::q15(0.5) == 0.25);
static_assert(std::numeric_limits<rt::tern>::max() == 1 && rt::tern(-0.7).bits() == 0);
static_assert(std::numeric_limits<rt::tern>::epsilon() == 0);  // whose code is not 0
static_assert(std::numeric_limits<rt::tern>::min() == 1);
static_assert(std::numeric_limits<rt::q15>::min().bits() == 1);

int main() {
  float values[4] = {0.3F, -0.75F, 1e9F, 0};
  std::uint8_t bytes[8] = {};
  rt::CastReport report;
  EXPECT(rt::Cast(values, DType::kF32, bytes, DType::kFp12, 4, {}, &report) == Status::kSuccess);
  const dtypekit::PackedSpan<rt::fp12> span(bytes, 4);
  span[3] = rt::fp12(3);
  EXPECT(report.num_clipped == 1 && span[1] == -0.75 && isinf(span[2].get()) && span[3] == 3);

  // A pair that the schema does not list.
  rt::q15 samples[4];
  EXPECT(std::strcmp(rt::CastTarget(DType::kFp12, DType::kQ15), "REFERENCE") == 0);
  EXPECT(rt::Cast(bytes, DType::kFp12, samples, DType::kQ15, 4) == Status::kSuccess);
  EXPECT(samples[1].bits() == 0xA000 && samples[2].bits() == 0x7FFF);
  EXPECT(to_string(samples[1]) == "-0.75" && to_string(-rt::tern(0.9F)) == "-1");
  EXPECT(nextafter(rt::tern(0), rt::tern(-1)) == -1 && isnan(rt::tern::FromBits(3)));

  // A copy that ends inside a byte.
  std::uint8_t copied[8] = {};
  EXPECT(rt::Cast(bytes, DType::kFp12, copied, DType::kFp12, 3, {}, &report) == Status::kSuccess);
  EXPECT(std::memcmp(bytes, copied, 4) == 0 && copied[4] == (bytes[4] & 15) && copied[5] == 0);
  EXPECT(report.num_clipped == 0);

  rt::CastOptions options;
  options.overflow = rt::Overflow::kError;
  EXPECT(rt::Cast(values, DType::kF32, bytes, DType::kFp8, 4, options, &report) ==
         Status::kOutOfRange);
  EXPECT(report.error_index == 2);
  options.overflow = rt::Overflow::kWrap;
  EXPECT(rt::Cast(values, DType::kF32, bytes, DType::kFp8, 4, options) == Status::kUnsupportedCast);
  EXPECT(rt::Cast(values, DType::kFp8, values, DType::kF32, 4) == Status::kOverlap);
  EXPECT(rt::Cast(nullptr, DType::kF32, bytes, DType::kFp8, 4) == Status::kInvalidArgument);
  EXPECT(rt::Cast(values, DType::kF32, bytes, DType::kFp8, ~0ULL) == Status::kInvalidArgument);
  EXPECT(rt::Cast(nullptr, DType::kF32, nullptr, DType::kFp8, 0) == Status::kSuccess);

  // The library's int8 has the id 5, which here is u8.
  const auto size = [](auto tag) { return sizeof(typename decltype(tag)::type); };
  EXPECT(*(rt::Dispatch<float, std::int8_t>(DType::kF32, size)) == 4);
  EXPECT(!(rt::Dispatch<float, std::int8_t>(DType::kU8, size)));
  EXPECT(rt::U8Imm(1) != dtypekit::Scalar(std::int8_t{1}) && rt::U8Imm(1).DumpText() == "u8(1)");
  std::puts("ok");
}
