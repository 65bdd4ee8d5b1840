// Binds the work on whole checkpoints. Paths come as bytes, and reports go as JSON.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>

#include "dtypekit/checkpoint.hpp"
#include "dtypekit/compare.hpp"
#include "dtypekit/convert.hpp"
#include "dtypekit/survey.hpp"
#include "python/native/native.hpp"

namespace dtypekit::python {
namespace {

// Taking the interpreter's lock may mean a wait, so progress is not told more often.
constexpr std::chrono::milliseconds kProgressInterval{50};

std::string TextOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Runs `work` without the lock. A signal, or an exception from `progress`, cancels it.
template <typename Options, typename Work>
void RunJob(const nb::dict& given, Options& options, const Work& work) {
  options.include = nb::cast<std::vector<std::string>>(given["include"]);
  options.exclude = nb::cast<std::vector<std::string>>(given["exclude"]);
  options.num_threads = nb::cast<int>(given["num_threads"]);
  options.registry = nb::cast<const Registry*>(given["registry"]);
  const nb::object progress = given["progress"];
  std::exception_ptr raised;
  std::chrono::steady_clock::time_point next;
  options.progress = [&](std::uint64_t done_bytes, std::uint64_t total_bytes) {
    const auto now = std::chrono::steady_clock::now();
    if (now < next && done_bytes != total_bytes) return true;
    next = now + kProgressInterval;
    const nb::gil_scoped_acquire locked;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress.is_none()) progress(done_bytes, total_bytes);
    } catch (const nb::python_error&) {
      raised = std::current_exception();
    }
    return raised == nullptr;
  };
  RunUnlocked([&] {
    const Status status = work();
    return raised != nullptr ? Status::kSuccess : status;
  });
  if (raised != nullptr) std::rethrow_exception(raised);
}

template <typename Enum>
Enum Choice(nb::handle number) {
  return static_cast<Enum>(nb::cast<int>(number));
}

std::string ConvertFiles(const nb::bytes& source, const nb::bytes& destination,
                         const nb::dict& given) {
  ConvertOptions options;
  options.to = nb::cast<std::string>(given["to"]);
  options.scale_rule = Choice<ScaleRule>(given["scale_rule"]);
  options.rounding = Choice<Rounding>(given["rounding"]);
  options.overflow = Choice<Overflow>(given["overflow"]);
  options.seed = nb::cast<std::uint64_t>(given["seed"]);
  options.allow_unverified = nb::cast<bool>(given["allow_unverified"]);
  options.dry_run = nb::cast<bool>(given["dry_run"]);
  ConvertReport report;
  const std::string in = TextOf(source);
  const std::string out = TextOf(destination);
  RunJob(given, options, [&] { return Convert(in, out, options, &report); });
  return report.Json();
}

std::string CompareFiles(const nb::bytes& path_a, const nb::bytes& path_b, const nb::dict& given) {
  CompareOptions options;
  options.min_snr = nb::cast<std::optional<double>>(given["min_snr"]);
  CompareReport report;
  const std::string a = TextOf(path_a);
  const std::string b = TextOf(path_b);
  RunJob(given, options, [&] { return Compare(a, b, options, &report); });
  return report.Json();
}

std::string SurveyFiles(const nb::bytes& source, const nb::dict& given) {
  SurveyOptions options;
  options.to = nb::cast<std::string>(given["to"]);
  options.scale_rule = Choice<ScaleRule>(given["scale_rule"]);
  options.html = TextOf(nb::cast<nb::bytes>(given["html"]));
  SurveyReport report;
  const std::string in = TextOf(source);
  RunJob(given, options, [&] { return Survey(in, options, &report); });
  return report.Json();
}

WeightInfo InfoOf(const Checkpoint& checkpoint, const std::string& name) {
  WeightInfo info;
  Check(checkpoint.Describe(name, &info));
  return info;
}

nb::tuple DescribeWeight(const Checkpoint& checkpoint, const std::string& name) {
  const WeightInfo info = InfoOf(checkpoint, name);
  nb::object quantized = nb::none();
  if (const auto& q = info.quantized) {
    quantized = nb::make_tuple(
        info.block_format != nullptr, static_cast<int>(q->dtype), static_cast<int>(q->scale_dtype),
        std::vector(q->block, q->block + q->rank), static_cast<int>(q->recipe),
        q->has_tensor_scale ? nb::cast(q->tensor_scale) : nb::none(),
        std::vector(std::begin(info.buffer_bytes), std::end(info.buffer_bytes)));
  }
  return nb::make_tuple(info.shape, static_cast<int>(info.dtype), info.format, quantized);
}

// Into the buffers of a quantized weight, by slot, or else into one for its values.
void ReadWeight(const Checkpoint& checkpoint, const std::string& name,
                const std::vector<std::uintptr_t>& addresses) {
  WeightInfo info = InfoOf(checkpoint, name);
  QuantizedTensor tensor = info.quantized.value_or(QuantizedTensor{});
  for (std::size_t slot = 0; slot < addresses.size(); ++slot) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    tensor.Buffer(static_cast<int>(slot)) = reinterpret_cast<void*>(addresses[slot]);
  }
  RunUnlocked([&] {
    return info.quantized ? checkpoint.ReadQuantized(name, tensor)
                          : checkpoint.Read(name, tensor.data, info.dtype);
  });
}

}  // namespace

void BindCheckpoints(nb::module_& module) {
  module.def("convert", &ConvertFiles);
  module.def("compare", &CompareFiles);
  module.def("survey", &SurveyFiles);
  nb::class_<Checkpoint>(module, "Checkpoint")
      .def("__init__",
           [](Checkpoint* self, const nb::bytes& path, const Registry& registry) {
             Checkpoint opened;
             RunUnlocked(
                 [&, text = TextOf(path)] { return Checkpoint::Open(text, &opened, &registry); });
             new (self) Checkpoint(std::move(opened));
           })
      .def("names", &Checkpoint::Names)
      .def("describe", &DescribeWeight)
      .def("read", &ReadWeight);
}

}  // namespace dtypekit::python
