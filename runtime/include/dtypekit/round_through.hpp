// Rounds values to a narrower format and keeps their dtype, as fake quantization does.
// cast.hpp has the plain form, for a dtype. These run on the CPU only, and are thread-safe.
#ifndef DTYPEKIT_ROUND_THROUGH_HPP_
#define DTYPEKIT_ROUND_THROUGH_HPP_

#include <cstdint>

#include "dtypekit/cast.hpp"
#include "dtypekit/quantize.hpp"

namespace dtypekit {

// As RoundThrough in cast.hpp, for a real `dtype` of whole bytes. It also sets `clipped` for each
// value: whether it is infinite, or rounds to beyond the range of `grid`. Stochastic rounding is
// judged as kNearestEven, so the noise has no part in this.
[[nodiscard]] DTK_API Status RoundThrough(const void* src, void* dst, bool* clipped, DType dtype,
                                          DType grid, std::uint64_t num_elements,
                                          const CastOptions& options = {}) noexcept;

// Gives what Quantize with these options and then Dequantize to `dtype` would, in one pass over
// memory. A scale for the whole tensor, or for its columns, takes a second one. `dtype` is real and
// has whole bytes, and `dst` may be `src`. `clipped` is as above, for each value over its scale,
// and may be null.
// It must be, for a format with a layout.
// `grid` describes the tensor, and its buffers are ignored. It gets zero points where Quantize
// needs them: under ScaleRule::kMinMax, and for unsigned elements. The scales cannot be given.
[[nodiscard]] DTK_API Status RoundThrough(const void* src, void* dst, bool* clipped, DType dtype,
                                          const QuantizedTensor& grid,
                                          const QuantizeOptions& options = {}) noexcept;

}  // namespace dtypekit

#endif  // DTYPEKIT_ROUND_THROUGH_HPP_
