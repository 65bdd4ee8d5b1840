#include "python/native/operation.hpp"

#include <cstring>

#include "dtypekit/round_through.hpp"
#include "python/native/arrays.hpp"

namespace dtypekit::python {
namespace {

template <class Options>
Options With(Options options, Noise noise, const Stream& stream) {
  options.seed = noise.seed;
  options.first_index = noise.first_index;
  options.stream = stream;
  return options;
}

// Both sides are packed.
Operation MakeCast(const Type& from, const Type& to, std::uint64_t count, CastOptions options) {
  const auto pair = std::make_shared<const Pair>(from, to);
  options.registry = pair->registry();
  const auto run = [=](const Buffers& buffers, Noise noise, const Stream& stream) {
    return Cast(buffers.src, pair->from(), buffers.dst, pair->to(), count,
                With(options, noise, stream));
  };
  return {run, nb::make_tuple(nb::find(from), nb::find(to))};
}

Operation MakeRounding(const Type& dtype, const Type& grid, std::uint64_t count,
                       CastOptions options) {
  const auto pair = std::make_shared<const Pair>(dtype, grid);
  options.registry = pair->registry();
  const auto run = [=](const Buffers& buffers, Noise noise, const Stream& stream) {
    const CastOptions modes = With(options, noise, stream);
    if (buffers.clipped == nullptr)
      return RoundThrough(buffers.src, buffers.dst, pair->from(), pair->to(), count, modes);
    return RoundThrough(buffers.src, buffers.dst, static_cast<bool*>(buffers.clipped), pair->from(),
                        pair->to(), count, modes);
  };
  // Noise and errors go by the row-major index.
  return {run, nb::make_tuple(nb::find(dtype), nb::find(grid)),
          options.rounding != Rounding::kStochastic && options.overflow != Overflow::kError};
}

// `call` gets the buffers, the tensor that holds them, the dtype of the values and the options.
template <class Call>
auto QuantizedFactory(Call call) {
  return [call](nb::handle layout, nb::handle values, const CastOptions& modes, int scale_rule,
                bool multiply_by_reciprocal, int precision) {
    const QuantizedSides sides = SidesOf(layout, values);
    const QuantizeOptions options{.scale_rule = static_cast<ScaleRule>(scale_rule),
                                  .multiply_by_reciprocal = multiply_by_reciprocal,
                                  .precision = static_cast<DType>(precision),
                                  .rounding = modes.rounding,
                                  .overflow = modes.overflow,
                                  .num_threads = modes.num_threads,
                                  .registry = sides.registry};
    const auto run = [=](const Buffers& buffers, Noise noise, const Stream& stream) {
      QuantizedTensor tensor = sides.tensor;
      for (int slot = 0; slot < kMaxStoredTensors; ++slot)
        tensor.Buffer(slot) = buffers.slots[slot];
      return call(buffers, tensor, sides.values, With(options, noise, stream));
    };
    return Operation{run, nb::make_tuple(values, layout)};
  };
}

Status RoundBlocks(const Buffers& buffers, const QuantizedTensor& tensor, DType values,
                   const QuantizeOptions& options) {
  return RoundThrough(buffers.src, buffers.dst, static_cast<bool*>(buffers.clipped), values, tensor,
                      options);
}

Status QuantizeBuffers(const Buffers& buffers, QuantizedTensor tensor, DType values,
                       QuantizeOptions options) {
  const bool is_given = options.scale_rule == ScaleRule::kGiven;
  if (buffers.given_tensor_scale != nullptr) {
    std::memcpy(is_given ? &tensor.tensor_scale : &options.tensor_scale, buffers.given_tensor_scale,
                sizeof(float));
  }
  const Status status = Quantize(buffers.src, values, &tensor, options);
  if (buffers.tensor_scale != nullptr)
    std::memcpy(buffers.tensor_scale, &tensor.tensor_scale, sizeof(float));
  return status;
}

Status DequantizeBuffers(const Buffers& buffers, QuantizedTensor tensor, DType values,
                         const QuantizeOptions& options) {
  if (buffers.tensor_scale != nullptr)
    std::memcpy(&tensor.tensor_scale, buffers.tensor_scale, sizeof(float));
  return Dequantize(tensor, buffers.dst, values, options);
}

bool HaveOneOrder(const Operand& a, const Operand& b) {
  for (std::size_t i = 0; i < a.sizes.size(); ++i) {
    if (a.sizes[i] != 1 && a.strides[i] != b.strides[i]) return false;
  }
  return true;
}

// For a rounding of a NumPy array or a tensor with the dtype and shape that it was made for. None
// if `x` needs the indirect way.
nb::object RoundDirectly(const Operation& operation, nb::handle x, std::uint64_t seed,
                         std::uint64_t first_index) {
  Shape unused;
  Reader read;
  const std::optional<Operand> src = read(x, Access::kRead, unused);
  if (!src || src->gpu >= 0 || src->strides == nullptr) return nb::none();
  const bool is_row_major = src->IsRowMajor();
  if (!is_row_major && !operation.is_elementwise) return nb::none();
  nb::object result = Empty(x, true, src->sizes, *DirectType(operation.owner[0]));
  const std::optional<Operand> dst = read(result, Access::kFresh, unused);
  // A new array has no gaps, so neither has a source with its strides.
  if (!dst || !(is_row_major || HaveOneOrder(*src, *dst))) return nb::none();
  RunUnlocked(
      [&] { return operation.run({.src = src->data, .dst = dst->data}, {seed, first_index}, {}); });
  return result;
}

}  // namespace

void BindOperations(nb::module_& module) {
  module.attr("MAX_EXTRAS") = kMaxExtras;
  nb::class_<Operation>(module, "Operation")
      .def_static("cast", &MakeCast)
      .def_static("round", &MakeRounding)
      .def_static("round_blocks", QuantizedFactory(&RoundBlocks))
      .def_static("quantize", QuantizedFactory(&QuantizeBuffers))
      .def_static("dequantize", QuantizedFactory(&DequantizeBuffers))
      .def_ro("is_elementwise", &Operation::is_elementwise)
      .def("round_directly", &RoundDirectly)
      .def(
          "round_at",
          [](const Operation& self, nb::handle src, nb::handle dst, nb::handle clipped,
             std::uint64_t seed, std::uint64_t first_index, nb::handle gpu) {
            const Buffers buffers{.src = PyLong_AsVoidPtr(src.ptr()),
                                  .dst = PyLong_AsVoidPtr(dst.ptr()),
                                  .clipped = PyLong_AsVoidPtr(clipped.ptr())};
            const Stream stream = StreamOf(gpu);
            RunUnlocked([&] { return self.run(buffers, {seed, first_index}, stream); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace dtypekit::python
