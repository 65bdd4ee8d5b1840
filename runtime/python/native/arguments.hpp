// Reads the arguments of dtypekit's built-in functions: cast, quantize and dequantize.
#ifndef DTYPEKIT_PYTHON_NATIVE_ARGUMENTS_HPP_
#define DTYPEKIT_PYTHON_NATIVE_ARGUMENTS_HPP_

#include <algorithm>
#include <array>
#include <span>

#include "python/native/native.hpp"

namespace dtypekit::python {

enum Parameter : std::uint8_t {
  kX,
  kDtype,
  kOut,
  kRounding,
  kOverflow,
  kNumThreads,
  kSeed,
  kFirstIndex,
  kDiscardImaginary,
  kPacked,
  kRegistry,
  kReport,
  kQ,
  kFormat,
  kScaleRule,
  kTensorScale,
  kMultiplyByReciprocal,
  kPrecision,
  kBlock,
  kAxis,
  kScaleDtype,
  kRecipe,
  kScales,
  kZeroPoints,
  kImportance
};
inline constexpr std::array kParameters = {"x",
                                           "dtype",
                                           "out",
                                           "rounding",
                                           "overflow",
                                           "num_threads",
                                           "seed",
                                           "first_index",
                                           "discard_imaginary",
                                           "packed",
                                           "registry",
                                           "report",
                                           "q",
                                           "format",
                                           "scale_rule",
                                           "tensor_scale",
                                           "multiply_by_reciprocal",
                                           "precision",
                                           "block",
                                           "axis",
                                           "scale_dtype",
                                           "recipe",
                                           "scales",
                                           "zero_points",
                                           "importance"};
// Null where an argument is absent or None.
using Arguments = std::array<PyObject*, kParameters.size()>;

// Interned when the module is imported.
inline std::array<PyObject*, kParameters.size()> parameter_names;

// `parameters` are a function's own, of which the first `num_positional` have values by position.
// Returns a keyword that is unexpected or repeated, if any. By hand, because that makes a built-in
// function, which pickles and has a signature.
inline PyObject* Parse(std::span<const Parameter> parameters, PyObject* const* values,
                       Py_ssize_t num_positional, PyObject* keywords, Arguments& arguments) {
  for (Py_ssize_t i = 0; i < num_positional; ++i) arguments[parameters[i]] = values[i];
  const std::span rest = parameters.subspan(num_positional);
  const auto name_of = [](Parameter parameter) { return parameter_names[parameter]; };
  const Py_ssize_t num_keywords = keywords == nullptr ? 0 : PyTuple_Size(keywords);
  for (Py_ssize_t i = 0; i < num_keywords; ++i) {
    PyObject* keyword = PyTuple_GetItem(keywords, i);
    auto found = std::ranges::find(rest, keyword, name_of);
    if (found == rest.end()) {
      found = std::ranges::find_if(
          rest, [&](PyObject* name) { return PyUnicode_Compare(name, keyword) == 0; }, name_of);
    }
    if (found == rest.end()) return keyword;
    // None must not pass for dequantize's default dtype.
    PyObject* const value = values[num_positional + i];
    if (value != Py_None || *found == kDtype) arguments[*found] = value;
  }
  return nullptr;
}

inline std::uint64_t Unsigned(const Arguments& arguments, Parameter which, unsigned long long max) {
  if (arguments[which] == nullptr) return 0;
  const nb::object integer = nb::steal(PyNumber_Index(arguments[which]));
  const std::uint64_t value = integer.is_valid() ? PyLong_AsUnsignedLongLong(integer.ptr()) : 0;
  if (PyErr_Occurred() == nullptr && value <= max) return value;
  PyErr_Clear();
  Refuse(integer.is_valid() ? PyExc_ValueError : PyExc_TypeError,
         "%s must be an integer from 0 to %llu, not %R", kParameters[which], max, arguments[which]);
}

inline bool Flag(PyObject* value) {
  return value != nullptr && static_cast<bool>(nb::bool_(nb::handle(value)));
}

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_ARGUMENTS_HPP_
