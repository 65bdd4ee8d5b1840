// Explains a value that failed Overflow::kError.
#ifndef DTYPEKIT_ARRAYS_REFUSAL_HPP_
#define DTYPEKIT_ARRAYS_REFUSAL_HPP_

#include <cstddef>
#include <cstdint>

#include "arrays/array_file.hpp"
#include "dtypekit/convert.hpp"

namespace dtypekit::arrays {

// For element `index` of `chunk`, which starts at element `first_element` of the output. The
// message has the place, the value, the range and the options that allow it.
RefusedValue Refuse(const std::byte* chunk, std::uint64_t index, std::uint64_t first_element,
                    const ArrayFile& from, const ArrayFile& to, const CastOptions& options);

}  // namespace dtypekit::arrays

#endif  // DTYPEKIT_ARRAYS_REFUSAL_HPP_
