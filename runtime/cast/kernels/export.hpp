// Picks one target's function from a table made by HWY_EXPORT. Unlike HWY_DYNAMIC_DISPATCH it
// leaves Highway's process-wide choice alone, so plans for several targets can run at once.
#ifndef DTYPEKIT_CAST_KERNELS_EXPORT_HPP_
#define DTYPEKIT_CAST_KERNELS_EXPORT_HPP_

#include <hwy/targets.h>

#include <cstddef>
#include <cstdint>

namespace dtypekit::internal {

template <class Function, std::size_t kSize>
Function ForTarget(const Function (&table)[kSize], std::int64_t target) {
  hwy::ChosenTarget chosen;
  chosen.Update(target);
  return table[kSize == 1 ? 0 : chosen.GetIndex()];
}

}  // namespace dtypekit::internal

// Defines `void name(target, catalog)`, which calls that target's `name(catalog)`.
#define DTK_EXPORT_KERNELS(name)                          \
  HWY_EXPORT(name);                                       \
  void name(std::int64_t target, Catalog& catalog) {      \
    ForTarget(HWY_DISPATCH_TABLE(name), target)(catalog); \
  }

#endif  // DTYPEKIT_CAST_KERNELS_EXPORT_HPP_
