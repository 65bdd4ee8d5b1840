// Casts a nest that is not two plain arrays.
#ifndef DTYPEKIT_CAST_TENSOR_WALK_HPP_
#define DTYPEKIT_CAST_TENSOR_WALK_HPP_

#include "cast/tensor/nest.hpp"

namespace dtypekit::internal {

// `program` has whole bytes on both sides. With `in_order`, tiles follow the row-major index, which
// the noise and the index of a failure need. With `counts`, the result has its counts.
CastReport CastInTiles(const Nest& nest, const Program& program, const CastOptions& options,
                       bool in_order, bool counts);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_TENSOR_WALK_HPP_
