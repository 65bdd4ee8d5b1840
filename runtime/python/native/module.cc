// Binds dtype information and schemas.
#include <dlpack/dlpack.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <optional>
#include <tuple>

#include "dtypekit/registry.hpp"
#include "dtypekit/tensor.hpp"
#include "dtypekit/value_limits.hpp"
#include "python/native/operation.hpp"

namespace dtypekit::python {
namespace {

PyObject* ExceptionFor(Status status) {
  switch (status) {
    case Status::kUnsupportedCast: return PyExc_TypeError;
    case Status::kOutOfRange: return PyExc_OverflowError;
    case Status::kOutOfMemory: return PyExc_MemoryError;
    case Status::kIoError: return PyExc_OSError;
    case Status::kUnimplemented:
    case Status::kRuntimeError: return PyExc_RuntimeError;
    default: return PyExc_ValueError;
  }
}

// Users store pickles, so fields may only be added to these. Where one of them matters, the
// fraction bits, the bits of a codebook's values and has_own_id follow the state.
using FormatState = std::tuple<int, int, bool, int, int, int, int, bool, bool>;
using TypeState =
    std::tuple<int, std::string, int, FormatState, int, std::vector<std::string>, std::string>;
constexpr std::size_t kStateSize = std::tuple_size_v<TypeState>;

std::vector<std::uint32_t> CodebookBits(const Type& type) {
  if (type.codebook == nullptr) return {};
  return {type.codebook->values, type.codebook->values + type.codebook->size};
}

nb::object GetState(const Type& type) {
  const Format& f = type.layout.part;
  const FormatState format{static_cast<int>(f.encoding),
                           f.width_bits,
                           f.is_signed,
                           f.exponent_bits,
                           f.mantissa_bits,
                           f.bias,
                           static_cast<int>(f.nan),
                           f.has_infinity,
                           f.has_zero};
  nb::object state =
      nb::cast(TypeState{static_cast<int>(type.id), type.name, static_cast<int>(type.kind), format,
                         type.layout.num_parts, type.aliases, type.doc});
  if (!f.IsFixed() && !f.IsCodebook() && !type.has_own_id) return state;
  return state + nb::make_tuple(f.fraction_bits, CodebookBits(type), type.has_own_id);
}

void SetState(Type& type, const nb::sequence& state) {
  const auto& [id, name, kind, format, num_parts, aliases, doc] =
      nb::cast<TypeState>(state[nb::slice(kStateSize)]);
  const auto& [encoding, width, is_signed, exponent, mantissa, bias, nan, infinity, zero] = format;
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  Format part{static_cast<Encoding>(encoding),
              byte(width),
              is_signed,
              byte(exponent),
              byte(mantissa),
              static_cast<std::int16_t>(bias),
              static_cast<NanEncoding>(nan),
              infinity,
              zero};
  if (part.IsFixed()) part.fraction_bits = nb::cast<std::uint8_t>(state[kStateSize]);
  std::optional<Codebook> codebook;
  if (part.IsCodebook()) {
    const auto bits = nb::cast<std::vector<std::uint32_t>>(state[kStateSize + 1]);
    if (bits.empty() || bits.size() > Codebook::kMaxSize)
      throw nb::value_error("the state is not that of a codebook");
    part.codebook = &codebook.emplace(bits.data(), static_cast<int>(bits.size()));
  }
  new (&type)
      Type(static_cast<DType>(id), name, static_cast<Kind>(kind), {part, byte(num_parts)}, aliases,
           doc, nb::len(state) > kStateSize && nb::cast<bool>(state[kStateSize + 2]));
}

// Integer limits are Python ints, since a double cannot hold those of 64 bits.
nb::object Limit(const Type& type, double ValueLimits::* which) {
  const Format& format = type.layout.part;
  const double value = LimitsOf(format).*which;
  if (format.IsFloat() || format.IsFixed() || format.IsCodebook()) return nb::float_(value);
  if (format.IsInt() && which == &ValueLimits::max) return nb::int_(format.MaxInteger());
  return nb::steal(PyLong_FromDouble(value));
}

// torch.compile can read a C getter, and no property of nanobind's. So each of those becomes one.
void TurnPropertiesIntoGetters(nb::handle type) {
  const auto get = [](PyObject* self, void* function) {
    return PyObject_Vectorcall(static_cast<PyObject*>(function), &self, 1, nullptr);
  };
  for (auto [name, member] : nb::cast<nb::dict>(type.attr("__dict__").attr("copy")())) {
    if (!member.type().is(reinterpret_cast<PyObject*>(&PyProperty_Type))) continue;
    // The class keeps all three for good.
    auto* getter = new PyGetSetDef{nb::str(name.inc_ref()).c_str(), get, nullptr, nullptr,
                                   nb::getattr(member, "fget").release().ptr()};
    type.attr(name) =
        nb::steal(PyDescr_NewGetSet(reinterpret_cast<PyTypeObject*>(type.ptr()), getter));
  }
}

void BindType(nb::module_& module) {
  nb::class_<Type> type(module, "DTypeInfo",
                        "What is known about a dtype. Get one from info() or a Registry.");
  type.def_prop_ro("id", [](const Type& t) { return static_cast<int>(t.id); })
      .def_ro("name", &Type::name)
      .def_ro("doc", &Type::doc)
      .def_ro("is_builtin", &Type::is_builtin)
      .def_prop_ro("aliases", [](const Type& t) { return nb::tuple(nb::cast(t.aliases)); })
      .def_prop_ro(
          "kind",
          [](const Type& t) {
            return nb::module_::import_("dtypekit.enums").attr("Kind")(static_cast<int>(t.kind));
          })
      .def_prop_ro("width_bits", [](const Type& t) { return t.layout.WidthBits(); })
      .def_prop_ro("num_parts", [](const Type& t) { return t.layout.num_parts; })
      .def_prop_ro("has_nan", [](const Type& t) { return t.layout.part.HasNan(); })
      .def_prop_ro("values",
                   [](const Type& t) {
                     nb::list values;
                     for (const std::uint32_t bits : CodebookBits(t))
                       values.append(std::bit_cast<float>(bits));
                     return nb::tuple(values);
                   })
      .def_prop_ro("_text",
                   [](Type& t) {
                     if (!t.text.is_valid())
                       t.text =
                           nb::module_::import_("dtypekit._text").attr("of_dtype")(nb::find(t));
                     return t.text;
                   })
      .def("__eq__", &Type::operator==, nb::is_operator())
      .def("__hash__", [](const Type& t) { return std::hash<std::string>()(t.name) >> 1; })
      .def("_has_layout_of",
           [](const Type& t, const Type& other) {
             return t.kind == other.kind && t.layout == other.layout;
           })
      .def("__str__", [](const Type& t) { return t.name; })
      .def("__repr__", [](const Type& t) { return "<DTypeInfo " + t.name + ">"; })
      .def("__getstate__", &GetState)
      .def("__setstate__", &SetState);
  const auto field = [&](const char* name, auto member) {
    type.def_prop_ro(name, [member](const Type& t) { return t.layout.part.*member; });
  };
  field("is_signed", &Format::is_signed);
  field("exponent_bits", &Format::exponent_bits);
  field("mantissa_bits", &Format::mantissa_bits);
  field("fraction_bits", &Format::fraction_bits);
  field("bias", &Format::bias);
  field("has_infinity", &Format::has_infinity);
  field("has_zero", &Format::has_zero);
  const auto limit = [&](const char* name, double ValueLimits::* which) {
    type.def_prop_ro(name, [which](const Type& t) { return Limit(t, which); });
  };
  limit("lowest", &ValueLimits::lowest);
  limit("max", &ValueLimits::max);
  limit("min_normal", &ValueLimits::min_normal);
  limit("min_positive", &ValueLimits::min_positive);
  limit("epsilon", &ValueLimits::epsilon);
  TurnPropertiesIntoGetters(type);
}

const EcosystemInfo& Ecosystem(const Registry& registry, const std::string& name) {
  const EcosystemInfo* found = registry.FindEcosystem(name);
  if (found == nullptr) throw nb::value_error(("unknown ecosystem '" + name + "'").c_str());
  return *found;
}

// -1 for no dtype.
int IdOf(const ForeignEntry* entry) {
  return entry == nullptr || !entry->HasDType() ? -1 : static_cast<int>(entry->dtype);
}

void BindSchema(nb::module_& module) {
  nb::class_<Registry>(module, "Schema")
      .def(nb::init<>())
      .def("load", [](Registry& self,
                      const nb::bytes& path) { Check(Registry::Load(path.c_str(), &self)); })
      .def("parse",
           [](Registry& self, std::string_view text) { Check(Registry::Parse(text, &self)); })
      .def("dtypes",
           [](const Registry& self) {
             nb::list types;
             for (const DTypeInfo& info : self.dtypes()) {
               types.append(Type(info.dtype, info.name, info.kind, info.layout,
                                 {info.aliases.begin(), info.aliases.end()}, info.doc,
                                 info.has_own_id));
             }
             return types;
           })
      .def("lookup",
           [](const Registry& self, std::string_view name) {
             DType dtype{};
             Check(self.Lookup(name, &dtype));
             return static_cast<int>(dtype);
           })
      .def("to_foreign",
           [](const Registry& self, const std::string& ecosystem, int id) -> nb::object {
             const EcosystemInfo& to = Ecosystem(self, ecosystem);
             const ForeignEntry* entry = to.Find(static_cast<DType>(id));
             if (entry == nullptr) return nb::none();
             return nb::make_tuple(
                 entry->name, to.keyed_by == KeyedBy::kName ? nb::none() : nb::cast(entry->code));
           })
      .def("from_code",
           [](const Registry& self, const std::string& ecosystem, std::int64_t code, int bits) {
             return IdOf(Ecosystem(self, ecosystem).FindCode(code, bits));
           })
      .def("from_name",
           [](const Registry& self, const std::string& ecosystem, std::string_view name, int bits) {
             return IdOf(Ecosystem(self, ecosystem).FindName(name, bits));
           });
}

// The capsule is not consumed, so the memory lives as long as it does.
nb::tuple DescribeDLPack(nb::handle capsule) {
  // The first version cannot say whether its memory may be written.
  std::uint64_t flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const DLTensor* tensor = nullptr;
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    tensor =
        &static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"))->dl_tensor;
  } else {
    const auto* managed = static_cast<DLManagedTensorVersioned*>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    if (managed == nullptr) throw nb::python_error();
    if (managed->version.major != 1)
      throw nb::buffer_error("only version 1 of DLPack is supported");
    tensor = &managed->dl_tensor;
    flags = managed->flags;
  }
  const DLDeviceType device = tensor->device.device_type;
  const bool is_cuda = device == kDLCUDA || device == kDLCUDAManaged;
  TensorView view;
  Check(MakeTensorView(*tensor, &view));
  const auto tuple = [&](const std::int64_t* values) {
    return nb::tuple(nb::cast(std::vector(values, values + view.rank)));
  };
  return nb::make_tuple(
      reinterpret_cast<std::uintptr_t>(view.data), static_cast<int>(view.dtype), tuple(view.sizes),
      tuple(view.strides), (flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED) != 0,
      (flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) == 0,
      is_cuda ? nb::cast(tensor->device.device_id) : nb::none());
}

}  // namespace

