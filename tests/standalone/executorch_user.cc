// Uses ExecuTorch's headers as a kernel's author does. test_stand_in.py builds it with ExecuTorch's
// own half types and with generated ones.
#include <executorch/runtime/core/exec_aten/exec_aten.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

#include <cmath>
#include <cstdio>
#include <cstring>

using executorch::aten::BFloat16;
using executorch::aten::Half;
using executorch::aten::Scalar;
using executorch::aten::ScalarType;
namespace et = executorch::runtime;

struct Context {
  void fail(et::Error /*error*/) { std::abort(); }
};

// y = a * x + y in the element type, and then a digest of the bytes.
template <class T>
void Run(const char* name) {
  const T a = et::convert<T, double>(1.37);
  unsigned digest = 0;
  float sum = 0;
  for (int i = -3000; i < 3000; ++i) {
    const T x = et::convert<T, float>(static_cast<float>(i) * 0.0173F);
    T y = et::convert<T, int>(i % 50);
    y += a * x;
    sum += y;
    unsigned char bytes[sizeof(T)];
    std::memcpy(bytes, &y, sizeof y);
    for (const unsigned char byte : bytes)
      digest = (digest * 31) + byte + (std::abs(y) < x ? 1 : 0);
  }
  std::printf("%s %u %.9g %g\n", name, digest, sum,
              static_cast<double>(std::numeric_limits<T>::max()));
}

int main() {
  Context context;
  for (const ScalarType type : {ScalarType::Half, ScalarType::BFloat16, ScalarType::Float}) {
    ET_SWITCH_FLOATHBF16_TYPES(type, context, "run", T, [&] { Run<T>(et::toString(type)); });
    std::printf("%zu %s\n", et::elementSize(type),
                et::toString(et::promoteTypes(type, ScalarType::Half)));
  }
  std::printf("%g %g\n", Scalar(Half(0.1F)).to<double>(), Scalar(BFloat16(0.1F)).to<double>());

#ifdef GENERATED
#define SAME_CODE(type, name)                                                                     \
  static_assert(                                                                                  \
      InfoOf(static_cast<rt::DType>(ScalarType::name))->layout.WidthBits() <= 8 * sizeof(type) && \
      rt::ToForeignName(static_cast<rt::DType>(ScalarType::name), rt::ecosystems::kExecutorch) == \
          #name);
  ET_FORALL_SCALAR_TYPES(SAME_CODE)
  static_assert(std::is_same_v<Half, rt::TypeOf<static_cast<rt::DType>(ScalarType::Half)>>);
#endif
}
