/* Repeats the C call, so that it can be timed without a foreign call's cost. */
#ifndef DTYPEKIT_BENCH_FRONTENDS_C_LOOP_H_
#define DTYPEKIT_BENCH_FRONTENDS_C_LOOP_H_

#include <dtypekit/dtypekit.h>

DTK_API dtk_status cast_repeatedly(const void* src, dtk_dtype from, void* dst, dtk_dtype to,
                                   uint64_t num_elements, int repeats);

/* From float32, or with `back` to it. `data` and `scales` must be large enough. */
DTK_API dtk_status quantize_repeatedly(float* values, void* data, void* scales, const char* format,
                                       int64_t num_elements, int back, int repeats);

#endif /* DTYPEKIT_BENCH_FRONTENDS_C_LOOP_H_ */
