// dtypekit.quantize and dtypekit.dequantize. A *plan* repeats a call on the CPU, with the same
// arguments and other arrays of the same kind. Working those arguments out takes several times as
// long as quantizing 64 Ki values. A call without a plan goes to dtypekit._quantize, which adds
// one.
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <unordered_map>
#include <utility>

#include "python/native/arguments.hpp"
#include "python/native/arrays.hpp"
#include "python/native/operation.hpp"

namespace dtypekit::python {
namespace {

// An array that a plan reads or makes. An empty slot has no type.
struct Array {
  nb::object owner;  // of `type`
  Type* type = nullptr;
  std::vector<std::int64_t> sizes;

  // Null unless `found` is such an array.
  void* AddressOf(const std::optional<Operand>& found) const {
    const bool matches = found && found->gpu < 0 && found->storage == Storage::kPadded &&
                         *found->type == *type && std::ranges::equal(found->sizes, sizes) &&
                         found->IsRowMajor();
    return matches ? found->data : nullptr;
  }
};

std::vector<Array> ArraysOf(const nb::list& described) {
  std::vector<Array> arrays;
  for (const nb::handle each : described) {
    Array& array = arrays.emplace_back();
    if (!each.is_none())
      array = {each[0], nb::cast<Type*>(each[0]), nb::cast<std::vector<std::int64_t>>(each[1])};
  }
  return arrays;
}

// The arguments that a plan is for, with null for None.
using Key = std::span<PyObject* const>;

struct Plan {
  nb::tuple arguments;
  std::vector<PyObject*> key;  // of `arguments`
  nb::object spec;
  nb::object library;             // the type of the arrays
  std::vector<nb::object> roles;  // of each slot
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  QuantizedTensor tensor;
  QuantizeOptions options;
};

std::uint64_t Mix(std::uint64_t hash, std::uint64_t more) { return (hash * 1000003) ^ more; }
std::uint64_t Mix(std::uint64_t hash, nb::handle identity) {
  return Mix(hash, reinterpret_cast<std::uintptr_t>(identity.ptr()));
}

std::uint64_t HashOfValues(const Type& type, std::span<const std::int64_t> sizes) {
  auto hash = static_cast<std::uint64_t>(type.id);
  for (const std::int64_t size : sizes) hash = Mix(hash, size);
  return hash;
}

// Empty if one of the arguments is an array or a list.
std::optional<std::uint64_t> HashOf(std::uint64_t source, nb::handle library, Key key) {
  std::uint64_t hash = Mix(source, library);
  for (PyObject* argument : key) {
    // No object's hash is -1, so None differs even from 0.
    const Py_hash_t own = argument != nullptr ? PyObject_Hash(argument) : -1;
    if (argument != nullptr && own == -1) {
      PyErr_Clear();
      return std::nullopt;
    }
    hash = Mix(hash, own);
  }
  return hash;
}

// Types count too, since members of different enums can be equal.
bool AreSame(nb::handle a, nb::handle b) {
  return a.is(b) || (a.is_valid() && b.is_valid() && a.type().is(b.type()) && a.equal(b));
}

// The plans of one function. Keys that collide evict each other.
class Plans {
 public:
  void Add(std::uint64_t source, const std::shared_ptr<const Plan>& plan) {
    const std::optional hash = HashOf(source, plan->library, plan->key);
    if (!hash) return;
    // Freeing a plan can run Python code, so that waits until the table is whole.
    const Table dropped = plans_.size() >= kMaxPlans ? std::exchange(plans_, {}) : Table();
    const auto replaced = std::exchange(plans_[*hash], plan);
  }

  // Shared, since another thread may drop a plan while it runs.
  std::shared_ptr<const Plan> Find(std::uint64_t source, nb::handle library, Key key) const {
    const std::optional hash = HashOf(source, library, key);
    const auto found = hash ? plans_.find(*hash) : plans_.end();
    std::shared_ptr<const Plan> plan = found != plans_.end() ? found->second : nullptr;
    if (plan && !(plan->library.is(library) && std::ranges::equal(plan->key, key, AreSame)))
      plan.reset();
    return plan;
  }

 private:
  using Table = std::unordered_map<std::uint64_t, std::shared_ptr<const Plan>>;
  static constexpr std::size_t kMaxPlans = 1024;

