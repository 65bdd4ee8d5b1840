#include "c_loop.h"

dtk_status cast_repeatedly(const void* src, dtk_dtype from, void* dst, dtk_dtype to,
                           uint64_t num_elements, int repeats) {
  dtk_status status = DTK_SUCCESS;
  for (int i = 0; i < repeats && status == DTK_SUCCESS; ++i) {
    status = dtk_cast(src, from, dst, to, num_elements, NULL);
  }
  return status;
}

dtk_status quantize_repeatedly(float* values, void* data, void* scales, const char* format,
                               int64_t num_elements, int back, int repeats) {
  dtk_quantized q;
  dtk_status status = dtk_quantized_init(NULL, format, 1, &num_elements, &q);
  q.data = data;
  q.scales = scales;
  for (int i = 0; i < repeats && status == DTK_SUCCESS; ++i) {
    status = back ? dtk_dequantize(&q, values, DTK_DTYPE_FLOAT32, NULL)
                  : dtk_quantize(values, DTK_DTYPE_FLOAT32, &q, NULL, NULL);
  }
  return status;
}
