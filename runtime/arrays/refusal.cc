#include "arrays/refusal.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "common/exception.hpp"

namespace dtypekit::arrays {
namespace {

// A cast must start on a whole byte, so this converts the group of 8 that holds the element.
template <typename Wide>
Wide ElementAs(DType wide, const std::byte* chunk, std::uint64_t index, const ArrayFile& from) {
  // The wide dtype is built in, and the user's schema may stand alone with other ids.
  const auto renamed = [](DTypeInfo info, int id) {
    info.dtype = DType{id};
    return info;
  };
  const DTypeInfo pair[] = {renamed(*from.dtype, 1000), renamed(*InfoOf(wide), 1001)};
  const Registry registry(pair, {});
  CastOptions options;
  options.src_storage = from.storage;
  options.registry = &registry;
  const std::uint64_t place = index % 8;
  Wide group[8] = {};
  Check(Cast(chunk + from.SizeBytes(index - place), pair[0].dtype, group, pair[1].dtype, place + 1,
             options));
  return group[place];
}

// The fewest digits that identify the value among those of its dtype, or of float32.
std::string FloatText(double value, const Format& format) {
  if (std::isnan(value)) return "NaN";
  const auto narrow = static_cast<float>(value);
  return format.width_bits <= 32 && narrow == value ? fmt::format("{}", narrow)
                                                    : fmt::format("{}", value);
}

std::vector<std::uint64_t> Unravel(std::uint64_t index, const ArrayFile& array) {
  if (array.shape.size() == 1) return {index};
  std::vector<std::uint64_t> axes(array.shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t axis = array.column_major ? i : axes.size() - 1 - i;
    axes[axis] = index % array.shape[axis];
    index /= array.shape[axis];
  }
  return axes;
}

std::string Remedy(bool is_nan, const ArrayFile& from, const ArrayFile& to, CastOptions options) {
  if (is_nan) {
    return fmt::format("--overflow saturate writes {} in its place.",
                       to.dtype->layout.part.IsFloat()  ? "the largest value"
                       : to.dtype->layout.part.has_zero ? "0"
                                                        : "the value nearest 0");
  }
  std::vector<std::string_view> others;
  for (const Overflow mode : kAllOverflows) {
    if (mode == Overflow::kDefault || mode == Overflow::kError || mode == Overflow::kSaturate) {
      continue;
    }
    options.overflow = mode;
    if (CastPlan::Validate(from.dtype->dtype, to.dtype->dtype, options) == Status::kSuccess) {
      others.emplace_back(Name(mode));
    }
  }
  return fmt::format("--overflow saturate clamps such values to the range{}{}.",
                     others.empty() ? "" : "; other modes: ", fmt::join(others, ", "));
}

}  // namespace

RefusedValue Refuse(const std::byte* chunk, std::uint64_t index, std::uint64_t first_element,
                    const ArrayFile& from, const ArrayFile& to, const CastOptions& options) {
  const Format& format = from.dtype->layout.part;
  const auto [real, imaginary] =
      ElementAs<std::array<double, 2>>(DType::kComplex128, chunk, index, from);

  RefusedValue refusal;
  refusal.index = Unravel(first_element + index, to);
  if (format.IsInt() && format.is_signed) {
    refusal.value = fmt::to_string(ElementAs<std::int64_t>(DType::kInt64, chunk, index, from));
  } else if (format.IsInt()) {
    refusal.value = fmt::to_string(ElementAs<std::uint64_t>(DType::kUint64, chunk, index, from));
  } else if (from.dtype->layout.IsComplex()) {
    refusal.value = fmt::format("({}, {})", FloatText(real, format), FloatText(imaginary, format));
  } else {
    refusal.value = FloatText(real, format);
  }

  const Format& target = to.dtype->layout.part;
  const bool is_nan = !target.HasNan() &&
                      (std::isnan(real) || (std::isnan(imaginary) && to.dtype->layout.IsComplex()));
  const std::string problem =
      is_nan ? fmt::format("which {} cannot hold", to.dtype->name)
             : fmt::format("which is out of range for {} ({} to {})", to.dtype->name,
                           LowestText(target), MaxText(target));
  refusal.message = fmt::format("the value at [{}] is {}, {}. {}", fmt::join(refusal.index, ", "),
                                refusal.value, problem, Remedy(is_nan, from, to, options));
  return refusal;
}

}  // namespace dtypekit::arrays
