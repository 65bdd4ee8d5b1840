// What weights.py times: calls of the C++ interface, and matrix-vector products over blocks.
#include <cstring>

#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "weights.cc"
#include <hwy/foreach_target.h>

#include "dtypekit/block_matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::HWY_NAMESPACE {
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<float>;
using V = hn::VFromD<D>;
using DI = hn::RebindToSigned<D>;
constexpr std::size_t kLanes = hn::MaxLanes(D());

// Four sums, so that no addition waits for the one before.
struct Sums {
  V sums[4];
  const float* x;

  HWY_INLINE void Add(V weights, std::size_t index) {
    V& sum = sums[index / kLanes % 4];
    sum = hn::MulAdd(weights, hn::LoadU(D(), x + index), sum);
  }
};

// `block` adds the products of one record, which starts `at` values after sums.x.
template <std::size_t kValues, std::size_t kBytes, class Block>
HWY_INLINE void Product(const std::uint8_t* records, const float* x, std::size_t rows,
                        std::size_t columns, float* y, const Block& block) {
  constexpr std::size_t kStep = std::max<std::size_t>(kValues, 64);
  for (std::size_t row = 0; row < rows; ++row) {
    const V zero = hn::Zero(D());
    Sums sums{{zero, zero, zero, zero}, x};
    for (; sums.x < x + columns; sums.x += kStep, records += kStep / kValues * kBytes) {
      block(records, 0, sums);
      if constexpr (kStep > kValues) block(records + kBytes, kValues, sums);
    }
    const V* s = sums.sums;
    y[row] = hn::ReduceSum(D(), hn::Add(hn::Add(s[0], s[1]), hn::Add(s[2], s[3])));
  }
}

#define DTK_BLOCK \
  [](const std::uint8_t* record, std::size_t at, Sums& sums) HWY_ATTR __attribute__((always_inline))

template <const BlockLayout& kLayout>
void Ours(const std::uint8_t* records, const float* x, std::size_t rows, std::size_t columns,
          float* y) {
  Product<kLayout.block_size, kLayout.record_bytes>(
      records, x, rows, columns, y, DTK_BLOCK {
        DecodeBlock<kLayout>(D(), {record}, 0, [&](V weights, auto index) HWY_ATTR {
          sums.Add(weights, at + index);
        });
      });
}

HWY_INLINE hn::VFromD<DI> LoadBytes(const std::uint8_t* bytes) {
  return hn::PromoteTo(DI(), hn::LoadU(hn::Rebind<std::uint8_t, D>(), bytes));
}

HWY_INLINE V SplatHalf(const std::uint8_t* bytes) {
  std::uint16_t bits = 0;
  std::memcpy(&bits, bytes, 2);
  const hn::Rebind<std::uint16_t, D> d16;
  return hn::PromoteTo(D(), hn::BitCast(hn::Rebind<hwy::float16_t, D>(), hn::Set(d16, bits)));
}

// Calls visit(codes, index) for the nibbles of a run of kRun bytes.
template <std::size_t kRun, class Visit>
HWY_INLINE void ForNibbles(const std::uint8_t* bytes, const Visit& visit) {
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < kRun; i += kLanes) {
    const auto both = LoadBytes(bytes + i);
    visit(hn::And(both, hn::Set(DI(), 15)), i);
    visit(hn::ShiftRight<4>(both), kRun + i);
  }
}

void Q40ByHand(const std::uint8_t* records, const float* x, std::size_t rows, std::size_t columns,
               float* y) {
  Product<32, 18>(
      records, x, rows, columns, y, DTK_BLOCK {
        const V scale = SplatHalf(record);
        ForNibbles<16>(record + 2, [&](auto codes, std::size_t i) HWY_ATTR {
          sums.Add(hn::Mul(hn::ConvertTo(D(), hn::Sub(codes, hn::Set(DI(), 8))), scale), at + i);
        });
      });
}

void Q80ByHand(const std::uint8_t* records, const float* x, std::size_t rows, std::size_t columns,
               float* y) {
  Product<32, 34>(
      records, x, rows, columns, y, DTK_BLOCK {
        const V scale = SplatHalf(record);
        const auto* codes = reinterpret_cast<const std::int8_t*>(record + 2);
        HWY_UNROLL(4)
        for (std::size_t i = 0; i < 32; i += kLanes) {
          const auto wide = hn::PromoteTo(DI(), hn::LoadU(hn::Rebind<std::int8_t, D>(), codes + i));
          sums.Add(hn::Mul(hn::ConvertTo(D(), wide), scale), at + i);
        }
      });
}

