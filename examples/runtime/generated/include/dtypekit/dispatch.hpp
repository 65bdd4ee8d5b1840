// From a dtype to its C++ type, at compile time and at run time.
#ifndef DTYPEKIT_DISPATCH_HPP_
#define DTYPEKIT_DISPATCH_HPP_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "dtypekit/expected.hpp"
#include "dtypekit/scalars.hpp"
#include "dtypekit/scalars/type_list.hpp"

namespace dtypekit {
namespace detail {

// The TypeTags of the given types and lists, or of all built-in dtypes if none is given.
template <class... Set>
using TagsOf =
    typename Flatten<TypeList<>,
                     std::conditional_t<sizeof...(Set) == 0, AllTypes, TypeList<Set...>>>::type;

template <DType kDType, class Tags>
struct FindTag {
  static_assert(sizeof(Tags) == 0, "the dtype is not in the set; name its schema's AllTypes");
};
template <DType kDType, class Tag, class... Rest>
struct FindTag<kDType, TypeList<Tag, Rest...>>
    : std::conditional_t<Tag::kDType == kDType, Tag, FindTag<kDType, TypeList<Rest...>>> {};

// `Tags` under the ids that their types have in `All`, which is a schema's AllTypes.
template <class Tags, class All>
struct Renumber;
template <class... Tags, class All>
struct Renumber<TypeList<Tags...>, All> {
  template <class Tag>
  using Own = FindTag<FindDType<typename Tag::type, All>(DType{-1}), TagsOf<All>>;
  using type = TypeList<
      std::conditional_t<Tags::kInfo.has_own_id, Tags, TypeTag<typename Tags::type, Own<Tags>>>...>;
};

template <class Result, class Tag, class Function>
constexpr Expected<Result> CallWith(Function& function) {
  static_assert(std::is_same_v<std::decay_t<decltype(function(Tag{}))>, Result>,
                "the function must return one type for all dtypes");
  if constexpr (std::is_void_v<Result>) {
    function(Tag{});
    return {};
  } else {
    return function(Tag{});
  }
}

template <class Function, class Tags>
struct Dispatcher;
template <class Function, class First, class... Rest>
struct Dispatcher<Function, TypeList<First, Rest...>> {
  using Result = std::decay_t<std::invoke_result_t<Function&, First>>;
  static constexpr std::size_t kSize = 1 + sizeof...(Rest);
  static constexpr DType kDTypes[kSize] = {First::kDType, Rest::kDType...};
  static constexpr Expected<Result> (*kCalls[kSize])(Function&) = {
      CallWith<Result, First, Function>, CallWith<Result, Rest, Function>...};

  static constexpr std::size_t Offset(DType dtype) {
    return static_cast<std::uint32_t>(dtype) - static_cast<std::uint32_t>(First::kDType);
  }
  // The leading dtypes with consecutive ids need no search. In AllTypes that is all of them.
  static constexpr std::size_t CountDense() {
    std::size_t count = 1;
    while (count < kSize && Offset(kDTypes[count]) == count) ++count;
    return count;
  }

  static constexpr Expected<Result> Run(DType dtype, Function& function) {
    constexpr std::size_t kNumDense = CountDense();
    if (Offset(dtype) < kNumDense) return kCalls[Offset(dtype)](function);
    for (std::size_t i = kNumDense; i < kSize; ++i) {
      if (kDTypes[i] == dtype) return kCalls[i](function);
    }
    if constexpr (First::kInfo.has_own_id) {
      Failure::Argument id;
      id.number = static_cast<std::int32_t>(dtype);
      return Failure{Status::kUnknownDtype, "dtype {} is not among those that this call handles",
                     id};
    }
    return Failure{InfoOf(dtype) != nullptr ? Status::kUnimplemented : Status::kUnknownDtype,
                   "dtype {} is not among those that this call handles", dtype};
  }
};

}  // namespace detail

// In all three, `Set` is any mix of types and TypeLists, and is AllTypes if left out. Where it has
// a dtype twice, the first type counts.

template <DType kDType, class... Set>
using TypeOf = typename detail::FindTag<kDType, detail::TagsOf<Set...>>::type;

// Calls `function` with the TypeTag of `dtype`, and returns an Expected of its result. Outside
// the set it fails: with kUnimplemented for a built-in dtype, and otherwise with kUnknownDtype.
template <class... Set, class Function>
constexpr auto Dispatch(DType dtype, Function&& function) {
  return detail::Dispatcher<Function, detail::TagsOf<Set...>>::Run(dtype, function);
}

// Calls `function` with each TypeTag in turn.
template <class... Set, class Function>
constexpr void ForEachType(Function&& function) {
  detail::ForEach(function, detail::TagsOf<Set...>{});
}

}  // namespace dtypekit

#endif  // DTYPEKIT_DISPATCH_HPP_
