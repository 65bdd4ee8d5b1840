#include "dtypekit/compare.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <unordered_map>

#include "checkpoint/convert/selection.hpp"
#include "checkpoint/job.hpp"
#include "checkpoint/model/reader.hpp"
#include "checkpoint/statistics.hpp"

namespace dtypekit {
namespace checkpoint {
namespace {

using Index = std::unordered_map<std::string_view, const Weight*>;

struct Pair {
  const Weight* a;
  const Weight* b;
};

Index IndexOf(const Weights& weights) {
  Index index;
  for (const Weight& weight : weights.all) index.emplace(weight.name, &weight);
  return index;
}

bool HasOthersThan(const Weights& weights, const Weights& other) {
  const Index index = IndexOf(other);
  return std::ranges::any_of(weights.all, [&](auto& w) { return !index.contains(w.name); });
}

// Stacked experts meet separate ones as separate ones. A lone file has no config, so what is known
// of either model serves both.
void SplitExperts(const Model& model, const LayoutTable& table, Weights& a, Weights& b) {
  if (!HasOthersThan(a, b) || !HasOthersThan(b, a)) return;
  const Architecture architecture(model, table, Unlisted::kGuessed);
  for (Weights* weights : {&a, &b}) {
    architecture.ArrangeExperts(*weights, /*to_quantize=*/true, [](const Weight&) { return true; });
  }
}

void Select(Weights& a, Weights& b, const CompareOptions& options, CompareReport& report) {
  if (options.include.empty() && options.exclude.empty()) return;
  ConvertOptions patterns;
  patterns.include = options.include;
  patterns.exclude = options.exclude;
  const std::vector<Rule> any(1);
  Weights both = a;
  both.all.insert(both.all.end(), b.all.begin(), b.all.end());
  CheckPatterns(both, any, patterns, report.notes);
  for (Weights* weights : {&a, &b}) {
    std::erase_if(weights->all, [&](auto& w) { return RuleFor(w, any, patterns) == nullptr; });
  }
  // Status 0 would say that they agree.
  if (!both.all.empty() && a.all.empty() && b.all.empty()) {
    throw Error("--include and --exclude leave no tensor to compare");
  }
}

// Fills all of the report's lists. There is one pair for each of its tensors.
std::vector<Pair> Match(const Weights& a, const Weights& b, CompareReport& report) {
  std::vector<Pair> pairs;
  Index unmatched = IndexOf(b);
  for (const Weight& weight : a.all) {
    const auto found = unmatched.extract(weight.name);
    if (!found) {
      report.only_in_a.push_back(weight.name);
    } else if (const Weight& other = *found.mapped(); other.shape != weight.shape) {
      report.shape_mismatches.push_back({weight.name, weight.shape, other.shape});
    } else {
      pairs.push_back({&weight, &other});
      report.tensors.push_back(
          {weight.name, weight.shape, weight.FormatName(), other.FormatName(), {}});
    }
  }
  for (const Weight& weight : b.all) {
    if (unmatched.contains(weight.name)) report.only_in_b.push_back(weight.name);
  }
  return pairs;
}

// Any range can be read, but codes are decoded fastest in the pieces that suit them.
Stretch StretchOf(const Pair& pair) {
  std::uint64_t count = 0;
  bool is_packed = false;
  for (const Weight* weight : {pair.a, pair.b}) {
    is_packed |= WidthBits(weight->ValueDType()) < 8;
    if (weight->IsVerbatim()) continue;
    count = std::max(count, PieceElements(*weight));
  }
  if (count == 0) count = kPieceElements;
  return {pair.a->NumElements(), is_packed ? DivideUp(count, 8) * 8 : count};
}

void Measure(const std::vector<Pair>& pairs, const CompareOptions& options, CompareReport& report) {
  std::vector<Stretch> stretches;
  std::vector<std::uint64_t> sizes;
  std::uint64_t total_bytes = 0;
  for (const Pair& pair : pairs) {
    stretches.push_back(StretchOf(pair));
    total_bytes += sizes.emplace_back(pair.a->StoredBytes() + pair.b->StoredBytes());
  }
  struct Readers {
    WeightReader a;
    WeightReader b;
  };
  Job job(options, total_bytes);
  job.ForEachPiece<Readers>(
      stretches,
      [&](Readers& readers, const Piece& piece) {
        const auto [a, b] = pairs[piece.stretch];
        return MeasureDifference(readers.a.Read(*a, piece.first, piece.count), a->ValueDType(),
                                 readers.b.Read(*b, piece.first, piece.count), b->ValueDType(),
                                 piece.count);
      },
      [&](const Piece& piece, const Difference& difference) {
        const std::size_t i = piece.stretch;
        report.tensors[i].difference += difference;
        job.Advance(1.0 * sizes[i] * piece.count / stretches[i].num_elements);
      });
  job.Complete();
}

// For a tensor that differs. The squares of float64 values may all be 0, which makes the ratio
// infinite, or overflow, which makes it NaN.
bool Reaches(const QuantizeReport& error, double min_snr) {
  const bool is_lost = error.max_error != 0 && !std::isnormal(error.sum_squares);
  return min_snr != HUGE_VAL && !is_lost && error.SnrDb() >= min_snr;
}

void AddFindings(const CompareOptions& options, CompareReport& report) {
  const auto add = [&](auto&& names, std::string_view what) {
    if (names.empty()) return;
    report.findings.push_back(
        fmt::format("{}: {}{}.", what, Quoted(names.front()),
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  };
  std::vector<std::string_view> reshaped;
  reshaped.reserve(report.shape_mismatches.size());
  for (const ShapeMismatch& mismatch : report.shape_mismatches) reshaped.push_back(mismatch.name);
  std::vector<std::string_view> spoilt;
  std::vector<std::string_view> noisy;
  for (const ComparedTensor* tensor : report.Worst(report.tensors.size())) {
    if (tensor->difference.num_different_nonfinite != 0) spoilt.push_back(tensor->name);
    if (options.min_snr && !Reaches(tensor->difference.error, *options.min_snr)) {
      noisy.push_back(tensor->name);
    }
  }
  add(report.only_in_a, "Only in A");
  add(report.only_in_b, "Only in B");
  add(reshaped, "The shapes differ");
  add(spoilt, "Infinities or NaNs differ");
  add(noisy, fmt::format("Below {} dB", options.min_snr.value_or(0)));
}

CompareReport Run(const std::string& path_a, const std::string& path_b,
                  const CompareOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  if (options.min_snr && std::isnan(*options.min_snr)) throw Error("--min-snr is NaN");
  const LayoutTable table(options.registry);
  const Model model_a = OpenModel(path_a, table);
  const Model model_b = OpenModel(path_b, table);
  Weights a = FindWeights(model_a, table);
  Weights b = FindWeights(model_b, table);
  for (const Model* model : {&model_a, &model_b}) SplitExperts(*model, table, a, b);

  CompareReport report;
  Select(a, b, options, report);
  Measure(Match(a, b, report), options, report);
  if (model_a.IsGguf() != model_b.IsGguf() && !report.only_in_a.empty()) {
    report.notes.emplace_back(
        "llama.cpp renames and rearranges a model's tensors. Compare a GGUF file with another, "
        "such as that of `convert_hf_to_gguf.py --outtype bf16`.");
  }
  model_a.CheckUnchanged();
  model_b.CheckUnchanged();
  AddFindings(options, report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace
}  // namespace checkpoint

Status Compare(const std::string& a, const std::string& b, const CompareOptions& options,
               CompareReport* report) noexcept {
  return checkpoint::Reported([&] {
    if (report == nullptr) throw Error("the report is null");
    *report = {};
    *report = checkpoint::Run(a, b, options);
  });
}

}  // namespace dtypekit
