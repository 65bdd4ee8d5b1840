#ifndef DTYPEKIT_COMMON_DIVIDE_UP_HPP_
#define DTYPEKIT_COMMON_DIVIDE_UP_HPP_

#include <type_traits>

namespace dtypekit {

// For a >= 0 and b > 0. It cannot overflow, so sizes may come straight from a file.
template <class T>
constexpr T DivideUp(T a, std::type_identity_t<T> b) {
  return (a / b) + (a % b != 0 ? 1 : 0);
}

}  // namespace dtypekit

#endif  // DTYPEKIT_COMMON_DIVIDE_UP_HPP_
