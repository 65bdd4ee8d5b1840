// The few functions of PyTorch's stable C interface that answer faster than its Python bindings.
// torch/csrc/stable/c/shim.h and torch/csrc/inductor/aoti_torch/c/shim.h declare them.
#ifndef DTYPEKIT_PYTHON_NATIVE_TORCH_ABI_HPP_
#define DTYPEKIT_PYTHON_NATIVE_TORCH_ABI_HPP_

#include <dlfcn.h>

#include <cstdint>
#include <optional>
#include <span>

#include "python/native/native.hpp"

namespace dtypekit::python {

// What DLPack does not say of a tensor.
struct TensorFacts {
  bool is_neg = false;
  std::int64_t storage_offset = 0;
  std::int64_t storage_bytes = 0;
};

class TorchAbi {
 public:
  // Empty before PyTorch 2.16. `path` is that of the extension torch._C.
  static std::optional<TorchAbi> Find(const char* path) {
    void* const library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    TorchAbi abi;
    const auto find = [&]<class Function>(const char* name, Function*& function) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
      return function != nullptr;
    };
    const bool has_all = library != nullptr && find("torch_tensor_from_pyobject", abi.unwrap_) &&
                         find("torch_tensor_to_pyobject", abi.wrap_) &&
                         find("aoti_torch_delete_tensor_object", abi.delete_) &&
                         find("torch_is_neg", abi.is_neg_) &&
                         find("aoti_torch_get_storage_offset", abi.storage_offset_) &&
                         find("aoti_torch_get_storage_size", abi.storage_bytes_) &&
                         find("torch_dtype_from_pyobject", abi.dtype_) &&
                         find("aoti_torch_device_type_cpu", abi.cpu_) &&
                         find("aoti_torch_empty_strided", abi.empty_);
    return has_all ? std::optional(abi) : std::nullopt;
  }

  // The rest give nothing on a failure, which Python's bindings can then explain.
  std::optional<TensorFacts> FactsOf(nb::handle tensor) const {
    Handle handle = nullptr;
    if (unwrap_(tensor.ptr(), &handle) != 0) return std::nullopt;
    TensorFacts facts;
    const bool knows = is_neg_(handle, &facts.is_neg) == 0 &&
                       storage_offset_(handle, &facts.storage_offset) == 0 &&
                       storage_bytes_(handle, &facts.storage_bytes) == 0;
    delete_(handle);
    return knows ? std::optional(facts) : std::nullopt;
  }

  nb::object EmptyOnCpu(std::span<const std::int64_t> sizes, const std::int64_t* strides,
                        nb::handle dtype) const {
    std::int32_t code = 0;
    Handle handle = nullptr;
    if (dtype_(dtype.ptr(), &code) != 0 ||
        empty_(std::ssize(sizes), sizes.data(), strides, code, cpu_(), 0, &handle) != 0) {
      return {};
    }
    void* tensor = nullptr;
    wrap_(handle, nullptr, &tensor);
    delete_(handle);
    return nb::steal(static_cast<PyObject*>(tensor));
  }

 private:
  using Handle = void*;
  using Error = std::int32_t;  // 0 for none

  Error (*unwrap_)(void*, Handle*) = nullptr;
  Error (*wrap_)(Handle, void*, void**) = nullptr;
  Error (*delete_)(Handle) = nullptr;
  Error (*is_neg_)(Handle, bool*) = nullptr;
  Error (*storage_offset_)(Handle, std::int64_t*) = nullptr;
  Error (*storage_bytes_)(Handle, std::int64_t*) = nullptr;
  Error (*dtype_)(void*, std::int32_t*) = nullptr;
  std::int32_t (*cpu_)() = nullptr;
  Error (*empty_)(std::int64_t, const std::int64_t*, const std::int64_t*, std::int32_t,
                  std::int32_t, std::int32_t, Handle*) = nullptr;
};

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_TORCH_ABI_HPP_
