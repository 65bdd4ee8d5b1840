// dtypekit.cast. Plain NumPy, PyTorch and packed arrays are read by arrays.cc, at about the cost of
// a C call. Everything else goes to dtypekit._indirect, which describes its memory and calls `run`.
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/native/arguments.hpp"
#include "python/native/arrays.hpp"

namespace dtypekit::python {
namespace {

constexpr std::array kOfCast = {kX,          kDtype, kOut,        kRounding,         kOverflow,
                                kNumThreads, kSeed,  kFirstIndex, kDiscardImaginary, kPacked,
                                kRegistry,   kReport};

CastOptions ReadOptions(const Arguments& arguments) {
  CastOptions options;
  if (PyObject* mode = arguments[kRounding])
    options.rounding = static_cast<Rounding>(nb::cast<int>(TheHelpers().rounding(mode)));
  if (PyObject* mode = arguments[kOverflow])
    options.overflow = static_cast<Overflow>(nb::cast<int>(TheHelpers().overflow(mode)));
  options.num_threads = static_cast<int>(Unsigned(arguments, kNumThreads, INT_MAX));
  if (arguments[kSeed] != nullptr) options.seed = Unsigned(arguments, kSeed, UINT64_MAX);
  options.first_index = Unsigned(arguments, kFirstIndex, UINT64_MAX);
  options.discard_imaginary = Flag(arguments[kDiscardImaginary]);
  return options;
}

// Null if the cast needs the indirect way.
nb::object CastDirectly(const Arguments& arguments, Type& to) {
  const nb::handle x = arguments[kX];
  const nb::handle out = arguments[kOut];
  const bool packed = Flag(arguments[kPacked]);
  if (packed && out.is_valid() && AsPacked(out) == nullptr) return {};
  Shape src_shape;
  Shape dst_shape;
  Reader read;
  const std::optional<Operand> src = read(x, Access::kRead, src_shape);
  if (!src) return {};
  CastOptions options = ReadOptions(arguments);
  nb::object result = out.is_valid() ? nb::borrow(out) : Allocate(x, *src, to, packed);
  const std::optional<Operand> dst =
      read(result, out.is_valid() ? Access::kWrite : Access::kFresh, dst_shape);
  if (!dst || *dst->type != to || dst->gpu != src->gpu) return {};
  if (options.rounding == Rounding::kStochastic && arguments[kSeed] == nullptr &&
      !DrawSeedFor(x, options.seed)) {
    return {};
  }
  if (src->gpu >= 0) options.stream = TorchStream(src->gpu);
  if (!Flag(arguments[kReport])) {
    Run(*src, *dst, options, nullptr);
    return result;
  }
  CastReport report;
  Run(*src, *dst, options, &report);
  return nb::make_tuple(result, report);
}

nb::object CastAny(const Arguments& arguments) {
  nb::object dtype = nb::borrow(arguments[kDtype]);
  if (const nb::handle registry = arguments[kRegistry])
    dtype = TheHelpers().indirect.attr("look_up")(dtype, registry);
  if (Type* to = DirectType(dtype)) {
    nb::object result = CastDirectly(arguments, *to);
    if (result.is_valid()) return result;
  }
  const nb::dict keywords;
  for (const Parameter i : std::span(kOfCast).subspan(2)) {
    if (arguments[i] != nullptr && i != kRegistry)
      keywords[parameter_names[i]] = nb::handle(arguments[i]);
  }
  return TheHelpers().indirect.attr("cast")(nb::handle(arguments[kX]), dtype, **keywords);
}

// Takes cast's keywords.
void MakeOptions(CastOptions* self, const nb::kwargs& keywords) {
  Arguments arguments{};
  for (const Parameter i : std::span(kOfCast).subspan(2)) {
    PyObject* value = PyDict_GetItem(keywords.ptr(), parameter_names[i]);
    if (value != Py_None) arguments[i] = value;
  }
  new (self) CastOptions(ReadOptions(arguments));
}

PyObject* CastFunction(PyObject* /*module*/, PyObject* const* values, Py_ssize_t num_positional,
                       PyObject* keywords) {
  return ResultOf([&] {
    if (num_positional > 2)
      Refuse(PyExc_TypeError, "cast() takes x and dtype; the rest must be keywords");
    Arguments arguments{};
    if (PyObject* wrong = Parse(kOfCast, values, num_positional, keywords, arguments))
      Refuse(PyExc_TypeError, "cast() got an unexpected or repeated argument %R", wrong);
    if (arguments[kX] == nullptr || arguments[kDtype] == nullptr)
      Refuse(PyExc_TypeError, "cast() needs an array x and a dtype");
    return CastAny(arguments);
  });
}

constexpr const char* kCastDoc =
    R"(cast(x, dtype, *, out=None, rounding=None, overflow=None, num_threads=None, seed=None, first_index=0, discard_imaginary=False, packed=False, registry=None, report=False)
--

Converts x, an array, a number or a list of numbers, to dtype, rounding each value once.

The result is an array of x's library, or a PackedArray where that library lacks the dtype or
packed is set. With out, it is written there and out is returned. A CUDA array of PyTorch or CuPy
is converted on its GPU, in the library's current stream.

rounding: nearest_even, nearest_away, toward_zero, up, down, odd or stochastic. The default is
    nearest_even to a float and toward_zero to an integer.
overflow: saturate, nonfinite, saturate_keep_inf, wrap or error, which raises OverflowError. The
    default is nonfinite where dtype has an infinity, and saturate elsewhere.
num_threads: at most this many. By default, large arrays use every core.
seed, first_index: stochastic rounding depends only on seed and on first_index plus the value's
    row-major index. Without a seed, each call draws a fresh one, for a tensor from PyTorch's
    generator. For a JAX array, seed may be a key.
discard_imaginary: allows complex to real.
registry: where to look up the name of a dtype that is not built in.
report: returns the result and a CastReport, which counts the values that were lost.)";

PyMethodDef functions[] = {
    {"cast", AsMethod(CastFunction), METH_FASTCALL | METH_KEYWORDS, kCastDoc}, {}};

}  // namespace

void BindCast(nb::module_& module) {
  if (PyModule_AddFunctions(module.ptr(), functions) < 0) throw nb::python_error();
  std::ranges::transform(kParameters, parameter_names.begin(), PyUnicode_InternFromString);
  nb::class_<CastOptions>(module, "Options").def("__init__", &MakeOptions);
  nb::class_<CastReport>(module, "CastReport", "What a cast did beyond rounding.")
      .def_ro("num_clipped", &CastReport::num_clipped)
      .def_ro("num_zeroed", &CastReport::num_zeroed)
      .def_ro("num_unrepresentable", &CastReport::num_unrepresentable)
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "CastReport(num_clipped={0.num_clipped}, num_zeroed={0.num_zeroed}, "
                   "num_unrepresentable={0.num_unrepresentable})")
            .format(self);
      });
  module.def(
      "run",
      [](const nb::tuple& src, const nb::tuple& dst, CastOptions options, nb::handle gpu,
         bool reports) {
        std::vector<std::int64_t> src_numbers;
        std::vector<std::int64_t> dst_numbers;
        options.stream = StreamOf(gpu);
        CastReport report;
        Run(OfView(src, src_numbers), OfView(dst, dst_numbers), options,
            reports ? &report : nullptr);
        return reports ? nb::cast(report) : nb::none();
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace dtypekit::python
