// What the parts of dtypekit._native share.
#ifndef DTYPEKIT_PYTHON_NATIVE_NATIVE_HPP_
#define DTYPEKIT_PYTHON_NATIVE_NATIVE_HPP_

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <vector>

#include "dtypekit/dtype.hpp"
#include "dtypekit/engine.hpp"
#include "dtypekit/enums.hpp"

namespace dtypekit::python {

namespace nb = nanobind;

// Python's DTypeInfo. It owns all that a cast needs, so it outlives its registry and pickles.
struct Type {
  Type(DType type_id, std::string type_name, Kind type_kind, Layout type_layout,
       std::vector<std::string> type_aliases, std::string type_doc, bool own_id)
      : id(type_id),
        kind(type_kind),
        layout(type_layout),
        has_own_id(own_id),
        is_builtin(!own_id && InfoOf(id) != nullptr && InfoOf(id)->layout == layout),
        name(std::move(type_name)),
        aliases(std::move(type_aliases)),
        doc(std::move(type_doc)) {
    if (!layout.part.IsCodebook()) return;
    codebook = std::make_shared<const Codebook>(*layout.part.codebook);
    layout.part.codebook = codebook.get();
  }

  bool operator==(const Type& other) const {
    return this == &other || (id == other.id && has_own_id == other.has_own_id &&
                              layout == other.layout && name == other.name);
  }

  DType id;
  Kind kind;
  Layout layout;
  bool has_own_id;
  bool is_builtin;
  std::string name;
  std::vector<std::string> aliases;
  std::string doc;
  std::shared_ptr<const Codebook> codebook;  // which `layout` points to, if any
  // Each library's own dtype, or None. Null until a cast first needs it.
  nb::object in_numpy;
  nb::object in_torch;
  nb::object text;  // as _text.py writes it, likewise
};

// Raises LastError() as the exception that fits `status`.
[[noreturn]] void Raise(Status status);

inline void Check(Status status) {
  if (status != Status::kSuccess) Raise(status);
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

template <class... Values>
[[noreturn]] void Refuse(PyObject* exception, const char* format, Values... values) {
  PyErr_Format(exception, format, values...);
  throw nb::python_error();
}

inline Stream GpuStream(std::size_t gpu, void* cuda_stream) {
  Engine engine;
  Check(Engine::Create(EngineKind::kGpu, gpu, &engine));
  return Stream(engine, static_cast<CUstream_st*>(cuda_stream));
}

// Reads a dtypekit._view.Gpu.
inline Stream StreamOf(nb::handle gpu) {
  if (gpu.is_none()) return {};
  return GpuStream(nb::cast<std::size_t>(gpu[0]), PyLong_AsVoidPtr(gpu[1].ptr()));
}

void BindArrays(nb::module_& module);
void BindCast(nb::module_& module);
void BindCheckpoints(nb::module_& module);
void BindPlans(nb::module_& module);
void BindQuantize(nb::module_& module);

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_NATIVE_HPP_
