#include "quantize/layout/compiled_blocks.hpp"

#include <algorithm>
#include <array>

#include "dtypekit/block_formats.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize/layout/compiled_blocks.cc"
#include <hwy/foreach_target.h>

#include "cast/kernels/export.hpp"
#include "dtypekit/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {
namespace {

// Narrower vectors would unroll into much code for little gain. Later targets use AVX3's loops.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

template <const BlockLayout& kLayout>
void Decode(const void* const* tensors, std::size_t first_block, std::size_t num_blocks,
            std::uint8_t* dst) {
  dtypekit::HWY_NAMESPACE::BlockTensors stored{};
  std::copy_n(tensors, kLayout.num_tensors, stored.tensors);
  dtypekit::HWY_NAMESPACE::DecodeBlocks<kLayout>(stored, first_block, num_blocks,
                                                 reinterpret_cast<float*>(dst));
}

template <std::size_t kIndex>
void Offer(std::uint64_t fingerprint, DecodeBlocksFn& found) {
  // Not a test of the pointer, which is no constant expression under GCC's sanitizers.
  if constexpr (kBuiltinBlockFormats[kIndex].element == DType::kUndefined) {
    constexpr const BlockLayout& kLayout = *kBuiltinBlockFormats[kIndex].layout;
    if constexpr (kLayout.IsRecord() || kLayout.tensors[0].along == Along::kAll) {
      if (kLayout.fingerprint == fingerprint) found = Decode<kLayout>;
    }
  }
}

template <std::size_t... kIndex>
DecodeBlocksFn FindAmong(std::uint64_t fingerprint, std::index_sequence<kIndex...> /*unused*/) {
  DecodeBlocksFn found = nullptr;
  (Offer<kIndex>(fingerprint, found), ...);
  return found;
}

DecodeBlocksFn FindDecoder(std::uint64_t fingerprint) {
  return FindAmong(fingerprint, std::make_index_sequence<std::size(kBuiltinBlockFormats)>());
}

#else
DecodeBlocksFn FindDecoder(std::uint64_t /*fingerprint*/) { return nullptr; }
#endif

}  // namespace
}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dtypekit::internal {
HWY_EXPORT(FindDecoder);
DecodeBlocksFn CompiledDecoderFor(const BlockLayout& layout, std::int64_t target) {
  if (target == 0) return nullptr;
  if ((HWY_TARGETS & HWY_AVX3) != 0 && target < HWY_AVX3) target = HWY_AVX3;
  return ForTarget(HWY_DISPATCH_TABLE(FindDecoder), target)(layout.fingerprint);
}
}  // namespace dtypekit::internal
#endif
