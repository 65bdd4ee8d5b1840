#include "cast/targets.hpp"

#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <limits>
#include <optional>

#include "common/fail.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit {
namespace internal {
namespace {

// Highway gives better targets lower bits.
constexpr std::int64_t kReferenceRank = std::numeric_limits<std::int64_t>::max();

std::optional<std::int64_t> RankOf(const char* name) {
  if (name == nullptr || *name == '\0') return 0;
  if (strcasecmp(name, "REFERENCE") == 0) return kReferenceRank;
  for (int bit = 0; bit < 63; ++bit) {
    const std::int64_t target = std::int64_t{1} << bit;
    if (strcasecmp(name, hwy::TargetName(target)) == 0 && strcasecmp(name, "Unknown") != 0)
      return target;
  }
  return std::nullopt;
}

struct Targets {
  std::vector<std::int64_t> ranks;  // best first
  std::deque<Catalog> catalogs;
  std::vector<const char*> names;
  std::vector<const char*> kernel_names;
  std::string variable;
  std::optional<std::int64_t> cap;

  Targets() {
    const char* value = std::getenv("DTYPEKIT_TARGET");
    variable = value == nullptr ? "" : value;
    cap = RankOf(value);
    ranks = hwy::SupportedAndGeneratedTargets();
    std::erase_if(ranks,
                  [&](std::int64_t rank) { return rank < cap.value_or(0) || rank == HWY_SCALAR; });
    ranks.push_back(kReferenceRank);
    for (const std::int64_t rank : ranks) {
      names.push_back(catalogs.emplace_back(rank == kReferenceRank ? 0 : rank).TargetName());
    }
    kernel_names = catalogs.front().KernelNames();
  }
};

// Never destroyed, since programs point into it and casts may run while the process exits.
const Targets& TheTargets() {
  static const Targets* const targets = new Targets;
  return *targets;
}

// Built at load, so that no fork can catch another thread halfway through it.
[[maybe_unused]] const Targets& at_load = TheTargets();

}  // namespace

Status ChooseCatalog(const char* cap, const Catalog** catalog) {
  const Targets& targets = TheTargets();
  if (cap == nullptr && targets.cap) {
    *catalog = &targets.catalogs.front();
    return Status::kSuccess;
  }
  const std::optional<std::int64_t> rank = RankOf(cap);
  if (!targets.cap || !rank) {
    return Fail(Status::kInvalidArgument, "{} \"{}\" names no SIMD target; this machine has {}",
                targets.cap ? "the option target" : "DTYPEKIT_TARGET",
                targets.cap ? cap : targets.variable.c_str(),
                fmt::format("{}", fmt::join(targets.names, ", ")));
  }
  *catalog =
      &targets.catalogs[std::ranges::lower_bound(targets.ranks, *rank) - targets.ranks.begin()];
  return Status::kSuccess;
}

}  // namespace internal

Names AvailableTargets() noexcept {
  const internal::Targets& targets = internal::TheTargets();
  return {targets.names.data(), targets.cap ? targets.names.size() : 0};
}

Names AvailableKernels() noexcept {
  const internal::Targets& targets = internal::TheTargets();
  return {targets.kernel_names.data(), targets.kernel_names.size()};
}

}  // namespace dtypekit