void Raise(Status status) {
  // A message may quote a path or a schema that is not UTF-8.
  const std::string_view text = LastError();
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
  if (message.is_valid()) PyErr_SetObject(ExceptionFor(status), message.ptr());
  throw nb::python_error();
}

}  // namespace dtypekit::python

NB_MODULE(_native, module) {
  using namespace dtypekit::python;
  // The caches of `cast` last as long as the process.
  nb::set_leak_warnings(false);
  module.attr("version") = DTYPEKIT_VERSION;
  module.attr("FRESH_SEED") = dtypekit::kFreshSeed;
  BindType(module);
  BindSchema(module);
  BindArrays(module);
  BindCast(module);
  BindCheckpoints(module);
  BindQuantize(module);
  BindPlans(module);
  BindOperations(module);
#ifdef DTYPEKIT_HAS_XLA
  BindXla(module);
#endif
  module.def("describe_dlpack", &DescribeDLPack);
  module.def(
      "gpu_count", [] { return dtypekit::Engine::Count(dtypekit::EngineKind::kGpu); },
      "The GPUs that dtypekit can use: 0 without its CUDA component, a driver or a device.");
  module.def(
      "available_targets",
      [] {
        nb::list names;
        for (const char* name : dtypekit::AvailableTargets()) names.append(name);
        return names;
      },
      "The SIMD targets that this build, this CPU and DTYPEKIT_TARGET allow, best first.");
}
