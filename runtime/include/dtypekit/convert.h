/* Converts checkpoints. <dtypekit/convert.hpp> describes each field under the same name, and
 * docs/checkpoint-library.md has an example. */
#ifndef DTYPEKIT_CONVERT_H_
#define DTYPEKIT_CONVERT_H_

#include "dtypekit/dtypekit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start from DTK_CONVERT_OPTIONS_INIT. */
typedef struct dtk_convert_options {
  uint32_t struct_size;
  dtk_scale_rule scale_rule;
  dtk_rounding rounding;
  dtk_overflow overflow;
  int32_t allow_unverified;
  int32_t dry_run;
  int32_t num_threads;
  uint32_t reserved;
  uint64_t seed;
  const char* const* include; /* patterns up to a NULL, or NULL */
  const char* const* exclude;
  const dtk_registry* registry;
  /* Returns 0 to cancel. One call at a time, on any of the threads. May be NULL. */
  int (*progress)(void* context, uint64_t done_bytes, uint64_t total_bytes);
  void* context;
} dtk_convert_options;

#define DTK_CONVERT_OPTIONS_INIT \
  {sizeof(dtk_convert_options),  \
   DTK_SCALE_RULE_DEFAULT,       \
   DTK_ROUNDING_DEFAULT,         \
   DTK_OVERFLOW_ERROR,           \
   0,                            \
   0,                            \
   0,                            \
   0,                            \
   0,                            \
   NULL,                         \
   NULL,                         \
   NULL,                         \
   NULL,                         \
   NULL}

typedef struct dtk_convert_report {
  uint64_t input_bytes;
  uint64_t output_bytes;
  double seconds;
  dtk_quantize_report total;
  /* What `dtypekit convert --json` prints, with the notes and every tensor. NULL after a failure
   * other than DTK_OUT_OF_RANGE. */
  char* json;
  uint64_t reserved[4];
} dtk_convert_report;

/* `options` and `report` may be NULL. Whatever the status, pass a report to
 * dtk_convert_report_destroy afterwards. */
DTK_API dtk_status dtk_convert(const char* source, const char* destination, const char* to,
                               const dtk_convert_options* options, dtk_convert_report* report);
DTK_API void dtk_convert_report_destroy(dtk_convert_report* report);

#ifdef __cplusplus
}
#endif

#endif /* DTYPEKIT_CONVERT_H_ */