void Mxfp4ByHand(const std::uint8_t* records, const float* x, std::size_t rows, std::size_t columns,
                 float* y) {
  Product<32, 17>(
      records, x, rows, columns, y, DTK_BLOCK {
        static constexpr float kTable[] = {0, 0.5,  1,  1.5,  2,  3,  4,  6,
                                           0, -0.5, -1, -1.5, -2, -3, -4, -6};
        const V scale = hn::BitCast(D(), hn::Set(DI(), record[0] << 23));
        ForNibbles<16>(record + 1, [&](auto codes, std::size_t i) HWY_ATTR {
          sums.Add(hn::Mul(blocks::LookUp<16>(D(), kTable, codes), scale), at + i);
        });
      });
}

void Q4KByHand(const std::uint8_t* records, const float* x, std::size_t rows, std::size_t columns,
               float* y) {
  Product<256, 144>(
      records, x, rows, columns, y, DTK_BLOCK {
        // The twelve bytes as eight scales and eight minima, four at a time.
        std::uint32_t w[3];
        std::memcpy(w, record + 4, sizeof w);
        const std::uint32_t words[] = {
            w[0] & 0x3F3F3F3F, (w[2] & 0x0F0F0F0F) | (w[0] >> 2 & 0x30303030), w[1] & 0x3F3F3F3F,
            (w[2] >> 4 & 0x0F0F0F0F) | (w[1] >> 2 & 0x30303030)};
        const hn::CappedTag<float, 8> d8;
        float numbers[16];
        for (std::size_t i = 0; i < 2; ++i) {
          const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, decltype(d8)>(),
                                       reinterpret_cast<const std::uint8_t*>(words + (2 * i)));
          const auto codes = hn::PromoteTo(hn::RebindToSigned<decltype(d8)>(), bytes);
          const auto outer = hn::ResizeBitCast(d8, SplatHalf(record + (2 * i)));
          hn::StoreU(hn::Mul(hn::ConvertTo(d8, codes), outer), d8, numbers + (8 * i));
        }
        HWY_UNROLL(4)
        for (std::size_t run = 0; run < 4; ++run) {
          ForNibbles<32>(record + 16 + (32 * run), [&](auto codes, std::size_t i) HWY_ATTR {
            const float* own = numbers + (2 * run) + (i / 32);
            sums.Add(
                hn::MulSub(hn::ConvertTo(D(), codes), hn::Set(D(), own[0]), hn::Set(D(), own[8])),
                at + (64 * run) + i);
          });
        }
      });
}
#undef DTK_BLOCK

constexpr std::size_t kGroup = 128;

// One group of all rows at a time, which is the order of GPTQ's and AWQ's tensors.
// decode(row, group, add) calls add(weights, column) for a vector of rows.
template <class Decode>
HWY_INLINE void ProductByGroups(const MatrixShape& shape, const float* x, float* y,
                                const Decode& decode) {
  std::fill_n(y, shape.rows, 0);
  for (std::size_t group = 0; group < shape.columns / kGroup; ++group) {
    for (std::size_t row = 0; row < shape.rows; row += kLanes) {
      V sum = hn::LoadU(D(), y + row);
      decode(row, group, [&](V weights, std::size_t column) HWY_ATTR {
        sum = hn::MulAdd(weights, hn::Set(D(), x[column]), sum);
      });
      hn::StoreU(sum, D(), y + row);
    }
  }
}

template <const BlockLayout& kLayout>
void OursByColumns(const BlockTensors& stored, const MatrixShape& shape, const float* x, float* y) {
  ProductByGroups(shape, x, y, [&](std::size_t row, std::size_t group, const auto& add) HWY_ATTR {
    DecodeColumns<kLayout>(D(), stored, shape, row, group * kGroup, kGroup, add);
  });
}

// A vector of rows from words that each hold eight, at these shifts.
HWY_INLINE V NibblesOfRows(const void* words, std::size_t index, const std::int32_t* shifts) {
  const std::int32_t* own = static_cast<const std::int32_t*>(words) + (index / 8);
  auto both = hn::Set(DI(), own[0]);
  if (kLanes == 16) both = hn::ConcatLowerLower(DI(), hn::Set(DI(), own[1]), both);
  return hn::ConvertTo(D(), hn::And(hn::Shr(both, hn::LoadU(DI(), shifts)), hn::Set(DI(), 15)));
}

