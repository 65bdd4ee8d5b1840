// Reads the arguments of dtypekit.cast.
#ifndef DTYPEKIT_PYTHON_NATIVE_ARGUMENTS_HPP_
#define DTYPEKIT_PYTHON_NATIVE_ARGUMENTS_HPP_

#include <algorithm>
#include <array>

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
  kReport
};
inline constexpr std::array kParameters = {"x",        "dtype",       "out",
                                           "rounding", "overflow",    "num_threads",
                                           "seed",     "first_index", "discard_imaginary",
                                           "packed",   "registry",    "report"};
// Null where an argument is absent or None.
using Arguments = std::array<PyObject*, kParameters.size()>;

// Interned when the module is imported.
inline std::array<PyObject*, kParameters.size()> parameter_names;

// By hand, because that makes `cast` a built-in function, which pickles and has a signature.
inline Arguments Parse(PyObject* const* values, Py_ssize_t num_positional, PyObject* keywords) {
  if (num_positional > 2)
    Refuse(PyExc_TypeError, "cast() takes x and dtype; the rest must be keywords");
  Arguments arguments{};
  std::copy_n(values, num_positional, arguments.begin());
  const Py_ssize_t num_keywords = keywords == nullptr ? 0 : PyTuple_Size(keywords);
  for (Py_ssize_t i = 0; i < num_keywords; ++i) {
    PyObject* keyword = PyTuple_GetItem(keywords, i);
    auto* found = std::ranges::find(parameter_names, keyword);
    if (found == parameter_names.end()) {
      found = std::ranges::find_if(
          parameter_names, [&](PyObject* name) { return PyUnicode_Compare(name, keyword) == 0; });
    }
    const Py_ssize_t index = found - parameter_names.begin();
    if (found == parameter_names.end() || index < num_positional) {
      Refuse(PyExc_TypeError, "cast() got an unexpected or repeated argument %R", keyword);
    }
    if (values[num_positional + i] != Py_None) arguments[index] = values[num_positional + i];
  }
  if (arguments[kX] == nullptr || arguments[kDtype] == nullptr) {
    Refuse(PyExc_TypeError, "cast() needs an array x and a dtype");
  }
  return arguments;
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
