#include "cast/catalog.hpp"
#include "dtypekit/kernels/lane_tables.hpp"
// FORWARDER
