// Sets of C++ types, for Dispatch and its kin.
#ifndef DTYPEKIT_SCALARS_TYPE_LIST_HPP_
#define DTYPEKIT_SCALARS_TYPE_LIST_HPP_

#include <type_traits>

#include "dtypekit/scalars/traits.hpp"

namespace dtypekit {

// Its members are types, TypeTags or further lists.
template <class... Members>
struct TypeList {};

// A C++ type and its dtype. A Spec gives a native type the id that it has in a user's schema.
template <class T, class Spec = Traits<T>>
struct TypeTag {
  using type = T;
  static constexpr DTypeInfo kInfo = Spec::kInfo;
  static constexpr DType kDType = kInfo.dtype;
};

namespace detail {

// Appends the TypeTags of `Members` to the list `Done`.
template <class Done, class... Members>
struct Flatten {
  using type = Done;
};
template <class... Done, class T, class... Rest>
struct Flatten<TypeList<Done...>, T, Rest...> : Flatten<TypeList<Done..., TypeTag<T>>, Rest...> {};
template <class... Done, class T, class Spec, class... Rest>
struct Flatten<TypeList<Done...>, TypeTag<T, Spec>, Rest...>
    : Flatten<TypeList<Done..., TypeTag<T, Spec>>, Rest...> {};
template <class... Done, class... Inner, class... Rest>
struct Flatten<TypeList<Done...>, TypeList<Inner...>, Rest...>
    : Flatten<TypeList<Done...>, Inner..., Rest...> {};

template <class Function, class... Tags>
constexpr void ForEach([[maybe_unused]] Function& function, TypeList<Tags...> /*tags*/) {
  // Not a fold expression, which Clang limits to 256 terms.
  [[maybe_unused]] const int in_order[] = {0, (static_cast<void>(function(Tags{})), 0)...};
}

template <class T, class... Set>
constexpr DType FindDType([[maybe_unused]] DType absent = DType::kUndefined) {
  if constexpr (sizeof...(Set) == 0) {
    return Traits<T>::kDType;
  } else {
    DType dtype = absent;
    const auto match = [&](auto tag) {
      if (std::is_same_v<typename decltype(tag)::type, T> && dtype == absent) dtype = tag.kDType;
    };
    ForEach(match, typename Flatten<TypeList<>, Set...>::type{});
    return dtype;
  }
}

}  // namespace detail

// The dtype of T. With a set, it is the one that T first has there, or else kUndefined.
template <class T, class... Set>
inline constexpr DType kDTypeOf = detail::FindDType<std::remove_cv_t<T>, Set...>();

}  // namespace dtypekit

#endif  // DTYPEKIT_SCALARS_TYPE_LIST_HPP_
