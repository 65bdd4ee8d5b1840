// Describes tensors, whether they are plain, tiled or have a layout.
#include <algorithm>

#include "quantize/layout/geometry.hpp"
#include "quantize/scale_tiles.hpp"
#include "quantize/scheme.hpp"

namespace dtypekit {

using internal::Refuse;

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

}  // namespace dtypekit
