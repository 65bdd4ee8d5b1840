#include "python/native/arrays.hpp"

#include <dlpack/dlpack.h>
#include <sys/mman.h>

#include <algorithm>

#include "common/divide_up.hpp"
#include "python/native/torch_abi.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

namespace dtypekit::python {
namespace {

nb::object Intern(const char* text) { return nb::steal(PyUnicode_InternFromString(text)); }

struct Torch {
  nb::object tensor_type, parameter_type, empty_like, increment_version, is_grad_enabled;
  nb::object find_dtype, empty, empty_on_cpu, draw_seed;
  // What tells of a tracer or a tangent, either of which a direct call would escape.
  nb::object has_function_mode, is_jit_tracing, forward_ad;
  const DLPackExchangeAPI* exchange = nullptr;
  nb::object storage_nbytes;
  std::optional<TorchAbi> abi;
  // Only PyTorch's own two classes are read directly.
  Attribute dtype{tensor_type, "dtype"};
  Attribute requires_grad{tensor_type, "requires_grad"};
  nb::object is_neg = tensor_type.attr("is_neg");
  nb::object is_conj = tensor_type.attr("is_conj");
  nb::object untyped_storage = tensor_type.attr("untyped_storage");
  nb::object storage_offset = tensor_type.attr("storage_offset");
  nb::object new_empty = tensor_type.attr("new_empty");
  nb::object dtype_keyword = nb::make_tuple(Intern("dtype"));
  nb::object dual_level = Intern("_current_level");
};

// Guarded by the GIL, and never destroyed. A function's static would deadlock on an import.
Helpers* helpers = nullptr;
Torch* torch = nullptr;

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

bool IsTensor(nb::handle object) {
  return torch != nullptr &&
         (object.type().is(torch->tensor_type) || object.type().is(torch->parameter_type));
}

// The functions that read an array give nothing if it needs the indirect way. They make an Operand
// where they return it, since copying one that has just been written stalls the CPU.
std::optional<Operand> ReadArray(nb::handle object, Access access) {
  PyArrayObject* array = AsArray(object);
  const Type* type = DirectType(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  if (type == nullptr || (access == Access::kWrite && !PyArray_ISWRITEABLE(array)))
    return std::nullopt;
  return Operand{
      PyArray_DATA(array),    type,
      Storage::kPadded,       {PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array))},
      PyArray_STRIDES(array), 8};
}

// Faulting in small pages takes several times as long as the cast. NumPy asks for this itself.
void AdviseHugePages(std::uintptr_t address, std::size_t size_bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  if (size_bytes < 2 * kHugePage) return;
  const std::size_t skipped = -address % kHugePage;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  madvise(reinterpret_cast<void*>(address + skipped),
          (size_bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

nb::object Get(nb::handle object, nb::handle name) {
  return Checked(PyObject_GetAttr(object.ptr(), name.ptr()));
}

nb::object Ask(nb::handle object, nb::handle method) {
  PyObject* self = object.ptr();
  return Checked(PyObject_Vectorcall(method.ptr(), &self, 1, nullptr));
}

nb::object TupleOf(std::span<const std::int64_t> sizes) {
  nb::object tuple = Checked(PyTuple_New(std::ssize(sizes)));
  for (Py_ssize_t i = 0; i < std::ssize(sizes); ++i)
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(sizes[i]).release().ptr());
  return tuple;
}

// The library's own array.
nb::handle Stored(nb::handle x) {
  PyObject* const data = AsPacked(x);
  return data != nullptr ? data : x;
}

bool IsOn(nb::handle question) { return Checked(PyObject_CallNoArgs(question.ptr())).is(Py_True); }

bool IsWatched() {
  return IsOn(torch->has_function_mode) || IsOn(torch->is_jit_tracing) ||
         nb::cast<int>(Get(torch->forward_ad, torch->dual_level)) >= 0;
}

TensorFacts FactsOf(nb::handle tensor) {
  if (const auto facts = torch->abi ? torch->abi->FactsOf(tensor) : std::nullopt) return *facts;
  return {Ask(tensor, torch->is_neg).is(Py_True),
          nb::cast<std::int64_t>(Ask(tensor, torch->storage_offset)),
          nb::cast<std::int64_t>(Ask(Ask(tensor, torch->untyped_storage), torch->storage_nbytes))};
}

// Whether its memory holds its values. A view can be negated. A storage can be resized under its
// views, as FSDP does, or have a size and no memory.
bool HoldsValues(nb::handle object, const DLTensor& tensor) {
  const auto [is_neg, offset, storage_bytes] = FactsOf(object);
  std::int64_t end = offset + 1;
  for (int i = 0; i < tensor.ndim; ++i) end += (tensor.shape[i] - 1) * tensor.strides[i];
  const std::int64_t element_bytes = DivideUp(tensor.dtype.bits * tensor.dtype.lanes, 8);
  const auto address =
      reinterpret_cast<std::intptr_t>(tensor.data) + static_cast<std::intptr_t>(tensor.byte_offset);
  return !is_neg && address != offset * element_bytes && end * element_bytes <= storage_bytes;
}

std::optional<Operand> ReadTensor(nb::handle object, Access access, Shape& shape) {
  const Type* type = DirectType(torch->dtype(object));
  if (access != Access::kFresh &&
      ((torch->requires_grad(object).is(Py_True) && IsOn(torch->is_grad_enabled)) ||
       (type->layout.IsComplex() && Ask(object, torch->is_conj).is(Py_True)))) {
    return std::nullopt;
  }
  if (access == Access::kWrite) Ask(nb::make_tuple(object), torch->increment_version);
  DLTensor tensor;
  if (torch->exchange->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const bool is_cuda = tensor.device.device_type == kDLCUDA;
  if ((tensor.device.device_type != kDLCPU && !is_cuda) || tensor.data == nullptr ||
      (access != Access::kFresh && !HoldsValues(object, tensor)))
    return std::nullopt;
  const auto padded = [&] {
    return Operand{static_cast<char*>(tensor.data) + tensor.byte_offset,
                   type,
                   Storage::kPadded,
                   {tensor.shape, static_cast<std::size_t>(tensor.ndim)},
                   tensor.strides,
                   std::max(type->layout.WidthBits(), 8),
                   is_cuda ? tensor.device.device_id : -1};
  };
  if (access == Access::kFresh && !is_cuda)
    AdviseHugePages(reinterpret_cast<std::uintptr_t>(padded().data), padded().SizeBytes());
  if (tensor.dtype.lanes == 1) return padded();

  // Several values in each element lengthen the last dimension.
  const Operand operand = padded();
  if (tensor.ndim == 0 || tensor.ndim > kMaxRank || !operand.IsRowMajor()) return std::nullopt;
  std::ranges::copy(operand.sizes, shape.begin());
  shape[tensor.ndim - 1] *= tensor.dtype.lanes;
  return Operand{operand.data, type, Storage::kPacked, {shape.data(), operand.sizes.size()},
                 nullptr,      0,    operand.gpu};
}

nb::handle InTorch(Type& type) {
  if (!type.in_torch.is_valid()) type.in_torch = torch->find_dtype(nb::find(type));
  return type.in_torch;
}

void UseTorch(const nb::object& module, const nb::object& find_dtype, const nb::object& empty,
              const nb::object& draw_seed, const nb::object& is_jit_tracing) {
  const nb::object tensor_type = module.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return;  // an older PyTorch
  const auto* exchange =
      static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (exchange->header.version.major != 1 || exchange->dltensor_from_py_object_no_sync == nullptr)
    return;
  const nb::object internals = module.attr("_C");
  torch = new Torch{tensor_type,
                    module.attr("nn").attr("Parameter"),
                    module.attr("empty_like"),
                    internals.attr("_increment_version"),
                    module.attr("is_grad_enabled"),
                    find_dtype,
                    empty,
                    internals.attr("_dynamo").attr("guards").attr("_empty_strided_cpu"),
                    draw_seed,
                    internals.attr("_is_torch_function_mode_enabled"),
                    is_jit_tracing,
                    module.attr("autograd").attr("forward_ad"),
                    exchange,
                    module.attr("UntypedStorage").attr("nbytes"),
                    TorchAbi::Find(nb::str(internals.attr("__file__")).c_str())};
}

}  // namespace

Helpers& TheHelpers() {
  if (helpers == nullptr) helpers = new Helpers;
  return *helpers;
}

Type* DirectType(nb::handle dtype) {
  const nb::handle info = TheHelpers().direct_info(dtype);
  return info.is_none() ? nullptr : nb::inst_ptr<Type>(info);
}

PyObject* AsPacked(nb::handle object) {
  const Helpers& names = TheHelpers();
  return object.type().is(names.packed_type) ? names.packed_data(object).ptr() : nullptr;
}

std::optional<Operand> Reader::ReadPlain(nb::handle object, Access access, Shape& shape) {
  if (PyArray_CheckExact(object.ptr())) return ReadArray(object, access);
  if (!IsTensor(object)) return std::nullopt;
  is_unwatched_ = is_unwatched_ || !IsWatched();
  return is_unwatched_ ? ReadTensor(object, access, shape) : std::nullopt;
}

std::optional<Operand> Reader::operator()(nb::handle object, Access access, Shape& shape) {
  PyObject* const data = AsPacked(object);
  if (data == nullptr) return ReadPlain(object, access, shape);
  const std::optional<Operand> bytes = ReadPlain(data, access, shape);
  if (!bytes || bytes->type->id != DType::kUint8 || bytes->sizes.size() != 1 ||
      !bytes->IsRowMajor())
    return std::nullopt;
  const std::int64_t size_bytes = bytes->sizes[0];
  const nb::object sizes = TheHelpers().packed_shape(object);
  const auto rank = static_cast<std::size_t>(PyTuple_Size(sizes.ptr()));
  if (rank > shape.size()) return std::nullopt;
  for (std::size_t i = 0; i < rank; ++i)
    shape[i] = nb::cast<std::int64_t>(
        nb::handle(PyTuple_GetItem(sizes.ptr(), static_cast<Py_ssize_t>(i))));
  const nb::object dtype = TheHelpers().packed_dtype(object);
  if (!dtype.type().is(TheHelpers().byte.type())) return std::nullopt;
  const Type* type = nb::inst_ptr<Type>(dtype);
  const auto values = [&] {
    return Operand{bytes->data, type, Storage::kPacked, {shape.data(), rank},
                   nullptr,     0,    bytes->gpu};
  };
  if (values().SizeBytes() != size_bytes) return std::nullopt;
  return values();
}

nb::object Empty(nb::handle like, bool as_like, std::span<const std::int64_t> sizes, Type& type) {
  if (!IsTensor(like)) {
    if (!type.in_numpy.is_valid())
      type.in_numpy = TheHelpers().indirect.attr("numpy_dtype")(nb::find(type));
    if (type.in_numpy.is_none()) return nb::none();
    auto* dtype = reinterpret_cast<PyArray_Descr*>(type.in_numpy.inc_ref().ptr());  // is stolen
    return Checked(as_like ? PyArray_NewLikeArray(AsArray(like), NPY_KEEPORDER, dtype, 0)
                           : PyArray_Empty(static_cast<int>(sizes.size()), sizes.data(), dtype, 0));
  }
  if (InTorch(type).is_none()) return nb::none();
  if (as_like && type.layout.WidthBits() >= 8) {
    PyObject* const values[] = {like.ptr(), type.in_torch.ptr()};
    return Checked(
        PyObject_Vectorcall(torch->empty_like.ptr(), values, 1, torch->dtype_keyword.ptr()));
  }
  const nb::object shape = TupleOf(sizes);
  if (type.layout.WidthBits() < 8) return torch->empty(like, shape, nb::find(type));
  PyObject* const values[] = {like.ptr(), shape.ptr(), type.in_torch.ptr()};
  return Checked(
      PyObject_Vectorcall(torch->new_empty.ptr(), values, 2, torch->dtype_keyword.ptr()));
}

nb::object EmptyOnCpu(nb::handle like, std::span<const std::int64_t> sizes, Type& type) {
  if (!IsTensor(like) || InTorch(type).is_none()) return Empty(like, false, sizes, type);
  Shape strides;
  std::int64_t step = 1;
  for (std::size_t i = sizes.size(); i-- > 0; step *= sizes[i]) strides.at(i) = step;
  nb::object made =
      torch->abi ? torch->abi->EmptyOnCpu(sizes, strides.data(), type.in_torch) : nb::object();
  if (made.is_valid()) return made;
  return torch->empty_on_cpu(TupleOf(sizes), TupleOf({strides.data(), sizes.size()}),
                             type.in_torch);
}

nb::object Allocate(nb::handle x, const Operand& src, Type& to, bool packed) {
  const nb::handle like = Stored(x);
  if (!packed) {
    nb::object result = Empty(like, src.storage == Storage::kPadded, src.sizes, to);
    if (!result.is_none()) return result;
  }
  const std::int64_t size_bytes[] = {
      Operand{nullptr, &to, Storage::kPacked, src.sizes, nullptr, 0}.SizeBytes()};
  nb::object data = Empty(like, false, size_bytes, *nb::inst_ptr<Type>(TheHelpers().byte));
  const Helpers& names = TheHelpers();
  nb::object result = NewInstance(names.packed_type);
  names.packed_data.Set(result, data);
  names.packed_dtype.Set(result, nb::find(to));
  names.packed_shape.Set(result, TupleOf(src.sizes));
  return result;
}

bool DrawSeedFor(nb::handle x, std::uint64_t& seed) {
  const nb::handle array = Stored(x);
  if (!IsTensor(array)) return true;
  const nb::object drawn = torch->draw_seed(array);
  if (!drawn.is_none()) seed = nb::cast<std::uint64_t>(drawn);
  return !drawn.is_none();
}

Stream TorchStream(int gpu) {
  void* cuda_stream = nullptr;
  if (torch->exchange->current_work_stream(kDLCUDA, gpu, &cuda_stream) != 0)
    throw nb::python_error();
  return GpuStream(gpu, cuda_stream);
}

void BindArrays(nb::module_& module) {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  module.def("use_torch", &UseTorch);
  module.def("advise_huge_pages", &AdviseHugePages);
}

}  // namespace dtypekit::python
