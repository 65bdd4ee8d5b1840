#include "cast/catalog.hpp"
#include "dtypekit/kernels/float_state.hpp"
// FORWARDER
