// Binds quantizing. dtypekit/_quantized.py has checked every buffer against its layout.
#include "dtypekit/quantize.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>

#include "common/guarded.hpp"
#include "dtypekit/registry.hpp"
#include "engine/gpu.hpp"
#include "python/native/arrays.hpp"
#include "python/native/operation.hpp"

namespace dtypekit::python {
namespace {

// The dtypes of one call may come from several schemas, whose ids clash, so they get new ids.
class Dtypes {
 public:
  DType Add(nb::handle object) {
    if (object.is_none()) return DType::kUndefined;
    const Type& type = nb::cast<const Type&>(object);
    if (type.is_builtin) return type.id;
    const auto id = static_cast<DType>(kFirstId + infos_.size());
    infos_.push_back({id, type.name.c_str(), type.kind, type.layout, "", {}, ""});
    return id;
  }

  // After the last Add.
  const Registry* Finish() {
    if (infos_.empty()) return nullptr;
    return &registry_.emplace(List<DTypeInfo>(infos_.data(), infos_.size()), List<EcosystemInfo>());
  }

 private:
  static constexpr std::size_t kFirstId = 1000;

  std::vector<DTypeInfo> infos_;
  std::optional<Registry> registry_;
};

// A quantized tensor without its buffers.
struct TensorLayout {
  TensorLayout(nb::object element_type, nb::object scale_type, nb::object zero_point_type,
               const std::vector<std::int64_t>& shape, const std::vector<std::int64_t>& block,
               int fraction_bits, bool has_tensor_scale, int recipe)
      : element(std::move(element_type)),
        scale(std::move(scale_type)),
        zero_point(std::move(zero_point_type)),
        tensor{.rank = static_cast<int>(shape.size()),
               .fraction_bits = fraction_bits,
               .has_tensor_scale = has_tensor_scale,
               .recipe = static_cast<Recipe>(recipe)} {
    if (shape.size() > kMaxRank)
      Refuse(PyExc_ValueError, "a quantized array has at most %d dimensions", kMaxRank);
    if (block.size() != shape.size()) {
      Refuse(PyExc_ValueError, "block has %zu entries, but the array has %zu dimensions",
             block.size(), shape.size());
    }
    std::ranges::copy(shape, tensor.sizes);
    std::ranges::copy(block, tensor.block);
    Dtypes dtypes;
    const QuantizedTensor described = Describe(dtypes);
    Check(SizesOf(described, &sizes, dtypes.Finish()));
  }

  QuantizedTensor Describe(Dtypes& dtypes) const {
    QuantizedTensor described = tensor;
    described.dtype = dtypes.Add(element);
    described.scale_dtype = dtypes.Add(scale);
    described.zero_point_dtype = dtypes.Add(zero_point);
    return described;
  }

  nb::object element;
  nb::object scale;
  nb::object zero_point;
  QuantizedTensor tensor;
  QuantizedSizes sizes;
};

void* Address(nb::handle number) { return PyLong_AsVoidPtr(number.ptr()); }

// _native.pyi describes these tuples.
QuantizedTensor TensorOf(const nb::tuple& fields, Dtypes& dtypes) {
  QuantizedTensor tensor = nb::cast<const TensorLayout&>(fields[0]).Describe(dtypes);
  tensor.data = Address(fields[1]);
  tensor.scales = Address(fields[2]);
  tensor.zero_points = Address(fields[3]);
  tensor.tensor_scale = nb::cast<float>(fields[4]);
  tensor.gpu_tensor_scale = static_cast<float*>(Address(fields[5]));
  tensor.gpu_tensor_scale_is_set = nb::cast<bool>(fields[6]);
  return tensor;
}

QuantizeOptions OptionsOf(const nb::tuple& fields, Dtypes& dtypes) {
  return {.scale_rule = static_cast<ScaleRule>(nb::cast<int>(fields[0])),
          .tensor_scale = nb::cast<float>(fields[1]),
          .multiply_by_reciprocal = nb::cast<bool>(fields[2]),
          .precision = static_cast<DType>(nb::cast<int>(fields[3])),
          .rounding = static_cast<Rounding>(nb::cast<int>(fields[4])),
          .overflow = static_cast<Overflow>(nb::cast<int>(fields[5])),
          .seed = nb::cast<std::uint64_t>(fields[6]),
          .first_index = nb::cast<std::uint64_t>(fields[7]),
          .num_threads = nb::cast<int>(fields[8]),
          .registry = dtypes.Finish(),
          .stream = StreamOf(fields[9])};
}

template <class Work>
void RunUnlocked(const Work& work) {
  Status status = Status::kSuccess;
  {
    const nb::gil_scoped_release unlocked;
    status = work();
  }
  Check(status);
}

// What the indirect way found out about one call on the CPU, so that the next call with the same
// arguments and other arrays of the same kind can skip all of that.
class Plan {
 public:
  // `inputs` are plain values, or a tensor's data, scales and perhaps zero points; `outputs` are
  // the others. Each is a dtype and a shape. All dtypes are built in.
  Plan(const TensorLayout& layout, const nb::tuple& options, const nb::list& inputs,
       const nb::list& outputs)
      : inputs_(ArraysOf(inputs)), outputs_(ArraysOf(outputs)) {
    Dtypes none;
    tensor_ = layout.Describe(none);
    options_ = OptionsOf(options, none);
  }

