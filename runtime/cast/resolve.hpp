// Checks the arguments of a public call, and words its failures.
#ifndef DTYPEKIT_CAST_RESOLVE_HPP_
#define DTYPEKIT_CAST_RESOLVE_HPP_

#include <cstdint>
#include <string_view>

#include "cast/program.hpp"
#include "common/guarded.hpp"
#include "dtypekit/cast.hpp"

namespace dtypekit::internal {

// Null, with a message, if the dtype is unknown.
const DTypeInfo* FindDType(DType dtype, const Registry* registry);

// A program and the names of its dtypes.
struct Resolved {
  const Program* program = nullptr;
  const char* from = "";
  const char* to = "";
};

Status Resolve(DType from, DType to, const CastOptions& options, Resolved* resolved);

// The sizes in bytes must fit a ptrdiff_t, as every object's does.
Status CheckSize(const char* name, std::uint64_t num_elements, std::size_t bits);

// Whether the stream's engine can reach the buffers, and the report if there is one.
Status CheckSides(const Resolved& cast, const Stream& stream, const void* src, const void* dst,
                  const CastReport* report);

// `where` names the element, as in "index 3".
Status FailOutOfRange(const Resolved& cast, const Exact& value, std::string_view where);

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_RESOLVE_HPP_
