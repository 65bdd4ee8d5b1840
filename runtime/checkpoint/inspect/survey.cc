#include "dtypekit/survey.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>

#include "checkpoint/inspect/trial.hpp"
#include "io/file_kind.hpp"
#include "io/output_file.hpp"

namespace dtypekit {
namespace checkpoint {
namespace {

// A tensor scale needs a look at all values first. So much is looked at and then converted, which
// reads it again from the page cache.
constexpr std::uint64_t kBatchBytes = std::uint64_t{1} << 28;

// The rows that a task takes at a time are a multiple of this. 0 if it takes any number of values.
std::uint64_t RowMultiple(const Task& task) {
  const Weight& weight = *task.weight;
  if (!task.encoding) return 0;
  const std::uint64_t rows = task.encoding->RowMultiple(weight.Columns());
  const bool is_whole = task.stretch.piece_elements >= weight.NumElements();
  return rows == 0 || is_whole ? weight.Rows() : rows;
}

class Surveyor {
 public:
  Surveyor(const std::vector<Candidate>& candidates, const LayoutTable& table,
           const SurveyOptions& options, SurveyReport& report)
      : candidates_(candidates), table_(table), options_(options), report_(report) {
    for (const Candidate& candidate : candidates) {
      for (std::size_t i = 0; i < candidate.tasks.size(); ++i) {
        const Task& task = candidate.tasks[i];
        if (task.HasTensorScale()) unscanned_[ScaleName(task)].emplace(i, &task);
      }
    }
  }

  void Run() {
    std::vector<std::vector<std::size_t>> batches;
    std::uint64_t total_bytes = 0;
    for (std::size_t i = 0; i < report_.tensors.size(); ++i) {
      const SurveyedTensor& tensor = report_.tensors[i];
      if (std::ranges::all_of(tensor.results, &SurveyResult::is_kept)) continue;
      if (total_bytes >= batches.size() * kBatchBytes) batches.emplace_back();
      batches.back().push_back(i);
      total_bytes += tensor.input_bytes;
    }
    Job job(options_, total_bytes);
    for (const std::vector<std::size_t>& batch : batches) {
      ScanMagnitudes(batch, job);
      Measure(batch, job);
    }
    job.Complete();
  }

 private:
  struct Outcome {
    std::vector<QuantizeReport> errors;  // by format
    ExponentCounts exponents;
  };

  static std::string_view ScaleName(const Task& task) {
    return task.fused_name.empty() ? task.weight->name : task.fused_name;
  }

  // Pieces that suit all formats, so that each is read once.
  Stretch StretchOf(std::size_t index) const {
    const Weight& weight = *candidates_.front().tasks[index].weight;
    std::uint64_t rows = 0;
    bool is_packed = WidthBits(weight.ValueDType()) < 8;
    for (const Candidate& candidate : candidates_) {
      const Task& task = candidate.tasks[index];
      if (const std::uint64_t own = RowMultiple(task)) rows = std::lcm(rows != 0 ? rows : 1, own);
      is_packed |= task.dtype != DType::kUndefined && WidthBits(task.dtype) < 8;
    }
    if (is_packed && rows != 0) rows = std::lcm(rows, 8 / std::gcd(8, weight.Columns()));
    return {weight.NumElements(), PieceElements(weight, rows)};
  }

  // Also of the weights elsewhere that share a tensor scale with one of the batch.
  void ScanMagnitudes(const std::vector<std::size_t>& batch, Job& job) {
    std::vector<std::pair<std::size_t, const Task*>> tasks;
    for (const std::size_t index : batch) {
      for (const Candidate& candidate : candidates_) {
        const Task& task = candidate.tasks[index];
        if (!task.HasTensorScale()) continue;
        const auto group = unscanned_.extract(ScaleName(task));
        if (group) tasks.insert(tasks.end(), group.mapped().begin(), group.mapped().end());
      }
    }
    std::vector<Stretch> stretches(tasks.size());
    std::ranges::transform(tasks, stretches.begin(), [](auto& t) { return t.second->stretch; });
    job.ForEachPiece<Trial>(
        stretches,
        [&](Trial& trial, const Piece& piece) {
          const Task& task = *tasks[piece.stretch].second;
          return trial.MaxMagnitude(task, piece, trial.Read(task, piece));
        },
        [&](const Piece& piece, float magnitude) {
          for (const Candidate& candidate : candidates_) {
            const Task& task = candidate.tasks[tasks[piece.stretch].first];
            if (!task.HasTensorScale()) continue;
            float& largest = magnitudes_[&candidate][ScaleName(task)];
            largest = std::max(largest, magnitude);
          }
          job.Advance(0);
        });
  }

  Outcome Try(Trial& trial, std::size_t index, const Piece& piece) const {
    const Task& any = candidates_.front().tasks[index];
    const std::byte* const values = trial.Read(any, piece);
    const DType dtype = any.weight->ValueDType();
    Outcome outcome = {{}, CountExponents(values, dtype, piece.count)};
    for (const Candidate& candidate : candidates_) {
      const Task& task = candidate.tasks[index];
      QuantizeReport& error = outcome.errors.emplace_back();
      if (task.is_copy) continue;
      const float magnitude =
          task.HasTensorScale() ? magnitudes_.at(&candidate).at(ScaleName(task)) : 0;
      error = candidate.users_dtype != nullptr
                  ? trial.RoundThrough(*candidate.users_dtype, table_.registry(), values, dtype,
                                       piece.count)
                  : trial.Convert(task, piece, values, magnitude);
    }
    return outcome;
  }

