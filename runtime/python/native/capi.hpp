// Direct uses of Python's C API, for the calls that nanobind's conveniences would slow down.
#ifndef DTYPEKIT_PYTHON_NATIVE_CAPI_HPP_
#define DTYPEKIT_PYTHON_NATIVE_CAPI_HPP_

#include <exception>

#include "python/native/native.hpp"

namespace dtypekit::python {

inline nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// An instance whose slots are still unset.
inline nb::object NewInstance(nb::handle type) {
  return Checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
}

// A slot or property of a class, looked up once. A subclass's own would go unseen.
class Attribute {
 public:
  Attribute(nb::handle type, const char* name)
      : descriptor_(type.attr(name)),
        get_(reinterpret_cast<descrgetfunc>(Function(Py_tp_descr_get))),
        set_(reinterpret_cast<descrsetfunc>(Function(Py_tp_descr_set))) {}

  nb::object operator()(nb::handle self) const {
    return Checked(get_(descriptor_.ptr(), self.ptr(), self.type().ptr()));
  }

  void Set(nb::handle self, nb::handle value) const {
    if (set_(descriptor_.ptr(), self.ptr(), value.ptr()) != 0) throw nb::python_error();
  }

 private:
  void* Function(int slot) const { return PyType_GetSlot(Py_TYPE(descriptor_.ptr()), slot); }

  nb::object descriptor_;
  descrgetfunc get_;
  descrsetfunc set_;
};

// Runs the body of a built-in function, out of which no exception may unwind.
template <class Body>
PyObject* ResultOf(const Body& body) {
  try {
    return body().release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// PyMethodDef has one type for functions of every calling convention.
template <class Function>
PyCFunction AsMethod(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_CAPI_HPP_