  // These two give None if an array is not as before.
  nb::object Quantize(nb::handle x, float tensor_scale, std::uint64_t seed,
                      std::uint64_t first_index, bool reports) const {
    void* values = AddressOf(x, inputs_.front(), Access::kRead);
    if (values == nullptr) return nb::none();
    std::array<nb::object, 3> arrays = {nb::none(), nb::none(), nb::none()};
    QuantizedTensor tensor = tensor_;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      arrays[i] = Empty(x, false, outputs_[i].sizes, *outputs_[i].type);
      tensor.*kBuffers[i] = AddressOf(arrays[i], outputs_[i], Access::kFresh);
    }
    QuantizeOptions options = OptionsWith(seed, first_index);
    options.tensor_scale = tensor_scale;
    QuantizeReport report;
    RunUnlocked([&] {
      return dtypekit::Quantize(values, inputs_.front().type->id, &tensor, options,
                                reports ? &report : nullptr);
    });
    return nb::make_tuple(arrays[0], arrays[1], arrays[2],
                          tensor.has_tensor_scale ? nb::cast(tensor.tensor_scale) : nb::none(),
                          reports ? nb::cast(report) : nb::none());
  }

  nb::object Dequantize(const nb::tuple& arrays, float tensor_scale, nb::handle out,
                        std::uint64_t seed, std::uint64_t first_index) const {
    QuantizedTensor tensor = tensor_;
    tensor.tensor_scale = tensor_scale;
    if (arrays[2].is_none() != (inputs_.size() == 2)) return nb::none();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      tensor.*kBuffers[i] = AddressOf(arrays[i], inputs_[i], Access::kRead);
      if (tensor.*kBuffers[i] == nullptr) return nb::none();
    }
    const Array& wanted = outputs_.front();
    nb::object result =
        out.is_none() ? Empty(arrays[0], false, wanted.sizes, *wanted.type) : nb::borrow(out);
    void* values = AddressOf(result, wanted, out.is_none() ? Access::kFresh : Access::kWrite);
    if (values == nullptr) return nb::none();
    RunUnlocked([&] {
      return dtypekit::Dequantize(tensor, values, wanted.type->id, OptionsWith(seed, first_index));
    });
    return result;
  }

 private:
  struct Array {
    nb::object owner;  // of `type`
    Type* type;
    std::vector<std::int64_t> sizes;
  };
  static constexpr void* QuantizedTensor::* kBuffers[] = {
      &QuantizedTensor::data, &QuantizedTensor::scales, &QuantizedTensor::zero_points};

  static std::vector<Array> ArraysOf(const nb::list& described) {
    std::vector<Array> arrays;
    for (const nb::handle each : described)
      arrays.push_back(
          {each[0], nb::cast<Type*>(each[0]), nb::cast<std::vector<std::int64_t>>(each[1])});
    return arrays;
  }

  static void* AddressOf(nb::handle object, const Array& expected, Access access) {
    Shape room;
    const std::optional<Operand> found =
        AsPacked(object) == nullptr ? Read(object, access, room) : std::nullopt;
    const bool matches = found && found->gpu < 0 && *found->type == *expected.type &&
                         std::ranges::equal(found->sizes, expected.sizes) && found->IsRowMajor();
    return matches ? found->data : nullptr;
  }

  QuantizeOptions OptionsWith(std::uint64_t seed, std::uint64_t first_index) const {
    QuantizeOptions options = options_;
    options.seed = seed;
    options.first_index = first_index;
    return options;
  }

  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  QuantizedTensor tensor_;
  QuantizeOptions options_;
};

