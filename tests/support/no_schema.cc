// A build without the schema library has no tables for a Registry to release.
#include "dtypekit/registry.hpp"

dtypekit::Registry::~Registry() = default;