  void Measure(const std::vector<std::size_t>& batch, Job& job) {
    std::vector<Stretch> stretches(batch.size());
    std::ranges::transform(batch, stretches.begin(), [&](std::size_t i) { return StretchOf(i); });
    ExponentCounts exponents = {};
    job.ForEachPiece<Trial>(
        stretches,
        [&](Trial& trial, const Piece& piece) { return Try(trial, batch[piece.stretch], piece); },
        [&](const Piece& piece, const Outcome& outcome) {
          SurveyedTensor& tensor = report_.tensors[batch[piece.stretch]];
          for (std::size_t i = 0; i < outcome.errors.size(); ++i) {
            tensor.results[i].error += outcome.errors[i];
          }
          std::ranges::transform(exponents, outcome.exponents, exponents.begin(), std::plus());
          const std::uint64_t num_elements = stretches[piece.stretch].num_elements;
          if (piece.first + piece.count == num_elements) {
            tensor.magnitudes = MagnitudesOf(std::exchange(exponents, {}));
          }
          job.Advance(1.0 * tensor.input_bytes * piece.count / num_elements);
        });
  }

  const std::vector<Candidate>& candidates_;
  const LayoutTable& table_;
  const SurveyOptions& options_;
  SurveyReport& report_;
  // By the name of a tensor scale: one task for each weight that shares it in any format.
  std::unordered_map<std::string_view, std::map<std::size_t, const Task*>> unscanned_;
  std::map<const Candidate*, std::unordered_map<std::string_view, float>> magnitudes_;
};

std::uint64_t OutputBytes(const Task& task, const Candidate& candidate) {
  if (task.is_copy) return task.weight->StoredBytes();
  if (candidate.users_dtype == nullptr) return task.OutputBytes();
  return DivideUp(task.weight->NumElements() * candidate.users_dtype->layout.WidthBits(), 8);
}

// All but the errors and the magnitudes.
void Foresee(const Weights& weights, const std::vector<Candidate>& candidates,
             SurveyReport& report) {
  for (const Candidate& candidate : candidates) report.formats.push_back(candidate.name);
  report.tensors.reserve(weights.all.size());
  for (const Weight& weight : weights.all) {
    std::vector<SurveyResult> results;
    results.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      const Task& task = candidate.tasks[report.tensors.size()];
      results.push_back({task.format, task.is_copy, OutputBytes(task, candidate), {}});
    }
    report.tensors.push_back({weight.name,
                              weight.shape,
                              weight.FormatName(),
                              weight.StoredBytes(),
                              std::move(results),
                              {}});
  }
}

// Whether replacing it would lose more than a survey can make again.
bool HoldsOtherData(const std::string& path) {
  constexpr std::size_t kHeadBytes = 1024;
  std::error_code ignored;  // opening it for writing gives the reason
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  io::InputFile file(path);
  const std::string_view head = file.Peek(kHeadBytes);
  return !head.empty() && head.find("<title>dtypekit survey</title>") == std::string_view::npos;
}

void CheckPageName(const std::string& page, const Model& model) {
  const auto is_page = [&](const auto& file) { return io::IsSameFile(page, file->Stat()); };
  if (std::ranges::any_of(model.files, is_page)) {
    throw Error("{}: this is the input, which is never changed; name another file", page);
  }
  if (const std::string extension = io::KnownExtension(page); !extension.empty()) {
    throw Error("{}: --html writes a web page, not a {} file; choose another name", page,
                extension);
  }
  if (HoldsOtherData(page)) {
    throw Error("{}: this file exists and is not a survey's page; name another, or remove it",
                page);
  }
}

SurveyReport Run(const std::string& source, const SurveyOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const LayoutTable table(options.registry);
  const Model model = OpenModel(source, table);
  Weights weights = FindWeights(model, table);
  SurveyReport report;
  report.source = source;
  const std::vector<Candidate> candidates =
      PlanCandidates(model, table, weights, options, report.notes);
  // Now, so that a bad name does not waste the run.
  std::optional<io::OutputFile> page;
  if (!options.html.empty()) {
    CheckPageName(options.html, model);
    page.emplace(options.html, model.shards.front().file->Stat());
  }
  if (options.note) std::ranges::for_each(report.notes, options.note);

  Foresee(weights, candidates, report);
  Surveyor(candidates, table, options, report).Run();
  model.CheckUnchanged();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (page) {
    const std::string html = report.Html();
    page->Write(html.data(), html.size());
    page->Commit();
  }
  return report;
}

}  // namespace
}  // namespace checkpoint

Status Survey(const std::string& source, const SurveyOptions& options,
              SurveyReport* report) noexcept {
  return checkpoint::Reported([&] {
    if (report == nullptr) throw Error("the report is null");
    *report = {};
    *report = checkpoint::Run(source, options);
  });
}

}  // namespace dtypekit
