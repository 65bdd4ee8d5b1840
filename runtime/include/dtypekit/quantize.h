/* Quantized and block-scaled tensors, a part of <dtypekit/dtypekit.h>. docs/quantization.md defines
 * every result, and <dtypekit/quantize.hpp> describes each field under the same name. */
#ifndef DTYPEKIT_QUANTIZE_H_
#define DTYPEKIT_QUANTIZE_H_

#include "dtypekit/blocks.h"
#include "dtypekit/dtypekit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A row-major tensor whose values are (element - zero point) * scale, with one scale per block.
 * Start from dtk_quantized_init or from all zeros. It owns no buffer. */
typedef struct dtk_quantized {
  void* data;
  void* scales;
  void* zero_points; /* or NULL */
  dtk_dtype dtype;
  dtk_dtype scale_dtype;
  dtk_dtype zero_point_dtype; /* DTK_DTYPE_UNDEFINED: `dtype`, never packed */
  dtk_storage storage;
  int32_t fraction_bits;
  int32_t has_tensor_scale;
  float tensor_scale;
  dtk_recipe recipe;
  int64_t sizes[DTK_MAX_RANK];
  int64_t block[DTK_MAX_RANK]; /* 0 is the whole axis */
  int32_t rank;
  uint32_t reserved[1];
  const void* format; /* dtk_quantized_init sets it; its registry must stay alive */
  void** extras;      /* your array of a layout's further buffers, or NULL */
  uint32_t more_reserved;
  int32_t gpu_tensor_scale_is_set;
  float* gpu_tensor_scale; /* or NULL */
} dtk_quantized;

/* Describes a tensor in the block format of that name, such as "mxfp4", with NULL buffers. */
DTK_API dtk_status dtk_quantized_init(const dtk_registry* registry, const char* format,
                                      int32_t rank, const int64_t* sizes, dtk_quantized* tensor);

/* Checks the description and gives the size of each buffer. Any of the three may be NULL. */
DTK_API dtk_status dtk_quantized_size_bytes(const dtk_registry* registry,
                                            const dtk_quantized* tensor, uint64_t* data,
                                            uint64_t* scales, uint64_t* zero_points);

/* One buffer of a format with a layout (docs/weight-formats.md), as its own library stores it. */
typedef struct dtk_quantized_part {
  const char* name;
  int32_t slot; /* 0 is `data`, 1 `scales`, 2 `zero_points`, and 3 + i is `extras[i]` */
  dtk_dtype dtype;
  int32_t is_optional; /* then the buffer may be NULL */
  int32_t rank;
  int64_t sizes[DTK_MAX_RANK + 1];
  uint64_t size_bytes;
} dtk_quantized_part;

#define DTK_MAX_QUANTIZED_PARTS 8

/* Lists them in `parts`, which has room for DTK_MAX_QUANTIZED_PARTS. A plain format has none. */
DTK_API dtk_status dtk_quantized_parts(const dtk_quantized* tensor, dtk_quantized_part* parts,
                                       int32_t* count);

/* Start from DTK_QUANTIZE_OPTIONS_INIT. NULL means the same. It grows as dtk_cast_options does. */
typedef struct dtk_quantize_options {
  uint32_t struct_size;
  dtk_scale_rule scale_rule;
  float tensor_scale; /* 0 derives it from the data */
  int32_t multiply_by_reciprocal;
  dtk_dtype precision;
  dtk_rounding rounding;
  dtk_overflow overflow;
  int32_t num_threads;
  uint64_t reserved;
  uint64_t seed;
  uint64_t first_index;
  const dtk_registry* registry;
  const dtk_stream* stream;
  const char* target;
  const float* importance; /* or NULL */
  uint64_t num_importances;
} dtk_quantize_options;

#define DTK_QUANTIZE_OPTIONS_INIT \
  {sizeof(dtk_quantize_options),  \
   DTK_SCALE_RULE_DEFAULT,        \
   0,                             \
   0,                             \
   DTK_DTYPE_UNDEFINED,           \
   DTK_ROUNDING_DEFAULT,          \
   DTK_OVERFLOW_DEFAULT,          \
   1,                             \
   0,                             \
   DTK_FRESH_SEED,                \
   0,                             \
   NULL,                          \
   NULL,                          \
   NULL,                          \
   NULL,                          \
   0}

/* How far the dequantized values lie from the source. Wherever one is taken, it may be NULL. */
typedef struct dtk_quantize_report {
  uint64_t num_values;
  uint64_t num_clipped;
  uint64_t num_zeroed;
  uint64_t num_nonfinite;
  double max_error;
  double rms_error;
  double snr_db;
  uint64_t reserved[5];
} dtk_quantize_report;

/* Fills dst's data. Unless the rule is DTK_SCALE_RULE_GIVEN, it also fills its scales, zero points
 * and tensor scale. No two buffers may overlap. */
DTK_API dtk_status dtk_quantize(const void* src, dtk_dtype from, dtk_quantized* dst,
                                const dtk_quantize_options* options, dtk_quantize_report* report);
DTK_API dtk_status dtk_dequantize(const dtk_quantized* src, void* dst, dtk_dtype to,
                                  const dtk_quantize_options* options);
/* As dtk_dequantize to float32 and then dtk_quantize. */
DTK_API dtk_status dtk_requantize(const dtk_quantized* src, dtk_quantized* dst,
                                  const dtk_quantize_options* options, dtk_quantize_report* report);

/* Dequantizes windows of rows without allocating, for one thread at a time. The buffers of `src`
 * must outlive it. */
typedef struct dtk_dequantize_plan dtk_dequantize_plan;
DTK_API dtk_status dtk_dequantize_plan_create(const dtk_quantized* src, dtk_dtype to,
                                              const dtk_quantize_options* options,
                                              dtk_dequantize_plan** plan);
DTK_API dtk_status dtk_dequantize_plan_run(dtk_dequantize_plan* plan, uint64_t first_row,
                                           uint64_t num_rows, void* dst);
DTK_API void dtk_dequantize_plan_destroy(dtk_dequantize_plan* plan);

/* For one tensor scale over several calls: the largest finite magnitude of some values, and the
 * tensor scale that dtk_quantize would derive from it. */
DTK_API dtk_status dtk_max_magnitude(const void* src, dtk_dtype from, uint64_t num_elements,
                                     const dtk_quantize_options* options, float* max_magnitude);
DTK_API dtk_status dtk_tensor_scale_for(float max_magnitude, dtk_dtype from,
                                        const dtk_quantized* dst,
                                        const dtk_quantize_options* options, float* tensor_scale);

#ifdef __cplusplus
}
#endif

#endif /* DTYPEKIT_QUANTIZE_H_ */
