#include "cast/catalog.hpp"
#include "dtypekit/kernels/bit_access.hpp"
// FORWARDER
