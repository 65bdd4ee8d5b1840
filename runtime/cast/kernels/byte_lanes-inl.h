#include "cast/catalog.hpp"
#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/byte_lanes-inl.h"
// FORWARDER
