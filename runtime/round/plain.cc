// RoundThrough for a dtype, with a mark for each value that is clipped.
#include "cast/resolve.hpp"
#include "cast/seed.hpp"
#include "common/scratch.hpp"
#include "dtypekit/round_through.hpp"
#include "quantize/rules.hpp"
#include "round/clipping.hpp"
#include "round/pieces.hpp"

namespace dtypekit {
namespace internal {
namespace {

// The source of a piece is read twice, the second time from the cache.
constexpr std::uint64_t kLength = kPieceLength / 4;

// `Real` holds the values of `dtype`, or else is double.
template <class Real, DType kReal>
Status RoundAndMark(const std::uint8_t* src, std::uint8_t* dst, bool* clipped,
                    const DTypeInfo& dtype, const DTypeInfo& grid, std::uint64_t count,
                    const CastOptions& options) {
  const UnclippedRange<Real> range(grid.layout.part, options.rounding);
  const std::size_t value_bytes = dtype.layout.WidthBits() / 8;
  const bool is_real = dtype.layout.part == kFormatOf<kReal> &&
                       reinterpret_cast<std::uintptr_t>(src) % alignof(Real) == 0;
  const auto make_round = [&] {
    return [&, wide = Scratch<Real>()](std::uint64_t begin, std::uint64_t end) mutable {
      const std::uint8_t* values = src + (begin * value_bytes);
      if (!is_real) {
        wide.Reserve(end - begin);
        const Status status = CastBetween(values, dtype, wide.data(), *InfoOf(kReal), end - begin);
        if (status != Status::kSuccess) return status;
      }
      range.Mark(is_real ? reinterpret_cast<const Real*>(values) : wide.data(), end - begin,
                 clipped + begin);
      return RoundThrough(values, dst + (begin * value_bytes), dtype.dtype, grid.dtype, end - begin,
                          ForPiece(options, begin));
    };
  };
  if (RoundPieces(count, kLength, options, make_round)) return Status::kSuccess;
  // A piece's message has the wrong index, and may be another thread's.
  return InDefaultFloatState([&] { return make_round()(0, count); });
}

}  // namespace
}  // namespace internal

Status RoundThrough(const void* src, void* dst, bool* clipped, DType dtype, DType grid,
                    std::uint64_t num_elements, const CastOptions& options) noexcept {
  using namespace internal;
  return InDefaultFloatState([&] {
    return Guarded([&] {
      // Checks the dtypes and the modes.
      Status status = RoundThrough(nullptr, nullptr, dtype, grid, 0, options);
      if (status != Status::kSuccess) return status;
      const DTypeInfo& from = *FindDType(dtype, options.registry);
      const DTypeInfo& to = *FindDType(grid, options.registry);
      status = CheckSize(from.name, num_elements, from.layout.WidthBits());
      if (status == Status::kSuccess)
        status = CheckValues(from, src, dst, num_elements, options.stream);
      if (status != Status::kSuccess || num_elements == 0) return status;
      if (clipped == nullptr) return Fail(Status::kInvalidArgument, "clipped is null");
      const auto round = IsLossless(from.layout.part, kFormatOf<DType::kFloat32>)
                             ? RoundAndMark<float, DType::kFloat32>
                             : RoundAndMark<double, DType::kFloat64>;
      return round(static_cast<const std::uint8_t*>(src), static_cast<std::uint8_t*>(dst), clipped,
                   from, to, num_elements, Seeded(options));
    });
  });
}

}  // namespace dtypekit
