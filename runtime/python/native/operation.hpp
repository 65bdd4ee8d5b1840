// An *operation* is one call of the library with everything but its buffers and its noise. It is
// described once, in Python, and can then run on any thread without the GIL.
#ifndef DTYPEKIT_PYTHON_NATIVE_OPERATION_HPP_
#define DTYPEKIT_PYTHON_NATIVE_OPERATION_HPP_

#include <cstdint>
#include <functional>
#include <memory>

#include "dtypekit/quantize.hpp"
#include "python/native/native.hpp"

namespace dtypekit::python {

// Row-major, and null where absent.
struct Buffers {
  // Python knows these by name, and a quantized tensor's by the number of their slot.
  static constexpr const char* kNames[] = {"src", "dst", "clipped", "tensor_scale",
                                           "given_tensor_scale"};

  void* src = nullptr;
  void* dst = nullptr;
  void* clipped = nullptr;
  void* tensor_scale = nullptr;
  void* given_tensor_scale = nullptr;
  void* slots[kMaxStoredTensors] = {};

  // The slots follow the names.
  void*& operator[](std::size_t index) {
    void** const named[] = {&src, &dst, &clipped, &tensor_scale, &given_tensor_scale};
    return index < std::size(named) ? *named[index] : slots[index - std::size(named)];
  }
};

struct Noise {
  std::uint64_t seed;
  std::uint64_t first_index;
};

struct Operation {
  std::function<Status(const Buffers&, Noise, const Stream&)> run;
  nb::object owner;  // what `run` refers to: a tuple that starts with the plain values' dtype
  // Whether the values may come in any order.
  bool is_elementwise = false;
};

// A Layout of quantize.cc and the dtype of its plain side, in the library's terms.
struct QuantizedSides {
  QuantizedTensor tensor;
  DType values;
  const Registry* registry;
  std::shared_ptr<void> owner;  // of the registry
};
QuantizedSides SidesOf(nb::handle layout, nb::handle values);
// Reads an _Options of _native.pyi, for a call whose dtypes are all built in.
QuantizeOptions BuiltinOptionsOf(const nb::tuple& fields);

void BindOperations(nb::module_& module);
void BindXla(nb::module_& module);

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_OPERATION_HPP_
