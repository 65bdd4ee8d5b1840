// Repeats a call of quantize or dequantize on the CPU, with the same arguments and other arrays of
// the same kind. Working those arguments out takes several times as long as quantizing 64 Ki
// values.
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <utility>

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

struct Plan {
  nb::tuple arguments;
  nb::object spec;
  nb::object library;  // the type of the arrays
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  QuantizedTensor tensor;
  QuantizeOptions options;

  QuantizeOptions OptionsWith(std::uint64_t seed, std::uint64_t first_index) const {
    QuantizeOptions noisy = options;
    noisy.seed = seed;
    noisy.first_index = first_index;
    return noisy;
  }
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

// Types count too, since members of different enums can be equal.
bool AreSame(const nb::tuple& a, const nb::tuple& b) {
  const Py_ssize_t size = PyTuple_Size(a.ptr());
  if (size != PyTuple_Size(b.ptr())) return false;
  for (Py_ssize_t i = 0; i < size; ++i) {
    const nb::handle first = PyTuple_GetItem(a.ptr(), i);
    const nb::handle second = PyTuple_GetItem(b.ptr(), i);
    if (!first.is(second) && !(first.type().is(second.type()) && first.equal(second))) return false;
  }
  return true;
}

// Those of one function. Its two calls give None where no plan fits.
class Plans {
 public:
  // `inputs` are plain values, or a tensor's buffers by slot; `outputs` are the others. Each is a
  // built-in dtype and a shape, or None for an empty slot.
  void Add(const nb::tuple& arguments, nb::handle spec, nb::handle library,
           const nb::tuple& options, const nb::list& inputs, const nb::list& outputs) {
    const auto plan = std::make_shared<const Plan>(
        Plan{arguments, nb::borrow(spec), nb::borrow(library), ArraysOf(inputs), ArraysOf(outputs),
             SidesOf(spec.attr("layout"), nb::none()).tensor, BuiltinOptionsOf(options)});
    const Array& first = plan->inputs.front();
    const std::uint64_t source =
        plan->inputs.size() == 1 ? HashOfValues(*first.type, first.sizes) : Mix(0, spec);
    const std::uint64_t key = Mix(Mix(source, library), nb::hash(arguments));
    // Freeing a plan can run Python code, so that waits until the table is whole.
    const Table dropped = plans_.size() >= kMaxPlans ? std::exchange(plans_, {}) : Table();
    const auto replaced = std::exchange(plans_[key], plan);
  }

  nb::object Quantize(const nb::tuple& arguments, nb::handle x, float tensor_scale,
                      std::uint64_t seed, std::uint64_t first_index, bool reports) const {
    Shape room;
    Reader read;
    const std::optional<Operand> src = read(x, Access::kRead, room);
    if (!src) return nb::none();
    const auto plan = Find(HashOfValues(*src->type, src->sizes), x.type(), arguments);
    void* const values = plan ? plan->inputs.front().AddressOf(src) : nullptr;
    if (values == nullptr) return nb::none();
    nb::list arrays;
    QuantizedTensor tensor = plan->tensor;
    for (int slot = 0; const Array& wanted : plan->outputs) {
      nb::object array = nb::none();
      if (wanted.type != nullptr) {
        array = EmptyOnCpu(x, wanted.sizes, *wanted.type);
        tensor.Buffer(slot) = wanted.AddressOf(read(array, Access::kFresh, room));
        if (tensor.Buffer(slot) == nullptr) return nb::none();
      }
      arrays.append(array);
      ++slot;
    }
    QuantizeOptions options = plan->OptionsWith(seed, first_index);
    options.tensor_scale = tensor_scale;
    QuantizeReport report;
    RunUnlocked([&] {
      return dtypekit::Quantize(values, src->type->id, &tensor, options,
                                reports ? &report : nullptr);
    });
    return nb::make_tuple(plan->spec, arrays,
                          tensor.has_tensor_scale ? nb::cast(tensor.tensor_scale) : nb::none(),
                          reports ? nb::cast(report) : nb::none());
  }

  // `arrays` may leave out empty slots at its end.
  nb::object Dequantize(const nb::tuple& arguments, nb::handle spec, const nb::tuple& arrays,
                        nb::handle tensor_scale, nb::handle out, std::uint64_t seed,
                        std::uint64_t first_index) const {
    const nb::handle data = arrays[0];
    const auto plan = Find(Mix(0, spec), data.type(), arguments);
    if (!plan || !plan->spec.is(spec)) return nb::none();
    QuantizedTensor tensor = plan->tensor;
    if (tensor.has_tensor_scale ? !PyFloat_CheckExact(tensor_scale.ptr()) : !tensor_scale.is_none())
      return nb::none();
    if (tensor.has_tensor_scale) tensor.tensor_scale = nb::cast<float>(tensor_scale);
    const auto num_arrays = static_cast<int>(arrays.size());
    Shape room;
    Reader read;
    for (int slot = 0; const Array& expected : plan->inputs) {
      const nb::handle array = slot < num_arrays ? nb::handle(arrays[slot]) : nb::handle(Py_None);
      if (array.is_none() != (expected.type == nullptr)) return nb::none();
      void*& buffer = tensor.Buffer(slot++);
      if (array.is_none()) continue;
      buffer = expected.AddressOf(read(array, Access::kRead, room));
      if (buffer == nullptr) return nb::none();
    }
    const Array& wanted = plan->outputs.front();
    nb::object result =
        out.is_none() ? EmptyOnCpu(data, wanted.sizes, *wanted.type) : nb::borrow(out);
    void* const values =
        wanted.AddressOf(read(result, out.is_none() ? Access::kFresh : Access::kWrite, room));
    if (values == nullptr) return nb::none();
    RunUnlocked([&] {
      return dtypekit::Dequantize(tensor, values, wanted.type->id,
                                  plan->OptionsWith(seed, first_index));
    });
    return result;
  }

 private:
  // Shared, since another thread may drop a plan while it runs. Keys that collide evict each other.
  using Table = std::unordered_map<std::uint64_t, std::shared_ptr<const Plan>>;
  static constexpr std::size_t kMaxPlans = 1024;

  std::shared_ptr<const Plan> Find(std::uint64_t source, nb::handle library,
                                   const nb::tuple& arguments) const {
    const Py_hash_t hash = PyObject_Hash(arguments.ptr());
    if (hash == -1) {  // one of them is an array or a list
      PyErr_Clear();
      return nullptr;
    }
    const auto found = plans_.find(Mix(Mix(source, library), hash));
    if (found == plans_.end()) return nullptr;
    const std::shared_ptr<const Plan> plan = found->second;
    return plan->library.is(library) && AreSame(plan->arguments, arguments) ? plan : nullptr;
  }

  Table plans_;
};

}  // namespace

void BindPlans(nb::module_& module) {
  nb::class_<Plans>(module, "Plans")
      .def(nb::init<>())
      .def("add", &Plans::Add)
      .def("quantize", &Plans::Quantize, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg())
      .def("dequantize", &Plans::Dequantize, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace dtypekit::python
