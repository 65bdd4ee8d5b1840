// dtypekit.cast. Plain NumPy, PyTorch and packed arrays are read here, at about the cost of a C
// call. Everything else goes to dtypekit._indirect, which describes its memory and calls `run`.
#include <dlpack/dlpack.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>

#include <algorithm>
#include <optional>

#include "python/native/arguments.hpp"
#include "python/native/memo.hpp"
#include "python/native/operand.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

namespace dtypekit::python {
namespace {

nb::object Intern(const char* text) { return nb::steal(PyUnicode_InternFromString(text)); }

nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// The base of Python's PackedArray.
struct Packed {
  Packed(nb::object packed_data, nb::object packed_dtype, std::vector<std::int64_t> packed_shape)
      : data(std::move(packed_data)),
        dtype(std::move(packed_dtype)),
        type(nb::cast<const Type*>(dtype)),
        shape(std::move(packed_shape)) {}

  nb::object data;
  nb::object dtype;
  const Type* type;
  std::vector<std::int64_t> shape;
};

struct Torch {
  nb::object tensor_type, empty_like, increment_version, find_dtype, empty;
  const DLPackExchangeAPI* exchange = nullptr;
  nb::object dtype = Intern("dtype");
  nb::object dtype_keyword = nb::make_tuple(dtype);
  nb::object requires_grad = Intern("requires_grad");
  nb::object is_neg = Intern("is_neg");
  nb::object is_conj = Intern("is_conj");
};

// Made by the first cast, since the modules that it needs import this one.
struct Helpers {
  nb::object indirect = nb::module_::import_("dtypekit._indirect");
  nb::object packed_type = indirect.attr("PackedArray");
  nb::object byte = indirect.attr("BYTE");
  Memo direct_info{indirect.attr("direct_info")};
  Memo rounding{indirect.attr("rounding_value")};
  Memo overflow{indirect.attr("overflow_value")};
};

// Guarded by the GIL, and never destroyed. A function's static would deadlock on an import.
Helpers* helpers = nullptr;
Torch* torch = nullptr;

CastOptions ReadOptions(const Arguments& arguments) {
  CastOptions options;
  if (PyObject* mode = arguments[kRounding])
    options.rounding = static_cast<Rounding>(nb::cast<int>(helpers->rounding(mode)));
  if (PyObject* mode = arguments[kOverflow])
    options.overflow = static_cast<Overflow>(nb::cast<int>(helpers->overflow(mode)));
  options.num_threads = static_cast<int>(Unsigned(arguments, kNumThreads, INT_MAX));
  options.seed = Unsigned(arguments, kSeed, UINT64_MAX);
  options.first_index = Unsigned(arguments, kFirstIndex, UINT64_MAX);
  options.discard_imaginary = Flag(arguments[kDiscardImaginary]);
  return options;
}

// Null for a dtype that needs the indirect way.
Type* DirectType(nb::handle dtype) {
  const nb::handle info = helpers->direct_info(dtype);
  return info.is_none() ? nullptr : nb::inst_ptr<Type>(info);
}

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

bool IsTensor(nb::handle object) {
  return torch != nullptr && object.type().is(torch->tensor_type);
}

const Packed* AsPacked(nb::handle object) {
  return object.type().is(helpers->packed_type) && nb::inst_ready(object)
             ? nb::inst_ptr<Packed>(object)
             : nullptr;
}

// kFresh is an array that the cast has just made.
enum class Access : std::uint8_t { kRead, kWrite, kFresh };
// Room for a shape that the array does not hold itself.
using Shape = std::array<std::int64_t, kMaxRank>;

// The functions that read an array give nothing if it needs the indirect way.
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

std::optional<Operand> ReadTensor(nb::handle object, Access access, Shape& shape) {
  const auto get = [&](nb::handle name) {
    return Checked(PyObject_GetAttr(object.ptr(), name.ptr()));
  };
  const auto ask = [&](nb::handle method) {
    PyObject* self = object.ptr();
    return Checked(PyObject_VectorcallMethod(method.ptr(), &self, 1, nullptr)).is(Py_True);
  };
  const Type* type = DirectType(get(torch->dtype));
  if (access != Access::kFresh && (get(torch->requires_grad).is(Py_True) || ask(torch->is_neg) ||
                                   (type->layout.IsComplex() && ask(torch->is_conj)))) {
    return std::nullopt;
  }
  if (access == Access::kWrite) torch->increment_version(object);
  DLTensor tensor;
  if (torch->exchange->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const bool is_cuda = tensor.device.device_type == kDLCUDA;
  if ((tensor.device.device_type != kDLCPU && !is_cuda) || tensor.data == nullptr)
    return std::nullopt;
  Operand operand{static_cast<char*>(tensor.data) + tensor.byte_offset,
                  type,
                  Storage::kPadded,
                  {tensor.shape, static_cast<std::size_t>(tensor.ndim)},
                  tensor.strides,
                  std::max(type->layout.WidthBits(), 8),
                  is_cuda ? tensor.device.device_id : -1};
  if (access == Access::kFresh && !is_cuda)
    AdviseHugePages(reinterpret_cast<std::uintptr_t>(operand.data), operand.SizeBytes());
  if (tensor.dtype.lanes == 1) return operand;

  // Several values in each element lengthen the last dimension.
  if (tensor.ndim == 0 || tensor.ndim > kMaxRank || !operand.IsRowMajor()) return std::nullopt;
  std::ranges::copy(operand.sizes, shape.begin());
  shape[tensor.ndim - 1] *= tensor.dtype.lanes;
  return Operand{operand.data, type, Storage::kPacked, {shape.data(), operand.sizes.size()},
                 nullptr,      0,    operand.gpu};
}

std::optional<Operand> ReadPlain(nb::handle object, Access access, Shape& shape) {
  if (PyArray_CheckExact(object.ptr())) return ReadArray(object, access);
  return IsTensor(object) ? ReadTensor(object, access, shape) : std::nullopt;
}

std::optional<Operand> Read(nb::handle object, Access access, Shape& shape) {
  const Packed* packed = AsPacked(object);
  if (packed == nullptr) return ReadPlain(object, access, shape);
  const std::optional<Operand> bytes = ReadPlain(packed->data, access, shape);
  if (!bytes || bytes->type->id != DType::kUint8 || bytes->sizes.size() != 1 ||
      !bytes->IsRowMajor())
    return std::nullopt;
  const Operand values{bytes->data, packed->type, Storage::kPacked, packed->shape, nullptr,
                       0,           bytes->gpu};
  return values.SizeBytes() == bytes->sizes[0] ? std::optional(values) : std::nullopt;
}

// An array of `like`'s library, or None if that lacks the dtype. With `as_like`, it has that
// array's shape and memory order.
nb::object Empty(nb::handle like, bool as_like, std::span<const std::int64_t> sizes, Type& type) {
  if (!IsTensor(like)) {
    if (!type.in_numpy.is_valid())
      type.in_numpy = helpers->indirect.attr("numpy_dtype")(nb::find(type));
    if (type.in_numpy.is_none()) return nb::none();
    auto* dtype = reinterpret_cast<PyArray_Descr*>(type.in_numpy.inc_ref().ptr());  // is stolen
    return Checked(as_like ? PyArray_NewLikeArray(AsArray(like), NPY_KEEPORDER, dtype, 0)
                           : PyArray_Empty(static_cast<int>(sizes.size()), sizes.data(), dtype, 0));
  }
  if (!type.in_torch.is_valid()) type.in_torch = torch->find_dtype(nb::find(type));
  if (type.in_torch.is_none()) return nb::none();
  if (as_like && type.layout.WidthBits() >= 8) {
    PyObject* const values[] = {like.ptr(), type.in_torch.ptr()};
    return Checked(
        PyObject_Vectorcall(torch->empty_like.ptr(), values, 1, torch->dtype_keyword.ptr()));
  }
  return torch->empty(like, nb::tuple(nb::cast(std::vector(sizes.begin(), sizes.end()))),
                      nb::find(type));
}

nb::object Allocate(nb::handle x, const Operand& src, Type& to, bool packed) {
  const nb::handle like = AsPacked(x) != nullptr ? nb::handle(AsPacked(x)->data) : x;
  if (!packed) {
    nb::object result = Empty(like, src.storage == Storage::kPadded, src.sizes, to);
    if (!result.is_none()) return result;
  }
  const std::int64_t size_bytes[] = {
      Operand{nullptr, &to, Storage::kPacked, src.sizes, nullptr, 0}.SizeBytes()};
  nb::object data = Empty(like, false, size_bytes, *nb::inst_ptr<Type>(helpers->byte));
  nb::object result = nb::inst_alloc(helpers->packed_type);
  new (nb::inst_ptr<Packed>(result))
      Packed(std::move(data), nb::find(to), {src.sizes.begin(), src.sizes.end()});
  nb::inst_mark_ready(result);
  return result;
}

// Null if the cast needs the indirect way.
nb::object CastDirectly(nb::handle x, Type& to, nb::handle out, bool packed, CastOptions& options) {
  if (packed && out.is_valid() && AsPacked(out) == nullptr) return {};
  Shape src_shape;
  Shape dst_shape;
  const std::optional<Operand> src = Read(x, Access::kRead, src_shape);
  if (!src) return {};
  nb::object result = out.is_valid() ? nb::borrow(out) : Allocate(x, *src, to, packed);
  const std::optional<Operand> dst =
      Read(result, out.is_valid() ? Access::kWrite : Access::kFresh, dst_shape);
  if (!dst || *dst->type != to || dst->gpu != src->gpu) return {};
  if (src->gpu >= 0) {
    void* cuda_stream = nullptr;
    if (torch->exchange->current_work_stream(kDLCUDA, src->gpu, &cuda_stream) != 0)
      throw nb::python_error();
    options.stream = GpuStream(src->gpu, cuda_stream);
  }
  Run(*src, *dst, options);
  return result;
}

nb::object CastAny(const Arguments& arguments) {
  if (helpers == nullptr) helpers = new Helpers;
  CastOptions options = ReadOptions(arguments);
  const nb::handle x = arguments[kX];
  const nb::handle out = arguments[kOut];
  const bool packed = Flag(arguments[kPacked]);
  nb::object dtype = nb::borrow(arguments[kDtype]);
  if (const nb::handle registry = arguments[kRegistry])
    dtype = helpers->indirect.attr("look_up")(dtype, registry);
  if (Type* to = DirectType(dtype)) {
    nb::object result = CastDirectly(x, *to, out, packed, options);
    if (result.is_valid()) return result;
  }
  return helpers->indirect.attr("cast")(x, dtype, out.is_valid() ? out : nb::handle(Py_None),
                                        packed, nb::cast(options));
}

PyObject* CastFunction(PyObject* /*module*/, PyObject* const* values, Py_ssize_t num_positional,
                       PyObject* keywords) {
  try {
    return CastAny(Parse(values, num_positional, keywords)).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void UseTorch(const nb::object& module, const nb::object& find_dtype, const nb::object& empty) {
  const nb::object tensor_type = module.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return;  // an older PyTorch
  const auto* exchange =
      static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (exchange->header.version.major != 1 || exchange->dltensor_from_py_object_no_sync == nullptr)
    return;
  torch = new Torch{tensor_type,
                    module.attr("empty_like"),
                    module.attr("autograd").attr("graph").attr("increment_version"),
                    find_dtype,
                    empty,
                    exchange};
}

constexpr const char* kCastDoc =
    R"(cast(x, dtype, *, out=None, rounding=None, overflow=None, num_threads=None, seed=0, first_index=0, discard_imaginary=False, packed=False, registry=None)
--

Converts the array x to dtype, rounding each value once.

The result is an array of x's library, or a PackedArray where that library lacks the dtype or
packed is set. With out, it is written there and out is returned. A CUDA array of PyTorch or CuPy
is converted on its GPU, in the library's current stream.

rounding: nearest_even, nearest_away, toward_zero, up, down, odd or stochastic. The default is
    nearest_even to a float and toward_zero to an integer.
overflow: saturate, nonfinite, saturate_keep_inf, wrap or error, which raises OverflowError. The
    default is nonfinite where dtype has an infinity, and saturate elsewhere.
num_threads: at most this many. By default, large arrays use every core.
seed, first_index: stochastic rounding depends only on seed and on first_index plus the value's
    row-major index.
discard_imaginary: allows complex to real.
registry: where to look up the name of a dtype that is not built in.)";

PyMethodDef functions[] = {
    {"cast", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(CastFunction)),
     METH_FASTCALL | METH_KEYWORDS, kCastDoc},
    {}};

}  // namespace

void BindCast(nb::module_& module) {
  if (PyArray_ImportNumPyAPI() < 0 || PyModule_AddFunctions(module.ptr(), functions) < 0)
    throw nb::python_error();
  std::ranges::transform(kParameters, parameter_names.begin(), PyUnicode_InternFromString);
  nb::class_<CastOptions>(module, "Options").def(nb::init<>());
  nb::class_<Packed>(module, "Packed")
      .def(nb::init<nb::object, nb::object, std::vector<std::int64_t>>())
      .def_ro("data", &Packed::data)
      .def_ro("dtype", &Packed::dtype)
      .def_prop_ro("shape", [](const Packed& self) { return nb::tuple(nb::cast(self.shape)); });
  module.def(
      "run",
      [](const nb::tuple& src, const nb::tuple& dst, CastOptions options, nb::handle gpu) {
        std::vector<std::int64_t> src_numbers;
        std::vector<std::int64_t> dst_numbers;
        options.stream = StreamOf(gpu);
        Run(OfView(src, src_numbers), OfView(dst, dst_numbers), options);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("use_torch", &UseTorch);
  module.def("advise_huge_pages", &AdviseHugePages);
}

}  // namespace dtypekit::python
