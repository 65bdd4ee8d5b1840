// Splits stacked experts into a matrix each, and stacks them again. No values are read: the new
// weights are slabs of the old.
//
// A stack such as gate_up_proj is [experts, matrices * outputs, inputs], or with its last two axes
// swapped if it is transposed. A matrix is always [outputs, inputs].
#include <algorithm>
#include <map>

#include "checkpoint/model/architecture.hpp"

namespace dtypekit::checkpoint {
namespace {

using Index = std::map<std::string_view, const Weight*>;

// Each expert becomes a few tensors, and no shard's header could hold more.
constexpr std::uint64_t kMaxSplitMatrices = 300'000;

std::string MatrixName(std::string_view module, std::uint64_t expert, std::string_view matrix) {
  return fmt::format("{}.{}.{}.weight", module, expert, matrix);
}

const Weight* Find(const Index& index, std::string_view name) {
  const auto found = index.find(name);
  return found != index.end() ? found->second : nullptr;
}

// Where one matrix lies in its stack.
Window PlaceInStack(std::uint64_t expert, std::uint64_t matrix, std::uint64_t num_matrices,
                    const Shape& shape, bool is_transposed) {
  const std::uint64_t outputs = shape[0];
  const std::uint64_t inputs = shape[1];
  if (is_transposed) return {expert * inputs, inputs, matrix * outputs, outputs};
  return {(expert * num_matrices + matrix) * outputs, outputs, 0, inputs};
}

// Some model types are published both ways round, and then only the shapes tell: the last stack
// undoes the first, whose matrices lie side by side if it is transposed.
bool IsTransposed(std::string_view module, const schema::ExpertsSpec& spec, const Index& stacks) {
  const auto size = [](const schema::StackSpec& stack) { return stack.matrices.size(); };
  const auto [narrow, wide] = std::ranges::minmax_element(spec.stacks, {}, size);
  const Weight* const up = Find(stacks, fmt::format("{}.{}", module, wide->name));
  const Weight* const down = Find(stacks, fmt::format("{}.{}", module, narrow->name));
  if (up == nullptr || down == nullptr || size(*wide) == size(*narrow)) return spec.is_transposed;
  return up->shape[1] == down->shape[2] && up->shape[2] == size(*wide) * down->shape[1];
}

std::vector<Weight> Split(const Weight& stack, const schema::StackSpec& spec, bool is_transposed) {
  const std::uint64_t count = spec.matrices.size();
  const std::uint64_t outputs = stack.shape[is_transposed ? 2 : 1];
  if (outputs % count != 0) {
    throw Error("{}: the shape {} does not divide into each expert's {}", stack.data->Place(),
                ShapeText(stack.shape), fmt::join(spec.matrices, " and "));
  }
  const Shape shape = {outputs / count, stack.shape[is_transposed ? 1 : 2]};
  const auto source = std::make_shared<const Weight>(stack);
  std::vector<Weight> matrices;
  for (std::uint64_t expert = 0; expert < stack.shape[0]; ++expert) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const Slab slab = {source, PlaceInStack(expert, i, count, shape, is_transposed),
                         is_transposed};
      matrices.push_back({MatrixName(Module(stack.name), expert, spec.matrices[i]),
                          shape,
                          stack.data,
                          stack.shard,
                          nullptr,
                          {slab}});
    }
  }
  return matrices;
}

// None unless every expert has these matrices, and all are alike.
std::optional<Weight> Stack(std::string_view module, std::uint64_t num_experts,
                            const schema::StackSpec& spec, bool is_transposed,
                            const Index& matrices) {
  const Weight* const first = Find(matrices, MatrixName(module, 0, spec.matrices.front()));
  if (first == nullptr || first->shape.size() != 2) return std::nullopt;
  const std::uint64_t count = spec.matrices.size();
  Weight stack = {fmt::format("{}.{}", module, spec.name),
                  {num_experts, count * first->shape[0], first->shape[1]},
                  first->data,
                  first->shard};
  if (is_transposed) std::swap(stack.shape[1], stack.shape[2]);
  for (std::uint64_t expert = 0; expert < num_experts; ++expert) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const Weight* const matrix = Find(matrices, MatrixName(module, expert, spec.matrices[i]));
      if (matrix == nullptr || matrix->shape != first->shape ||
          matrix->ValueDType() != first->ValueDType()) {
        return std::nullopt;
      }
      const Window place = PlaceInStack(expert, i, count, first->shape, is_transposed);
      stack.slabs.push_back({std::make_shared<const Weight>(*matrix),
                             {0, first->shape[0], 0, first->shape[1]},
                             is_transposed,
                             place.first_row,
                             place.first_column});
    }
  }
  return stack;
}

