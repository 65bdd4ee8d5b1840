// The library's programs, which it builds on demand.
#ifndef DTYPEKIT_CAST_PROGRAM_HPP_
#define DTYPEKIT_CAST_PROGRAM_HPP_

#include "cast/catalog.hpp"
#include "dtypekit/kernels/program.hpp"

namespace dtypekit::internal {

// The program and all that it points to are never freed. It has copies of the request's codebooks.
const Program& BuildProgram(const Request& request);

// Builds each program once. Takes no lock, so it is safe in a forked child.
const Program& CachedProgram(const Request& request);

// Changes only the storage of codes that do not fill whole bytes.
inline const Program& RepackingProgram(int bits, Storage from, Storage to, const Catalog* catalog) {
  const Layout codes{IntFormat(bits, false)};
  return CachedProgram({codes, codes, Rounding::kTowardZero, Overflow::kWrap, from, to, catalog});
}

}  // namespace dtypekit::internal

#endif  // DTYPEKIT_CAST_PROGRAM_HPP_
