// Repeats calls of the C interface, so that Python's own time does not count.
#include <cstdint>
#include <cstring>

#include "dtypekit/dtypekit.h"

namespace {

enum Work : std::uint8_t { kQuantize, kDequantize, kCastDown, kCastUp, kCopy, kWithReport };

struct Job {
  void* values;
  void* restored;
  dtk_dtype wide;
  std::uint64_t count;
  dtk_quantized tensor;
  dtk_quantize_options options;
} job;

dtk_status Once(int work) {
  const std::uint64_t count = job.count;
  dtk_quantize_report report;
  switch (work) {
    case kQuantize: return dtk_quantize(job.values, job.wide, &job.tensor, &job.options, nullptr);
    case kWithReport: return dtk_quantize(job.values, job.wide, &job.tensor, &job.options, &report);
    case kDequantize: return dtk_dequantize(&job.tensor, job.restored, job.wide, &job.options);
    case kCastDown:
      return dtk_cast(job.values, job.wide, job.tensor.data, job.tensor.dtype, count, nullptr);
    case kCastUp:
      return dtk_cast(job.tensor.data, job.tensor.dtype, job.restored, job.wide, count, nullptr);
    default: break;
  }
  // As many bytes in all as quantizing reads and writes.
  std::uint64_t wide = 0;
  std::uint64_t data = 0;
  std::uint64_t scales = 0;
  dtk_size_bytes(nullptr, job.wide, count, DTK_STORAGE_PACKED, &wide);
  const dtk_status status = dtk_quantized_size_bytes(nullptr, &job.tensor, &data, &scales, nullptr);
  std::memcpy(job.restored, job.values, (wide + data + scales) / 2);
  return status;
}

}  // namespace

extern "C" {

// Mirrored in library.py.
struct Setup {
  const char* format;  // a block format, or the elements' dtype
  void* values;
  void* restored;
  void* data;
  void* scales;
  void* zero_points;
  std::int64_t sizes[3];
  std::int64_t block[3];
  dtk_dtype wide;
  dtk_dtype scale_dtype;
  dtk_scale_rule scale_rule;
  dtk_recipe recipe;
  dtk_rounding rounding;
  dtk_overflow overflow;
  float tensor_scale;
  bool multiplies;
};

DTK_API bool Prepare(const Setup* setup) {
  job = {setup->values, setup->restored, setup->wide, 1, {}, DTK_QUANTIZE_OPTIONS_INIT};
  dtk_quantized& tensor = job.tensor;
  if (dtk_dtype_from_name(setup->format, &tensor.dtype) != DTK_SUCCESS &&
      dtk_quantized_init(nullptr, setup->format, 3, setup->sizes, &tensor) != DTK_SUCCESS) {
    return false;
  }
  tensor.rank = 3;
  for (int axis = 0; axis < 3; ++axis) {
    job.count *= tensor.sizes[axis] = setup->sizes[axis];
    tensor.block[axis] = setup->block[axis];
  }
  tensor.data = setup->data;
  tensor.scales = setup->scales;
  tensor.zero_points = setup->zero_points;
  tensor.scale_dtype = setup->scale_dtype;
  tensor.recipe = setup->recipe;
  job.options.scale_rule = setup->scale_rule;
  job.options.rounding = setup->rounding;
  job.options.overflow = setup->overflow;
  job.options.tensor_scale = setup->tensor_scale;
  job.options.multiply_by_reciprocal = setup->multiplies ? 1 : 0;
  job.options.seed = 0;
  return Once(kQuantize) == DTK_SUCCESS;
}

DTK_API bool Repeat(int work, int times) {
  bool succeeded = true;
  for (int i = 0; i < times; ++i) succeeded &= Once(work) == DTK_SUCCESS;
  return succeeded;
}

}  // extern "C"
