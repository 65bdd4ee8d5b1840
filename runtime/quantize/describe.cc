// Describes tensors and finds formats, whether they are plain, tiled or have a layout.
#include <algorithm>
#include <string>

#include "common/guarded.hpp"
#include "dtypekit/registry.hpp"
#include "quantize/layout/geometry.hpp"
#include "quantize/scale_tiles.hpp"
#include "quantize/scheme.hpp"
#include "schema/names.hpp"
#include "schema/problems.hpp"

namespace dtypekit {

using internal::Refuse;

namespace {

// An entry that is spelled after `name` as one of `known` is after its own: GGML_TYPE_IQ2_XS for
// iq2_xs, since q4_0 is GGML_TYPE_Q4_0. Null unless it is a type that the schema lacks.
const ForeignEntry* FindUndescribed(const Registry& registry, const BlockFormatInfo& known,
                                    std::string_view name) {
  const std::string ending = schema::Shout(known.name);
  for (const ForeignFormat& foreign : known.foreign) {
    std::string spelling = foreign.entry;
    const EcosystemInfo* ecosystem = registry.FindEcosystem(foreign.ecosystem);
    if (ecosystem == nullptr || !spelling.ends_with(ending)) continue;
    spelling.replace(spelling.size() - ending.size(), ending.size(), schema::Shout(name));
    const ForeignEntry* entry = ecosystem->FindName(spelling);
    const auto describes = [&](const BlockFormatInfo& format) {
      return std::ranges::any_of(format.foreign,
                                 [&](const auto& f) { return f.entry == spelling; });
    };
    if (entry != nullptr && entry->role == ForeignRole::kReserved &&
        std::ranges::none_of(registry.block_formats(), describes))
      return entry;
  }
  return nullptr;
}

}  // namespace

Status MakeQuantizedTensor(const BlockFormatInfo& format, int rank, const std::int64_t* sizes,
                           QuantizedTensor* tensor) noexcept {
  if (rank < 1 || rank > kMaxRank) {
    return Refuse("{} needs a rank from 1 to {}, not {}", format.name, kMaxRank, rank);
  }
  if (sizes == nullptr || tensor == nullptr) return Refuse("the sizes or the tensor is null");
  QuantizedTensor made{.dtype = format.element,
                       .scale_dtype = format.scale,
                       .rank = rank,
                       .fraction_bits = format.fraction_bits,
                       .has_tensor_scale = format.has_tensor_scale};
  std::copy_n(sizes, rank, made.sizes);
  std::fill_n(made.block, rank - 1, 1);
  made.block[rank - 1] = format.block_size;
  if (format.layout != nullptr || format.scale_tiles.rows != 0) made.format = &format;
  if (format.layout != nullptr) {
    for (const StoredTensor& stored : format.layout->tensors) {
      if (stored.is_any_float) made.scale_dtype = internal::DTypeOfWord(stored.word);
    }
    QuantizedParts parts;
    if (const Status status = PartsOf(made, &parts); status != Status::kSuccess) return status;
  }
  *tensor = made;
  return Status::kSuccess;
}

Status PartsOf(const QuantizedTensor& tensor, QuantizedParts* parts) noexcept {
  if (parts == nullptr) return Refuse("parts is null");
  internal::Geometry geometry;
  const Status status =
      internal::HasLayout(tensor) ? internal::Measure(tensor, &geometry) : Status::kSuccess;
  if (status == Status::kSuccess) *parts = geometry.parts;
  return status;
}

Status SizesOf(const QuantizedTensor& tensor, QuantizedSizes* sizes,
               const Registry* registry) noexcept {
  if (sizes == nullptr) return Refuse("sizes is null");
  if (internal::HasScaleTiles(tensor)) {
    internal::TiledScales tiled;
    const Status status = tiled.Measure(tensor, registry);
    if (status == Status::kSuccess) *sizes = tiled.sizes();
    return status;
  }
  if (!internal::HasLayout(tensor)) return internal::SizesOfPlain(tensor, registry, sizes);
  internal::Geometry geometry;
  if (const Status status = Measure(tensor, &geometry); status != Status::kSuccess) return status;
  *sizes = {.num_elements = geometry.num_values,
            .num_scales = geometry.rows * geometry.Scale().per_row};
  std::uint64_t* const of_slots[] = {&sizes->data_bytes, &sizes->scale_bytes,
                                     &sizes->zero_point_bytes};
  for (const QuantizedPart& part : geometry.parts) {
    if (part.slot < 3) *of_slots[part.slot] = part.size_bytes;
  }
  return Status::kSuccess;
}

Status LookUpBlockFormat(const Registry& registry, const char* name,
                         const BlockFormatInfo** format) noexcept {
  if (name == nullptr || format == nullptr) return Refuse("the name or the format is null");
  *format = registry.FindBlockFormat(name);
  if (*format != nullptr) return Status::kSuccess;
  return internal::Guarded([&] {
    std::vector<std::string_view> names;
    for (const BlockFormatInfo& known : registry.block_formats()) {
      names.emplace_back(known.name);
      if (const ForeignEntry* entry = FindUndescribed(registry, known, name)) {
        return internal::Fail(Status::kUnimplemented, "{} is not supported: {} is {}", name,
                              entry->name, entry->note);
      }
    }
    return Refuse("unknown block format '{}'; {}", schema::Printable(name),
                  schema::Suggest(name, names, "`dtypekit info formats` lists them"));
  });
}

}  // namespace dtypekit
