// Binds quantizing. dtypekit/_quantized.py has checked every buffer against its layout.
#include "dtypekit/quantize.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>

#include "common/guarded.hpp"
#include "dtypekit/registry.hpp"
#include "engine/gpu.hpp"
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
               int fraction_bits, bool has_tensor_scale, int recipe, const Registry* schema,
               const std::string& format)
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
    if (schema != nullptr) {
      registry = *schema;
      Check(LookUpBlockFormat(registry, format.c_str(), &tensor.format));
    }
    Dtypes dtypes;
    const QuantizedTensor described = Describe(dtypes);
    Check(SizesOf(described, &sizes, dtypes.Finish()));
    Check(PartsOf(described, &parts));
    std::sort(parts.parts, parts.parts + parts.count,
              [](const QuantizedPart& a, const QuantizedPart& b) { return a.slot < b.slot; });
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
  QuantizedParts parts;  // by slot
  Registry registry;     // keeps tensor.format alive
};

void* Address(nb::handle number) { return PyLong_AsVoidPtr(number.ptr()); }

nb::tuple ShapeOf(const std::int64_t* sizes, int rank) {
  return nb::tuple(nb::cast(std::vector(sizes, sizes + rank)));
}

// _native.pyi describes these tuples.
QuantizedTensor TensorOf(const nb::tuple& fields, Dtypes& dtypes) {
  QuantizedTensor tensor = nb::cast<const TensorLayout&>(fields[0]).Describe(dtypes);
  int slot = 0;
  for (const nb::handle address : fields[1]) tensor.Buffer(slot++) = Address(address);
  tensor.tensor_scale = nb::cast<float>(fields[2]);
  tensor.gpu_tensor_scale = static_cast<float*>(Address(fields[3]));
  tensor.gpu_tensor_scale_is_set = nb::cast<bool>(fields[4]);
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

nb::tuple QuantizeInto(const nb::tuple& src, const nb::tuple& dst, const nb::tuple& fields,
                       nb::handle importance, std::uint64_t num_importances, bool reports) {
  Dtypes dtypes;
  const auto finish_options = [&] {
    QuantizeOptions options = OptionsOf(fields, dtypes);
    options.importance = static_cast<const float*>(Address(importance));
    options.num_importances = num_importances;
    return options;
  };
  QuantizedTensor tensor = TensorOf(dst, dtypes);
  QuantizeReport report;
  QuantizeReport* const wanted = reports ? &report : nullptr;
  if (src.size() == 2) {
    const DType from = dtypes.Add(src[0]);
    const void* values = Address(src[1]);
    const QuantizeOptions options = finish_options();
    RunUnlocked([&] { return Quantize(values, from, &tensor, options, wanted); });
  } else {
    const QuantizedTensor from = TensorOf(src, dtypes);
    const QuantizeOptions options = finish_options();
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

QuantizeOptions BuiltinOptionsOf(const nb::tuple& fields) {
  Dtypes none;
  return OptionsOf(fields, none);
}

void BindQuantize(nb::module_& module) {
  using Numbers = const std::vector<std::int64_t>&;
  nb::class_<TensorLayout>(module, "Layout")
      .def(nb::init<nb::object, nb::object, nb::object, Numbers, Numbers, int, bool, int,
                    const Registry*, const std::string&>(),
           nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("scale_shape",
                   [](const TensorLayout& layout) {
                     // Scales in tiles are a matrix.
                     const int rank = layout.tensor.format != nullptr ? 2 : layout.tensor.rank;
                     return ShapeOf(layout.sizes.scale_sizes, rank);
                   })
      .def_prop_ro("parts", [](const TensorLayout& layout) {
        nb::list parts;
        for (const QuantizedPart& part : layout.parts) {
          parts.append(nb::make_tuple(part.name, part.slot, static_cast<int>(part.dtype),
                                      ShapeOf(part.sizes, part.rank), part.is_optional));
        }
        return parts;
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
  module.def("block_formats", [](const Registry& registry) {
    nb::dict formats;
    for (const BlockFormatInfo& format : registry.block_formats()) {
      const std::int64_t no_values = 0;
      QuantizedTensor tensor;
      Check(MakeQuantizedTensor(format, 1, &no_values, &tensor));
      formats[format.name] =
          nb::make_tuple(static_cast<int>(tensor.dtype), static_cast<int>(tensor.scale_dtype),
                         format.block_size, format.fraction_bits, format.has_tensor_scale,
                         tensor.format != nullptr, format.layout != nullptr);
    }
    return formats;
  });
  module.def("refuse_if_unsupported", [](const Registry& registry, const std::string& name) {
    const BlockFormatInfo* format = nullptr;
    if (LookUpBlockFormat(registry, name.c_str(), &format) == Status::kUnimplemented)
      Raise(Status::kInvalidArgument);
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
  module.def("quantize_into", &QuantizeInto);
  module.def("dequantize_into", &DequantizeInto);
}

}  // namespace dtypekit::python
