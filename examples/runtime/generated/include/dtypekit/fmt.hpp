// Formatters for {fmt} 10 or later. Only this header needs that library.
#ifndef DTYPEKIT_FMT_HPP_
#define DTYPEKIT_FMT_HPP_

#include <fmt/format.h>

#include "dtypekit/scalar.hpp"
#include "dtypekit/scalars.hpp"

namespace dtypekit::detail {

template <class T>
using FmtFormatter = fmt::formatter<T>;
using FmtTextFormatter = TextFormatter<fmt::formatter<fmt::string_view>>;

}  // namespace dtypekit::detail

template <class Spec>
struct fmt::formatter<dtypekit::scalars::Real<Spec>>
    : dtypekit::detail::RealFormatter<dtypekit::scalars::Real<Spec>,
                                      dtypekit::detail::FmtFormatter> {};
template <class Spec>
struct fmt::formatter<dtypekit::scalars::Complex<Spec>> : dtypekit::detail::FmtTextFormatter {};
template <class Spec>
struct fmt::formatter<dtypekit::scalars::Opaque<Spec>> : dtypekit::detail::FmtTextFormatter {};
template <class T, class Spec>
struct fmt::formatter<dtypekit::Immediate<T, Spec>> : dtypekit::detail::FmtTextFormatter {};
template <>
struct fmt::formatter<dtypekit::Scalar> : dtypekit::detail::FmtTextFormatter {};

#endif  // DTYPEKIT_FMT_HPP_