nb::tuple QuantizeInto(const nb::tuple& src, const nb::tuple& dst, const nb::tuple& fields,
                       bool reports) {
  Dtypes dtypes;
  QuantizedTensor tensor = TensorOf(dst, dtypes);
  QuantizeReport report;
  QuantizeReport* const wanted = reports ? &report : nullptr;
  if (src.size() == 2) {
    const DType from = dtypes.Add(src[0]);
    const void* values = Address(src[1]);
    const QuantizeOptions options = OptionsOf(fields, dtypes);
    RunUnlocked([&] { return Quantize(values, from, &tensor, options, wanted); });
  } else {
    const QuantizedTensor from = TensorOf(src, dtypes);
    const QuantizeOptions options = OptionsOf(fields, dtypes);
    RunUnlocked([&] { return Requantize(from, &tensor, options, wanted); });
  }
  return nb::make_tuple(tensor.tensor_scale, reports ? nb::cast(report) : nb::none());
}

void DequantizeInto(const nb::tuple& src, const nb::tuple& dst, const nb::tuple& fields) {
  Dtypes dtypes;
  const QuantizedTensor tensor = TensorOf(src, dtypes);
  const DType to = dtypes.Add(dst[0]);
  void* values = Address(dst[1]);
  const QuantizeOptions options = OptionsOf(fields, dtypes);
  RunUnlocked([&] { return Dequantize(tensor, values, to, options); });
}

}  // namespace

QuantizedSides SidesOf(nb::handle layout, nb::handle values) {
  const auto dtypes = std::make_shared<Dtypes>();
  return {nb::cast<const TensorLayout&>(layout).Describe(*dtypes), dtypes->Add(values),
          dtypes->Finish(), dtypes};
}

void BindQuantize(nb::module_& module) {
  using Numbers = const std::vector<std::int64_t>&;
  nb::class_<TensorLayout>(module, "Layout")
      .def(nb::init<nb::object, nb::object, nb::object, Numbers, Numbers, int, bool, int>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg())
      .def_prop_ro("scale_shape", [](const TensorLayout& layout) {
        const std::int64_t* sizes = layout.sizes.scale_sizes;
        return nb::tuple(nb::cast(std::vector(sizes, sizes + layout.tensor.rank)));
      });
  nb::class_<QuantizeReport>(module, "QuantizeReport",
                             "How far the dequantized values lie from the source.")
      .def_ro("num_values", &QuantizeReport::num_values)
      .def_ro("num_clipped", &QuantizeReport::num_clipped)
      .def_ro("num_zeroed", &QuantizeReport::num_zeroed)
      .def_ro("num_nonfinite", &QuantizeReport::num_nonfinite)
      .def_ro("max_error", &QuantizeReport::max_error)
      .def_prop_ro("rms_error", &QuantizeReport::RmsError)
      .def_prop_ro("snr_db", &QuantizeReport::SnrDb)
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "QuantizeReport(rms_error={0.rms_error:.4g}, snr_db={0.snr_db:.2f}, "
                   "max_error={0.max_error:.4g}, num_clipped={0.num_clipped}, "
                   "num_zeroed={0.num_zeroed}, num_nonfinite={0.num_nonfinite})")
            .format(self);
      });
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const TensorLayout&, const nb::tuple&, const nb::list&, const nb::list&>())
      .def("quantize", &Plan::Quantize)
      .def("dequantize", &Plan::Dequantize, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg());
  module.def("block_formats", [](const Registry& registry) {
    nb::dict formats;
    for (const BlockFormatInfo& format : registry.block_formats()) {
      formats[format.name] =
          nb::make_tuple(static_cast<int>(format.element), static_cast<int>(format.scale),
                         format.block_size, format.fraction_bits, format.has_tensor_scale);
    }
    return formats;
  });
  module.def("upload", [](nb::handle src, nb::handle dst, std::size_t size_bytes, nb::handle gpu) {
    const Stream stream = StreamOf(gpu);
    const void* from = Address(src);
    void* to = Address(dst);
    RunUnlocked([&] {
      return internal::Guarded([&] {
        internal::Gpu().CopyToGpu(stream, from, to, size_bytes);
        return Status::kSuccess;
      });
    });
  });
  module.def("quantize", &QuantizeInto);
  module.def("dequantize", &DequantizeInto);
}

}  // namespace dtypekit::python
