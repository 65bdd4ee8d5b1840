// Vectors that are made of 16-byte pieces, for the shuffles that stay within such a piece.
#if defined(DTYPEKIT_QUANTIZE_LAYOUT_PIECES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DTYPEKIT_QUANTIZE_LAYOUT_PIECES_INL_H_
#undef DTYPEKIT_QUANTIZE_LAYOUT_PIECES_INL_H_
#else
#define DTYPEKIT_QUANTIZE_LAYOUT_PIECES_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dtypekit::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The widest vector whose size is known to the compiler, up to 64 bytes.
template <class T>
using KnownTag = hn::CappedTag<T, (HWY_HAVE_SCALABLE ? 16 : 64) / sizeof(T)>;

// Piece i comes from address(first + i).
template <class D, class Address>
HWY_INLINE hn::VFromD<D> LoadPieces(D d, const Address& address, std::size_t first = 0) {
  if constexpr (D().MaxBytes() <= 16) {
    return hn::LoadU(d, address(first));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadPieces(half, address, first + (D().MaxBytes() / 32)),
                       LoadPieces(half, address, first));
  }
}

}  // namespace dtypekit::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
