// A place in a schema's files.
#ifndef DTYPEKIT_SCHEMA_LOCATION_HPP_
#define DTYPEKIT_SCHEMA_LOCATION_HPP_

#include <string>

namespace dtypekit::schema {

struct Location {
  std::string file;
  int line = 0;  // 0 for the whole file
};

}  // namespace dtypekit::schema

#endif  // DTYPEKIT_SCHEMA_LOCATION_HPP_
