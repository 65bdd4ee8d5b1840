#include "quantize/kernels.hpp"

#include <hwy/targets.h>

namespace dtypekit::internal {

Kernels KernelsFor(const Catalog& catalog) {
  if (catalog.target() == 0) return {LoopsFor(HWY_STATIC_TARGET), nullptr};
  return {LoopsFor(catalog.target()), ShortcutsFor(catalog.target())};
}

}  // namespace dtypekit::internal
