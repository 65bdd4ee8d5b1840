#include "cast/catalog.hpp"
#include "dtypekit/kernels/prefetcher.hpp"
// FORWARDER