// Empty unless the stacks take up all the module's tensors.
std::vector<Weight> StackAll(std::string_view module, const schema::ExpertsSpec& spec,
                             const Index& matrices) {
  std::size_t per_expert = 0;
  for (const schema::StackSpec& stack : spec.stacks) per_expert += stack.matrices.size();
  std::vector<Weight> stacks;
  if (per_expert == 0 || matrices.size() % per_expert != 0) return stacks;
  for (const schema::StackSpec& each : spec.stacks) {
    auto stack = Stack(module, matrices.size() / per_expert, each, spec.is_transposed, matrices);
    if (!stack) return {};
    stacks.push_back(*std::move(stack));
  }
  return stacks;
}

}  // namespace

void Architecture::ArrangeExperts(Weights& weights, bool to_quantize,
                                  const std::function<bool(const Weight&)>& is_chosen) const {
  if (!spec_ || spec_->experts.stacks.empty()) return;
  const Loading loading = spec_->experts.loading;
  if (to_quantize && loading == Loading::kSplit) {
    SplitExperts(weights, [](const Weight&) { return true; });
  } else if (to_quantize && (loading == Loading::kMerged || unlisted_ == Unlisted::kGuessed)) {
    SplitExperts(weights, is_chosen);
  } else if (weights.is_quantized && loading != Loading::kMerged) {
    StackExperts(weights);
  }
}

void Architecture::SplitExperts(Weights& weights,
                                const std::function<bool(const Weight&)>& is_chosen) const {
  Index stacks;
  for (const Weight& weight : weights.all) {
    if (StackOf(weight) != nullptr) stacks.emplace(weight.name, &weight);
  }
  if (stacks.empty()) return;
  // A module's stacks are split together or not at all.
  std::map<std::string_view, std::vector<Weight>> pieces;
  std::map<std::string_view, bool> is_split;
  std::uint64_t num_matrices = 0;
  for (const auto& [name, stack] : stacks) {
    const schema::StackSpec& spec = *StackOf(*stack);
    num_matrices += stack->shape[0] * spec.matrices.size();
    if (num_matrices > kMaxSplitMatrices) {
      throw Error("{}: split, the experts would be past the limit of {} matrices",
                  stack->data->Place(), kMaxSplitMatrices);
    }
    pieces[name] = Split(*stack, spec, IsTransposed(Module(name), spec_->experts, stacks));
    is_split[Module(name)] |= std::ranges::any_of(pieces[name], is_chosen);
  }
  std::vector<Weight> arranged;
  for (const Weight& weight : weights.all) {
    if (stacks.contains(weight.name) && is_split[Module(weight.name)]) {
      std::ranges::move(pieces[weight.name], std::back_inserter(arranged));
    } else {
      arranged.push_back(weight);
    }
  }
  weights.all = std::move(arranged);
}

// What cannot be stacked stays as it is, for CheckLoads to refuse.
void Architecture::StackExperts(Weights& weights) const {
  std::map<std::string_view, Index> modules;
  for (const Weight& weight : weights.all) {
    const std::string_view module = ExpertsOf(weight);
    if (!module.empty()) modules[module].emplace(weight.name, &weight);
  }
  std::map<std::string_view, std::vector<Weight>> stacks;
  for (const auto& [module, matrices] : modules) {
    std::vector<Weight> of_module = StackAll(module, spec_->experts, matrices);
    if (!of_module.empty()) stacks.emplace(module, std::move(of_module));
  }
  if (stacks.empty()) return;
  std::vector<Weight> arranged;
  for (const Weight& weight : weights.all) {
    const auto found = stacks.find(ExpertsOf(weight));
    if (found == stacks.end()) {
      arranged.push_back(weight);
    } else {  // they take the place of the module's first matrix
      std::ranges::move(found->second, std::back_inserter(arranged));
      found->second.clear();
    }
  }
  weights.all = std::move(arranged);
}

}  // namespace dtypekit::checkpoint
