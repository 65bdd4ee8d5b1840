#include "cast/catalog.hpp"
#include "cast/kernels/export.hpp"
#include "dtypekit/kernels/lanes-inl.h"
// FORWARDER
