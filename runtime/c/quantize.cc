// Quantized tensors for C.
#include "dtypekit/quantize.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "c/bridge.hpp"
#include "engine/gpu.hpp"

struct dtk_dequantize_plan {
  dtypekit::DequantizePlan plan;
};

namespace dtypekit::c {
namespace {

static_assert(sizeof(dtk_quantize_options) ==
              offsetof(dtk_quantize_options, num_importances) + sizeof(std::uint64_t));
static_assert(DTK_MAX_QUANTIZED_PARTS == kMaxStoredTensors);

// Between dtk_quantized and QuantizedTensor, either way.
template <typename To, typename From>
To Converted(const From& from) {
  To to{};
  const auto copy = []<class T>(T& field, auto value) { field = static_cast<T>(value); };
  to.data = from.data;
  to.scales = from.scales;
  to.zero_points = from.zero_points;
  copy(to.dtype, from.dtype);
  copy(to.scale_dtype, from.scale_dtype);
  copy(to.zero_point_dtype, from.zero_point_dtype);
  copy(to.storage, from.storage);
  copy(to.has_tensor_scale, from.has_tensor_scale);
  copy(to.gpu_tensor_scale_is_set, from.gpu_tensor_scale_is_set);
  copy(to.recipe, from.recipe);
  to.fraction_bits = from.fraction_bits;
  to.tensor_scale = from.tensor_scale;
  to.gpu_tensor_scale = from.gpu_tensor_scale;
  copy(to.format, from.format);
  to.rank = from.rank;
  std::ranges::copy(from.sizes, to.sizes);
  std::ranges::copy(from.block, to.block);
  return to;
}

// Each calls `work` with the C++ form.
template <typename Work>
dtk_status WithTensor(const dtk_quantized& tensor, const Work& work) {
  if (tensor.reserved[0] != 0 || tensor.more_reserved != 0) {
    return Invalid(
        "a tensor's reserved words are not 0; start from dtk_quantized_init or from all zeros");
  }
  auto own = Converted<QuantizedTensor>(tensor);
  if (tensor.extras == nullptr) return work(own);
  if (QuantizedParts parts; PartsOf(own, &parts) == Status::kSuccess) {
    for (const QuantizedPart& part : parts) {
      if (part.slot >= 3) own.Buffer(part.slot) = tensor.extras[part.slot - 3];
    }
  }
  return work(own);
}

template <typename Work>
dtk_status WithOptions(const dtk_quantize_options* options, const Work& work) {
  if (options == nullptr) return ToC(work(QuantizeOptions()));
  // A caller that knows of no importance has a shorter struct.
  dtk_quantize_options whole = {};
  if (options->struct_size == offsetof(dtk_quantize_options, importance)) {
    std::memcpy(&whole, options, offsetof(dtk_quantize_options, importance));
    whole.struct_size = sizeof whole;
    options = &whole;
  }
  const dtk_status status = CheckOtherRelease(*options, "DTK_QUANTIZE_OPTIONS_INIT");
  if (status != DTK_SUCCESS) return status;
  return ToC(work(QuantizeOptions{
      .scale_rule = static_cast<ScaleRule>(options->scale_rule),
      .tensor_scale = options->tensor_scale,
      .multiply_by_reciprocal = options->multiply_by_reciprocal != 0,
      .precision = static_cast<DType>(options->precision),
      .rounding = static_cast<Rounding>(options->rounding),
      .overflow = static_cast<Overflow>(options->overflow),
      .seed = options->seed,
      .first_index = options->first_index,
      .num_threads = options->num_threads,
      .parallel_for = StreamOf(options->stream).parallel_for,
      .registry = options->registry != nullptr ? &options->registry->registry : nullptr,
      .target = options->target,
      .stream = StreamOf(options->stream).stream,
      .importance = options->importance,
      .num_importances = options->num_importances}));
}

template <typename Work>
dtk_status Fill(dtk_quantized& dst, const dtk_quantize_options* options,
                dtk_quantize_report* report, const Work& work) {
  if (internal::IsOnGpu(report)) return Invalid("a dtk_quantize_report must lie in host memory");
  return WithTensor(dst, [&](QuantizedTensor& tensor) {
    QuantizeReport own;
    const dtk_status status = WithOptions(options, [&](const QuantizeOptions& converted) {
      return work(&tensor, converted, report != nullptr ? &own : nullptr);
    });
    dst.tensor_scale = tensor.tensor_scale;
    if (report != nullptr) *report = ToC(own);
    return status;
  });
}

}  // namespace
}  // namespace dtypekit::c

using namespace dtypekit;
using namespace dtypekit::c;

dtk_status dtk_quantized_init(const dtk_registry* registry, const char* format, int32_t rank,
                              const int64_t* sizes, dtk_quantized* tensor) {
  DTK_REQUIRE(format);
  DTK_REQUIRE(tensor);
  const BlockFormatInfo* info = nullptr;
  QuantizedTensor own;
  Status status = LookUpBlockFormat(RegistryOf(registry), format, &info);
  if (status == Status::kSuccess) status = MakeQuantizedTensor(*info, rank, sizes, &own);
  if (status == Status::kSuccess) *tensor = Converted<dtk_quantized>(own);
  return ToC(status);
}