template <bool kIsAwq>
void ColumnsByHand(const BlockTensors& stored, const MatrixShape& shape, const float* x, float* y) {
  static constexpr std::int32_t kShifts[2][16] = {
      {0, 4, 8, 12, 16, 20, 24, 28, 0, 4, 8, 12, 16, 20, 24, 28},
      {0, 16, 4, 20, 8, 24, 12, 28, 0, 16, 4, 20, 8, 24, 12, 28}};
  const std::size_t rows = shape.rows;
  const auto* words = static_cast<const std::int32_t*>(stored.tensors[0]);
  const auto* scales = static_cast<const hwy::float16_t*>(stored.tensors[1]);
  ProductByGroups(shape, x, y, [&](std::size_t row, std::size_t group, const auto& add) HWY_ATTR {
    const hn::Rebind<hwy::float16_t, D> d16;
    const V scale = hn::PromoteTo(D(), hn::LoadU(d16, scales + (group * rows) + row));
    const V zero = NibblesOfRows(stored.tensors[2], (group * rows) + row, kShifts[kIsAwq]);
    for (std::size_t column = group * kGroup; column < (group + 1) * kGroup; column += 8) {
      auto eight = kIsAwq ? hn::Zero(DI()) : hn::LoadU(DI(), words + (column / 8 * rows) + row);
      HWY_UNROLL(8)
      for (std::size_t i = column; i < column + 8; ++i, eight = hn::ShiftRight<4>(eight)) {
        const V number = kIsAwq ? NibblesOfRows(words, (i * rows) + row, kShifts[1])
                                : hn::ConvertTo(D(), hn::And(eight, hn::Set(DI(), 15)));
        add(hn::Mul(hn::Sub(number, zero), scale), i);
      }
    }
  });
}

bool Multiply(int which, const void* const* tensors, const float* x, std::size_t rows,
              std::size_t columns, float* y) {
  using namespace block_layouts;
  static constexpr decltype(&ColumnsByHand<true>) kByColumns[] = {
      OursByColumns<kGptq4V2>, ColumnsByHand<false>, OursByColumns<kAwq>, ColumnsByHand<true>};
  static constexpr decltype(&Q40ByHand) kProducts[] = {Ours<kQ40>, Q40ByHand,        Ours<kQ80>,
                                                       Q80ByHand,  Ours<kGgmlMxfp4>, Mxfp4ByHand,
                                                       Ours<kQ4K>, Q4KByHand};
  if (which < 8) {
    kProducts[which](static_cast<const std::uint8_t*>(tensors[0]), x, rows, columns, y);
  } else {
    kByColumns[which - 8]({tensors[0], tensors[1], tensors[2]}, {rows, columns}, x, y);
  }
  return true;
}
#else
// The loops by hand are for vectors of 8 or 16 floats.
bool Multiply(int /*which*/, const void* const* /*tensors*/, const float* /*x*/,
              std::size_t /*rows*/, std::size_t /*columns*/, float* /*y*/) {
  return false;
}
#endif

}  // namespace
}  // namespace dtypekit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cast/kernels/export.hpp"

namespace dtypekit {
namespace {

HWY_EXPORT(Multiply);

enum Work : std::uint8_t { kDecode, kEncode, kSearch, kCopy };

struct Job {
  Registry registry;
  QuantizedTensor tensor;
  void* values;
  void* restored;
  std::size_t copied_bytes;
} job;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// `buffers` are by slot. An int4 in groups of 128 stands in for a name that is not a format's.
bool PrepareWeights(const char* schema, const char* name, const std::int64_t* shape, void** buffers,
                    int num_buffers, void* values, void* restored, std::size_t copied_bytes) {
  job = {{}, {}, values, restored, copied_bytes};
  if (schema != nullptr && Registry::Load(schema, &job.registry) != Status::kSuccess) return false;
  static constexpr BlockFormatInfo kInt4{
      BlockFormat{1000}, "int4", DType::kInt4, DType::kFloat32, 128, 0, false};
  const BlockFormatInfo* format = job.registry.FindBlockFormat(name);
  if (MakeQuantizedTensor(format != nullptr ? *format : kInt4, 2, shape, &job.tensor) !=
      Status::kSuccess)
    return false;
  for (int slot = 0; slot < num_buffers; ++slot) job.tensor.Buffer(slot) = buffers[slot];
  return true;
}

bool RepeatWeights(int work, int times) {
  Status status = Status::kSuccess;
  QuantizeOptions options;
  if (work == kSearch) options.scale_rule = ScaleRule::kMinError;
  for (int i = 0; i < times && status == Status::kSuccess; ++i) {
    if (work == kCopy) {
      std::memcpy(job.restored, job.values, job.copied_bytes);
      __asm__ volatile("" ::: "memory");
    } else if (work == kDecode) {
      status = Dequantize(job.tensor, job.restored, DType::kFloat32);
    } else {
      status = Quantize(job.values, DType::kFloat32, &job.tensor, options);
    }
  }
  return status == Status::kSuccess;
}

// Even numbers are ours for q4_0, q8_0, ggml_mxfp4, q4_k, gptq4_v2 and awq, and odd ones the same
// by hand.
bool MultiplyWeights(int which, bool caps_to_avx2, const void* const* tensors, const float* x,
                     std::size_t rows, std::size_t columns, float* y) {
  const std::int64_t targets = hwy::SupportedTargets() & (caps_to_avx2 ? ~(HWY_AVX2 - 1) : -1);
  return internal::ForTarget(HWY_DISPATCH_TABLE(Multiply), targets)(which, tensors, x, rows,
                                                                    columns, y);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace dtypekit
#endif
