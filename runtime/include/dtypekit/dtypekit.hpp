// The whole C++17 interface of dtypekit, but for the opt-in type_info.hpp, fmt.hpp and
// cuda_types.hpp.
#ifndef DTYPEKIT_DTYPEKIT_HPP_
#define DTYPEKIT_DTYPEKIT_HPP_

#include "dtypekit/cast.hpp"
#include "dtypekit/dispatch.hpp"
#include "dtypekit/dtype.hpp"
#include "dtypekit/engine.hpp"
#include "dtypekit/enums.hpp"
#include "dtypekit/error.hpp"
#include "dtypekit/foreign_codes.hpp"
#include "dtypekit/immediates.hpp"
#include "dtypekit/math_mode.hpp"
#include "dtypekit/packed_span.hpp"
#include "dtypekit/promote.hpp"
#include "dtypekit/quantize.hpp"
#include "dtypekit/registry.hpp"
#include "dtypekit/round_through.hpp"
#include "dtypekit/scalars.hpp"
#include "dtypekit/tensor.hpp"
#include "dtypekit/value_limits.hpp"

#endif  // DTYPEKIT_DTYPEKIT_HPP_
