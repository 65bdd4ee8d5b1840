// The routes and constants of generated kernels, which the compiler works out. They are shared by
// all targets with the same features.
#ifndef DTYPEKIT_KERNELS_FIXED_ROUTE_HPP_
#define DTYPEKIT_KERNELS_FIXED_ROUTE_HPP_

#include <array>
#include <cstddef>

#include "dtypekit/kernels/assemble.hpp"
#include "dtypekit/kernels/events.hpp"

namespace dtypekit::internal {

// `kRequests` is a generated array of Requests.
template <const auto& kRequests, std::size_t kIndex, bool kHasFloat16, bool kHasByteLanes>
struct FixedRoute {
  static constexpr Features kFeatures{true, kHasFloat16, kHasByteLanes};
  static constexpr Route kCast = PlanCast(kRequests[kIndex], kFeatures);
  static constexpr Route kScan = PlanScan(kRequests[kIndex], kFeatures);
};

template <const Route& kRoute, std::size_t kStage, bool kIsQuick>
struct FixedStep {
  static constexpr Step kStep = kIsQuick ? kRoute.stages[kStage].quick : kRoute.stages[kStage].main;
  static constexpr auto kParams = MakeParams<kStep.id.op, kStep.id.src_bits == 64>(kStep);
};

template <const auto& kRequests, std::size_t kIndex>
class FixedEvents {
  static constexpr FoundEvents kFound = [] {
    const Request& request = kRequests[kIndex];
    FoundEvents found;
    FindEvents(request.from.part, request.to.part, {request.rounding, request.overflow}, found);
    return found;
  }();

  // Only these trimmed copies reach the binary.
  template <CodeRanges FoundEvents::* kMember>
  static constexpr auto kRanges = [] {
    std::array<CodeRange, (kFound.*kMember).size + 1> ranges{};
    for (std::size_t i = 0; i + 1 < ranges.size(); ++i) ranges[i] = (kFound.*kMember).ranges[i];
    return ranges;
  }();
  template <CodeRanges FoundEvents::* kMember>
  static constexpr List<CodeRange> Ranges() {
    return {kRanges<kMember>.data(), kRanges<kMember>.size() - 1};
  }

 public:
  static constexpr EventRanges Get() {
    return {Ranges<&FoundEvents::zeroed>(),          Ranges<&FoundEvents::clipped>(),
            Ranges<&FoundEvents::unrepresentable>(), Ranges<&FoundEvents::uncertain>(),
            Ranges<&FoundEvents::suspect>(),         kFound.screen};
  }
};

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_KERNELS_FIXED_ROUTE_HPP_
