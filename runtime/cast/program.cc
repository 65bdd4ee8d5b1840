// Binds a route to a catalog's kernels, and prepares the scan for events.
#include "cast/program.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dtypekit/kernels/assemble.hpp"
#include "dtypekit/kernels/events.hpp"

namespace dtypekit::internal {
namespace {

// Owns what a program points to.
class Builder {
 public:
  explicit Builder(const Request& request) : program_(request), catalog_(*request.catalog) {
    for (Format* format : {&program_.request.from.part, &program_.request.to.part}) {
      if (format->IsCodebook()) format->codebook = Keep(*format->codebook);
    }
    PrepareScan();
    PrepareStages();
  }

  const Program& program() const { return program_; }

 private:
  template <class T>
  const T* Keep(T value) {
    auto kept = std::make_shared<const T>(std::move(value));
    kept_.push_back(kept);
    return kept.get();
  }
  template <class T>
  List<T> KeepList(std::vector<T> values) {
    const std::vector<T>& kept = *Keep(std::move(values));
    return {kept.data(), kept.size()};
  }

  // Straight to the heap, since some are large and a host's stack may be small.
  template <Op kOp, bool kIsFrom64Bits>
  [[gnu::noinline]] const void* KeepParams(const Step& step) {
    using Params = decltype(MakeParams<kOp, kIsFrom64Bits>(step));
    std::unique_ptr<Params> params(new Params(MakeParams<kOp, kIsFrom64Bits>(step)));
    return kept_.emplace_back(std::move(params)).get();
  }

  template <int... kOps>
  const void* ParamsFor(const Step& step, std::integer_sequence<int, kOps...> /*ops*/) {
    if (step.id.op == Op::kSearch && step.id.src_bits == 64)
      return KeepParams<Op::kSearch, true>(step);
    constexpr decltype(&Builder::KeepParams<Op::kCopy, false>) kMakers[] = {
        &Builder::KeepParams<static_cast<Op>(kOps), false>...};
    return (this->*kMakers[Variant(step.id.op)])(step);
  }

  // Its kernel is null if the schema does not list a fused pair.
  BoundKernel Bind(const Step& step, std::string& name, std::size_t& step_size) {
    const NamedKernel* named = step.id.op == Op::kCopy ? nullptr : catalog_.Find(step.id);
    const NamedKernel copy{{Copy, step.id.src_bits % 8 != 0 ? 8U : 1U}, "copy"};
    if (step.id.op == Op::kCopy) named = &copy;
    if (named == nullptr) return {};
    name += named->name;
    step_size = std::max(step_size, named->kernel.step);
    return {named->kernel.fn,
            ParamsFor(step, std::make_integer_sequence<int, Variant(Op::kNoise)>())};
  }

  // Empty if a kernel is missing.
  std::vector<Stage> Bind(const Route& route, std::string& name, std::size_t& step) {
    std::vector<Stage> stages;
    for (int i = 0; i < route.size; ++i) {
      const RouteStage& planned = route.stages[i];
      if (i > 0) name += '+';
      const BoundKernel main = Bind(planned.main, name, step);
      if (main.fn == nullptr) return {};
      const BoundKernel quick =
          planned.has_quick ? Bind(planned.quick, name += '|', step) : BoundKernel{};
      stages.push_back(MakeStage(planned, main, quick));
    }
    return stages;
  }

  KernelFn Find(const KernelId& id) const {
    const NamedKernel* named = catalog_.Find(id);
    return named == nullptr ? nullptr : named->kernel.fn;
  }

  [[gnu::noinline]] void PrepareScan() {
    const Request& request = program_.request;
    const auto found = std::make_unique<FoundEvents>();
    FindEvents(request.from.part, request.to.part, {request.rounding, request.overflow}, *found);
    const auto keep = [&](const CodeRanges& some) {
      return KeepList(std::vector(some.ranges, some.ranges + some.size));
    };
    program_.ranges = {keep(found->zeroed),    keep(found->clipped), keep(found->unrepresentable),
                       keep(found->uncertain), keep(found->suspect), found->screen};
    program_.checks_range = request.overflow == Overflow::kError && found->suspect.size != 0;
    std::string name;
    std::size_t step = 1;
    const std::vector<Stage> stages = Bind(PlanScan(request, catalog_.features()), name, step);
    if (!stages.empty()) program_.expose_codes = stages.front();
    program_.reaches = Find({Op::kReaches, 8, 0});
    program_.count = Find({Op::kCount, LaneBits(request.from.part), 0});
  }

  [[gnu::noinline]] void PrepareStages() {
    const Request& request = program_.request;
    const Route route = PlanCast(request, catalog_.features());
    std::string name;
    std::size_t step = 1;
    List<Stage> stages = KeepList(Bind(route, name, step));
    // The same loops, compiled for this very pair.
    if (const List<Stage> fixed = catalog_.FindFixed(request); !fixed.empty()) stages = fixed;
    SetStages(program_, route, stages, step, Find({Op::kNoise, 0, 16}), Find({Op::kStream, 8, 8}));
    if (stages.empty()) return;
    program_.name = Keep(std::move(name))->c_str();
    if (!route.uses_noise && request.overflow != Overflow::kError)
      program_.run_padded = Find({Op::kRunPadded, 0, 0});
  }

  Program program_;
  const Catalog& catalog_;
  std::vector<std::shared_ptr<const void>> kept_;
};

}  // namespace

const Program& BuildProgram(const Request& request) { return (new Builder(request))->program(); }

}  // namespace dtypekit::internal
