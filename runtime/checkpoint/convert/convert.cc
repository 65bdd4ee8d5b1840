#include "dtypekit/convert.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

#include "checkpoint/convert/worker.hpp"
#include "checkpoint/convert/writer.hpp"
#include "checkpoint/gguf/open.hpp"
#include "checkpoint/gguf/plan.hpp"
#include "io/file_kind.hpp"
#include "io/output_folder.hpp"

namespace dtypekit {
namespace checkpoint {
namespace {

namespace fs = std::filesystem;

// A name such as out.gguf asks for a format that this model does not convert to.
void CheckOutputName(const std::string& out, const Model& model, bool to_folder) {
  // The checks of what is there already say more.
  if (to_folder ? fs::exists(out) : fs::is_directory(out)) return;
  // Loaders take a .bin file of weights for PyTorch's own format.
  const std::string extension = out.ends_with(".bin") ? ".bin" : io::KnownExtension(out);
  const bool fits = model.IsGguf() ? extension == ".gguf" : gguf::IsSafetensorsName(out);
  if (extension.empty() || (fits && !to_folder)) return;
  const char* const kind = model.IsGguf() ? "GGUF" : "safetensors";
  throw Error("{}: convert writes {}, not a {} file; choose another name", out,
              to_folder ? fmt::format("a folder of {} files", kind) : kind, extension);
}

void CheckIsOutsideInput(const std::string& out, const Model& model, const Plan& plan) {
  // Links may have put the input's subfolders anywhere.
  std::set<fs::path> inputs = {io::Resolved(model.path)};
  for (const OtherFile& file : plan.others) {
    if (file.source.is_folder) inputs.insert(io::Resolved(model.path / file.source.name));
  }
  for (fs::path place = io::Resolved(out); place.has_relative_path(); place = place.parent_path()) {
    if (inputs.contains(place)) {
      throw Error("{}: writing there would change the input; name another folder", out);
    }
  }
}

// Loaders read a folder's model.safetensors, or its shards, as the config there describes them.
void CheckFitsConfigBeside(const fs::path& out, const OutputShard& shard) {
  const fs::path config = out.parent_path() / kConfigName;
  const std::string name = out.filename();
  const bool is_loaded = name == "model.safetensors" ||
                         (name.starts_with("model-") && name.find("-of-") != std::string::npos);
  if (!is_loaded || !fs::is_regular_file(config)) return;
  const bool says_quantized =
      ParseConfig(ReadJsonText(io::InputFile(config))).quantization.has_value();
  if (says_quantized != std::ranges::any_of(shard.tasks, &Task::layout)) {
    throw Error("{}: {} would label these weights as {}; convert the whole folder into a new one",
                out.string(), config.string(), says_quantized ? "quantized" : "not quantized");
  }
}

void WriteFolder(const std::string& out, const Model& model, const Plan& plan, Writer* writer) {
  CheckIsOutsideInput(out, model, plan);
  io::OutputFolder folder(out);
  if (writer == nullptr) return;
  folder.Open(model.is_folder ? model.path : fs::absolute(model.path).parent_path());
  for (const OtherFile& file : plan.others) {
    if (file.source.is_folder) folder.AddFolder(file.source.name, model.path / file.source.name);
  }
  for (const OutputShard& shard : plan.shards) {
    io::OutputFile output(folder.AddFile(shard.source->name), shard.source->file->Stat());
    output.SetName(fs::path(out) / shard.source->name);
    writer->WriteShard(shard, output);
    shard.source->file->CheckUnchanged();  // now, rather than after all the other shards
    output.Commit();
  }
  for (const OtherFile& file : plan.others) {
    if (file.source.is_folder) continue;
    const io::InputFile source(model.path / file.source.name);
    io::OutputFile output(folder.AddFile(file.source.name), source.Stat());
    output.SetName(fs::path(out) / file.source.name);
    writer->WriteOther(file, source, output);
    output.Commit();
  }
  writer->Finish();
  model.CheckUnchanged();
  folder.Commit();
}

void WriteFile(const std::string& out, const Model& model, const Plan& plan, Writer* writer) {
  const OutputShard& shard = plan.shards.front();
  for (const auto& file : model.files) {
    if (!io::IsSameFile(out, file->Stat())) continue;
    throw Error("{}: this is the input, which is never changed; name another file", out);
  }
  const fs::file_status status = fs::status(out);
  if (out == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw Error("{}: not a regular file; one file converts to one file", out);
  }
  CheckFitsConfigBeside(out, shard);
  if (writer == nullptr) return;
  io::OutputFile output(out, shard.source->file->Stat());
  if (output.IsStream()) throw Error("{}: name a file, not a stream", out);
  writer->WriteShard(shard, output);
  writer->Finish();
  model.CheckUnchanged();
  output.Commit();
}

// All but the errors and the time.
ConvertReport Foresee(const Plan& plan, const ConvertOptions& options) {
  ConvertReport report;
  report.format = plan.format;
  report.is_dry_run = options.dry_run;
  report.input_bytes = plan.input_bytes;
  report.output_bytes = plan.output_bytes;
  report.notes = plan.notes;
  std::set<std::string_view> checked;
  for (const OutputShard& shard : plan.shards) {
    for (const Task& task : shard.tasks) {
      if (task.encoding && checked.insert(task.format).second) CheckEncodingModes(task, options);
      const Weight& weight = *task.weight;
      report.tensors.push_back({weight.name,
                                weight.shape,
                                weight.FormatName(),
                                task.format,
                                task.is_copy,
                                weight.StoredBytes(),
                                task.OutputBytes(),
                                {}});
    }
  }
  return report;
}

ConvertReport Run(const std::string& in, const std::string& out, const ConvertOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  if (out.empty()) throw Error("the destination is empty");
  const LayoutTable table(options.registry);
  const Model model = OpenModel(in, table);
  gguf::RefuseCrossing(model, out, options);
  const bool to_folder = model.IsGguf() ? gguf::KeepsParts(model, out) : model.is_folder;
  CheckOutputName(out, model, to_folder);
  Weights weights = FindWeights(model, table);
  const Plan plan = model.IsGguf() ? gguf::MakePlan(model, table, weights, to_folder, options)
                                   : PlanSafetensors(model, table, weights, options);
  ConvertReport report = Foresee(plan, options);
  if (options.note) std::ranges::for_each(plan.notes, options.note);
  Writer writer(plan, options, report);
  (to_folder ? WriteFolder : WriteFile)(out, model, plan, options.dry_run ? nullptr : &writer);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace
}  // namespace checkpoint

Status Convert(const std::string& source, const std::string& destination,
               const ConvertOptions& options, ConvertReport* report) noexcept {
  return checkpoint::Reported([&] {
    ConvertReport unwanted;
    ConvertReport& result = report != nullptr ? *report : unwanted;
    result = {};
    try {
      result = checkpoint::Run(source, destination, options);
    } catch (const checkpoint::OutOfRange& refusal) {
      result.refused = refusal.refused();
      throw;
    }
  });
}

}  // namespace dtypekit