dtk_status dtk_quantized_size_bytes(const dtk_registry* registry, const dtk_quantized* tensor,
                                    uint64_t* data, uint64_t* scales, uint64_t* zero_points) {
  DTK_REQUIRE(tensor);
  return WithTensor(*tensor, [&](const QuantizedTensor& own) {
    QuantizedSizes sizes;
    const Status status = SizesOf(own, &sizes, &RegistryOf(registry));
    if (data != nullptr) *data = sizes.data_bytes;
    if (scales != nullptr) *scales = sizes.scale_bytes;
    if (zero_points != nullptr) *zero_points = sizes.zero_point_bytes;
    return ToC(status);
  });
}

dtk_status dtk_quantized_parts(const dtk_quantized* tensor, dtk_quantized_part* parts,
                               int32_t* count) {
  DTK_REQUIRE(tensor);
  DTK_REQUIRE(parts);
  DTK_REQUIRE(count);
  return WithTensor(*tensor, [&](const QuantizedTensor& own) {
    QuantizedParts found;
    const Status status = PartsOf(own, &found);
    *count = found.count;
    std::ranges::transform(found, parts, [](const QuantizedPart& part) {
      dtk_quantized_part converted{part.name,        part.slot, static_cast<dtk_dtype>(part.dtype),
                                   part.is_optional, part.rank, {},
                                   part.size_bytes};
      std::ranges::copy(part.sizes, converted.sizes);
      return converted;
    });
    return ToC(status);
  });
}

dtk_status dtk_quantize(const void* src, dtk_dtype from, dtk_quantized* dst,
                        const dtk_quantize_options* options, dtk_quantize_report* report) {
  DTK_REQUIRE(dst);
  return Fill(*dst, options, report, [&](const auto&... rest) {
    return Quantize(src, static_cast<DType>(from), rest...);
  });
}

dtk_status dtk_dequantize(const dtk_quantized* src, void* dst, dtk_dtype to,
                          const dtk_quantize_options* options) {
  DTK_REQUIRE(src);
  return WithTensor(*src, [&](const QuantizedTensor& tensor) {
    return WithOptions(options, [&](const QuantizeOptions& own) {
      return Dequantize(tensor, dst, static_cast<DType>(to), own);
    });
  });
}

dtk_status dtk_dequantize_plan_create(const dtk_quantized* src, dtk_dtype to,
                                      const dtk_quantize_options* options,
                                      dtk_dequantize_plan** plan) {
  DTK_REQUIRE(src);
  DTK_REQUIRE(plan);
  *plan = nullptr;
  return WithTensor(*src, [&](const QuantizedTensor& tensor) {
    return WithOptions(options, [&](const QuantizeOptions& own) {
      DequantizePlan made;
      const Status status = DequantizePlan::Make(tensor, static_cast<DType>(to), &made, own);
      if (status != Status::kSuccess) return status;
      *plan = new (std::nothrow) dtk_dequantize_plan{std::move(made)};
      return *plan != nullptr ? status : internal::Fail(Status::kOutOfMemory, "out of memory");
    });
  });
}

dtk_status dtk_dequantize_plan_run(dtk_dequantize_plan* plan, uint64_t first_row, uint64_t num_rows,
                                   void* dst) {
  DTK_REQUIRE(plan);
  return ToC(plan->plan.Run(first_row, num_rows, dst));
}

void dtk_dequantize_plan_destroy(dtk_dequantize_plan* plan) { delete plan; }

dtk_status dtk_requantize(const dtk_quantized* src, dtk_quantized* dst,
                          const dtk_quantize_options* options, dtk_quantize_report* report) {
  DTK_REQUIRE(src);
  DTK_REQUIRE(dst);
  return WithTensor(*src, [&](const QuantizedTensor& tensor) {
    return Fill(*dst, options, report,
                [&](const auto&... rest) { return Requantize(tensor, rest...); });
  });
}

dtk_status dtk_max_magnitude(const void* src, dtk_dtype from, uint64_t num_elements,
                             const dtk_quantize_options* options, float* max_magnitude) {
  return WithOptions(options, [&](const QuantizeOptions& own) {
    return MaxMagnitude(src, static_cast<DType>(from), num_elements, max_magnitude, own);
  });
}

dtk_status dtk_tensor_scale_for(float max_magnitude, dtk_dtype from, const dtk_quantized* dst,
                                const dtk_quantize_options* options, float* tensor_scale) {
  DTK_REQUIRE(dst);
  return WithTensor(*dst, [&](const QuantizedTensor& tensor) {
    return WithOptions(options, [&](const QuantizeOptions& own) {
      return TensorScaleFor(max_magnitude, static_cast<DType>(from), tensor, tensor_scale, own);
    });
  });
}
