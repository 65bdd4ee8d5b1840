/* The C calls of the example's layer. */
#include <rt/cast.h>
#include <rt/foreign_codes.h>
#include <stdio.h>

#define EXPECT(condition) \
  if (!(condition)) return printf("line %d\n", __LINE__)

int main(void) {
  const float values[3] = {1.0f, -2.5f, 1e9f};
  unsigned char packed[5];
  EXPECT(rt_size_bytes(RT_DTYPE_FP12, 3, DTK_STORAGE_PACKED) == 5);
  EXPECT(rt_cast(values, RT_DTYPE_F32, packed, RT_DTYPE_FP12, 3, NULL) == DTK_SUCCESS);
  /* 0x3C0, 0xC10 and infinity, which is 0x7C0. */
  EXPECT(memcmp(packed, "\xC0\x03\xC1\xC0\x07", 5) == 0);

  rt_cast_options options = {0};
  options.overflow = DTK_OVERFLOW_ERROR;
  EXPECT(rt_cast(values, RT_DTYPE_F32, packed, RT_DTYPE_I8, 3, &options) == DTK_OUT_OF_RANGE);
  EXPECT(rt_cast(values, RT_DTYPE_F32, packed, 12, 3, NULL) == DTK_UNKNOWN_DTYPE);
  EXPECT(RT_DTYPE_F32 == 0 && rt_dtype_find("nothing") == RT_DTYPE_UNDEFINED);
  EXPECT(rt_from_onnx_code(1) == RT_DTYPE_F32 && rt_from_onnx_code(11) == RT_DTYPE_UNDEFINED);
  puts("ok");
  return 0;
}