  Table plans_;
};

// The slots of Python's QuantizedArray.
struct QuantizedClass {
  nb::object type = nb::module_::import_("dtypekit._quantized").attr("QuantizedArray");
  Attribute spec{type, "_spec"};
  Attribute source{type, "_source"};
  Attribute tensor_scale{type, "tensor_scale"};
  Attribute report{type, "report"};
  // The arrays of the first slots. `extras` has the others, by role.
  std::array<Attribute, 3> first{{{type, "data"}, {type, "scales"}, {type, "zero_points"}}};
  Attribute extras{type, "extras"};
};

nb::object Extra(nb::handle extras, nb::handle role) {
  PyObject* const found = PyDict_GetItem(extras.ptr(), role.ptr());
  return found != nullptr ? nb::borrow(found) : nb::none();
}

// Leaves `value` as it is for an absent argument. False for all but a plain int that fits.
bool ReadInteger(nb::handle argument, std::uint64_t& value) {
  return !argument.is_valid() ||
         (PyLong_CheckExact(argument.ptr()) && nb::try_cast(argument, value));
}

struct State {
  nb::object noise_now = nb::module_::import_("dtypekit._frameworks").attr("noise_now");
  nb::object default_dtype = nb::steal(PyUnicode_InternFromString("float32"));
  QuantizedClass quantized;
  Plans to_quantize;
  Plans to_dequantize;
};

// Made with the first plan. Guarded by the GIL, and never destroyed.
State* state = nullptr;

// `inputs` are plain values, or a tensor's buffers by slot; `outputs` are the others. Each is a
// built-in dtype and a shape, or None for an empty slot.
void AddPlan(const nb::tuple& arguments, nb::handle spec, nb::handle library,
             const nb::tuple& options, const nb::list& inputs, const nb::list& outputs) {
  if (state == nullptr) state = new State;
  std::vector<PyObject*> key;
  for (const nb::handle each : arguments) key.push_back(each.is_none() ? nullptr : each.ptr());
  const auto plan = std::make_shared<const Plan>(Plan{
      arguments, key, nb::borrow(spec), nb::borrow(library),
      nb::cast<std::vector<nb::object>>(spec.attr("roles")), ArraysOf(inputs), ArraysOf(outputs),
      SidesOf(spec.attr("layout"), nb::none()).tensor, BuiltinOptionsOf(options)});
  const Array& first = plan->inputs.front();
  if (plan->inputs.size() == 1) {
    state->to_quantize.Add(HashOfValues(*first.type, first.sizes), plan);
  } else {
    state->to_dequantize.Add(Mix(0, spec), plan);
  }
}

// Empty if only an operator can get at the noise. It may draw a seed, so nothing that can still
// give up on the plan may follow.
std::optional<QuantizeOptions> OptionsOf(const Plan& plan, const Arguments& arguments,
                                         nb::handle x) {
  QuantizeOptions options = plan.options;
  options.seed = kFreshSeed;
  options.first_index = 0;
  if (ReadInteger(arguments[kSeed], options.seed) &&
      ReadInteger(arguments[kFirstIndex], options.first_index) &&
      (options.rounding != Rounding::kStochastic || arguments[kSeed] != nullptr)) {
    return options;
  }
  const auto given = [&](Parameter which, nb::handle absent) {
    return arguments[which] != nullptr ? nb::handle(arguments[which]) : absent;
  };
  const nb::object noise = state->noise_now(
      x, given(kRounding, nb::none()), given(kSeed, nb::none()), given(kFirstIndex, nb::int_(0)));
  if (noise.is_none()) return std::nullopt;
  options.seed = nb::cast<std::uint64_t>(noise[0]);
  options.first_index = nb::cast<std::uint64_t>(noise[1]);
  return options;
}

// The next two give None where no plan fits. Their keys are in the order of _quantize.py's.
nb::object Quantize(const Arguments& arguments) {
  for (const Parameter array : {kScales, kZeroPoints, kImportance}) {
    if (arguments[array] != nullptr) return nb::none();
  }
  const nb::handle x = arguments[kX];
  // A tensor scale may change with every call, so the key says only whether there is one.
  const nb::handle scale = arguments[kTensorScale];
  const double tensor_scale =
      scale.is_valid() && PyFloat_CheckExact(scale.ptr()) ? PyFloat_AsDouble(scale.ptr()) : 0;
  using Limits = std::numeric_limits<float>;
  if (scale.is_valid() && !(tensor_scale >= Limits::denorm_min() && tensor_scale <= Limits::max()))
    return nb::none();
  PyObject* const key[] = {arguments[kFormat],
                           arguments[kScaleRule],
                           scale.is_valid() ? Py_True : nullptr,
                           Flag(arguments[kMultiplyByReciprocal]) ? Py_True : nullptr,
                           arguments[kPrecision],
                           arguments[kRounding],
                           arguments[kOverflow],
                           arguments[kNumThreads],
                           arguments[kBlock],
                           arguments[kAxis],
                           arguments[kScaleDtype],
                           arguments[kRecipe],
                           arguments[kRegistry]};
  Shape room;
  Reader read;
  const std::optional<Operand> src = read(x, Access::kRead, room);
  if (!src) return nb::none();
  const auto plan = state->to_quantize.Find(HashOfValues(*src->type, src->sizes), x.type(), key);
  void* const values = plan ? plan->inputs.front().AddressOf(src) : nullptr;
  if (values == nullptr) return nb::none();

  const QuantizedClass& slots = state->quantized;
  nb::object q = NewInstance(slots.type);
  const nb::dict extras;
  QuantizedTensor tensor = plan->tensor;
  for (int slot = 0; slot < std::ssize(plan->outputs); ++slot) {
    nb::object array = nb::none();
    if (const Array& wanted = plan->outputs[slot]; wanted.type != nullptr) {
      array = EmptyOnCpu(x, wanted.sizes, *wanted.type);
      tensor.Buffer(slot) = wanted.AddressOf(read(array, Access::kFresh, room));
      if (tensor.Buffer(slot) == nullptr) return nb::none();
    }
    if (slot < std::ssize(slots.first)) {
      slots.first[slot].Set(q, array);
    } else {
      extras[plan->roles[slot]] = array;
    }
  }
  std::optional options = OptionsOf(*plan, arguments, x);
  if (!options) return nb::none();
  options->tensor_scale = static_cast<float>(tensor_scale);
  QuantizeReport report;
  QuantizeReport* const wanted = Flag(arguments[kReport]) ? &report : nullptr;
  RunUnlocked([&] { return dtypekit::Quantize(values, src->type->id, &tensor, *options, wanted); });
  slots.spec.Set(q, plan->spec);
  slots.source.Set(q, nb::none());
  slots.extras.Set(q, extras);
  slots.tensor_scale.Set(q, tensor.has_tensor_scale ? nb::cast(tensor.tensor_scale) : nb::none());
  slots.report.Set(q, wanted != nullptr ? nb::cast(report) : nb::none());
  return q;
}

nb::object Dequantize(const Arguments& arguments) {
  const nb::handle q = arguments[kQ];
  const nb::handle out = arguments[kOut];
  PyObject* const key[] = {
      arguments[kDtype] != nullptr ? arguments[kDtype] : state->default_dtype.ptr(),
      arguments[kRounding], arguments[kOverflow], arguments[kNumThreads], arguments[kRegistry]};
  const QuantizedClass& slots = state->quantized;
  if (!q.type().is(slots.type) || !slots.source(q).is_none()) return nb::none();
  const nb::object spec = slots.spec(q);
  const nb::object data = slots.first[0](q);
  const auto plan = state->to_dequantize.Find(Mix(0, spec), data.type(), key);
  if (!plan || !plan->spec.is(spec)) return nb::none();
  QuantizedTensor tensor = plan->tensor;
  const nb::object scale = slots.tensor_scale(q);
  if (tensor.has_tensor_scale ? !PyFloat_CheckExact(scale.ptr()) : !scale.is_none())
    return nb::none();
  if (tensor.has_tensor_scale) tensor.tensor_scale = nb::cast<float>(scale);

  Shape room;
  Reader read;
  // Another thread may replace them in `q` while the library reads them.
  std::array<nb::object, kMaxStoredTensors> arrays;
  for (int slot = 0; slot < std::ssize(plan->inputs); ++slot) {
    const nb::handle array = arrays[slot] = slot < std::ssize(slots.first)
                                                ? slots.first[slot](q)
                                                : Extra(slots.extras(q), plan->roles[slot]);
    const Array& expected = plan->inputs[slot];
    if (array.is_none() != (expected.type == nullptr)) return nb::none();
    if (array.is_none()) continue;
    tensor.Buffer(slot) = expected.AddressOf(read(array, Access::kRead, room));
    if (tensor.Buffer(slot) == nullptr) return nb::none();
  }
  const Array& wanted = plan->outputs.front();
  nb::object result =
      out.is_valid() ? nb::borrow(out) : EmptyOnCpu(data, wanted.sizes, *wanted.type);
  void* const values =
      wanted.AddressOf(read(result, out.is_valid() ? Access::kWrite : Access::kFresh, room));
  if (values == nullptr) return nb::none();
  const std::optional options = OptionsOf(*plan, arguments, data);
  if (!options) return nb::none();
  RunUnlocked([&] { return dtypekit::Dequantize(tensor, values, wanted.type->id, *options); });
  return result;
}

struct Function {
  std::span<const Parameter> parameters;
  nb::object (*repeat)(const Arguments&);
  const char* unplanned;
};

constexpr std::array kOfQuantize = {kX,         kFormat,    kNumThreads,  kRounding,
                                    kOverflow,  kSeed,      kFirstIndex,  kRegistry,
                                    kReport,    kScaleRule, kTensorScale, kMultiplyByReciprocal,
                                    kPrecision, kBlock,     kAxis,        kScaleDtype,
                                    kRecipe,    kScales,    kZeroPoints,  kImportance};
constexpr std::array kOfDequantize = {kQ,        kDtype, kOut,        kNumThreads, kRounding,
                                      kOverflow, kSeed,  kFirstIndex, kRegistry};
constexpr Function kQuantize{kOfQuantize, Quantize, "quantize_unplanned"};
constexpr Function kDequantize{kOfDequantize, Dequantize, "dequantize_unplanned"};

// A built-in function, since the frame of one in Python takes 5% of the time of 64 Ki values.
// Python also words the errors of a wrong call.
template <const Function& kFunction>
PyObject* Call(PyObject* /*module*/, PyObject* const* values, Py_ssize_t num_positional,
               PyObject* keywords) {
  return ResultOf([&] {
    Arguments arguments{};
    if (state != nullptr && num_positional <= 2 &&
        Parse(kFunction.parameters, values, num_positional, keywords, arguments) == nullptr &&
        arguments[kFunction.parameters.front()] != nullptr) {
      nb::object result = kFunction.repeat(arguments);
      if (!result.is_none()) return result;
    }
    const nb::object unplanned = TheHelpers().unplanned.attr(kFunction.unplanned);
    return Checked(PyObject_Vectorcall(unplanned.ptr(), values, num_positional, keywords));
  });
}

constexpr const char* kQuantizeDoc =
    R"(quantize(x, format, *, block=None, axis=None, scale_dtype=None, recipe=None, scale_rule=None, scales=None, zero_points=None, tensor_scale=None, importance=None, multiply_by_reciprocal=False, precision=None, rounding=None, overflow=None, seed=None, first_index=0, num_threads=None, registry=None, report=False)
--

Quantizes an array, or requantizes a QuantizedArray, into arrays of the same library.

format is a block format, such as "mxfp4", or the dtype of the elements. With a dtype there is one
scale for the array; one for each index along axis; one for each block values along axis, by default
the last; or, if block is a tuple, one for each tile of the last axes. A format of several tensors,
such as "awq", takes its group size from block.

scale_rule: computes the scales, unless scales gives them.
scale_dtype: by default float32, or the narrower dtype of scales.
recipe: names a library whose bytes to match.
importance: weighs the squared error of each value, or of each column, for "min_error".
report: gives the result a .report, which has the error.)";

constexpr const char* kDequantizeDoc =
    R"(dequantize(q, dtype='float32', *, out=None, rounding=None, overflow=None, seed=None, first_index=0, num_threads=None, registry=None)
--

Computes the values in float32 and casts them to dtype, in the library of q.data.

The result is a PackedArray if that library lacks dtype.)";

PyMethodDef functions[] = {
    {"quantize", AsMethod(Call<kQuantize>), METH_FASTCALL | METH_KEYWORDS, kQuantizeDoc},
    {"dequantize", AsMethod(Call<kDequantize>), METH_FASTCALL | METH_KEYWORDS, kDequantizeDoc},
    {}};

}  // namespace

void BindPlans(nb::module_& module) {
  if (PyModule_AddFunctions(module.ptr(), functions) < 0) throw nb::python_error();
  module.def("add_plan", &AddPlan);
}

}  // namespace dtypekit::python
