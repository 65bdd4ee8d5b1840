// Formatters of the scalar classes, for std::format where the standard library has it. fmt.hpp
// gives the same ones to {fmt}. `Base` is a formatter of that library.
#ifndef DTYPEKIT_SCALARS_FORMAT_HPP_
#define DTYPEKIT_SCALARS_FORMAT_HPP_

#include <string_view>
#include <type_traits>

// libc++ had std::format two versions before it said so.
#if __cplusplus >= 202002L && !defined(__CUDACC__)
#include <version>
#if defined(__cpp_lib_format) || (defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 170000)
#include <format>
#define DTYPEKIT_HAS_STD_FORMAT
#endif
#endif

#include "dtypekit/scalars/text.hpp"

namespace dtypekit::detail {

// Takes the format specifications of double. Without a precision or a presentation type it
// shows the shortest digits of T, and otherwise its exact value.
template <class T, class Base>
class FloatFormatter {
 public:
  template <class Context>
  constexpr auto parse(Context& context) {
    const auto first = context.begin();
    const auto last = base_.parse(context);
    for (auto at = first; at != last; ++at) {
      const bool is_fill = at + 1 != last && (at[1] == '<' || at[1] == '^' || at[1] == '>');
      if (*at == '.' && !is_fill) is_exact_ = true;
    }
    constexpr std::string_view kTypes = "aAeEfFgG";
    if (first != last && kTypes.find(last[-1]) != std::string_view::npos) is_exact_ = true;
    return last;
  }

  template <class Context>
  auto format(T value, Context& context) const {
    auto shown = Convert<double>(value);
    if (!is_exact_) {
      const Text text = Print(value);
      ReadDouble(text.view().data(), text.view().data() + text.view().size(), shown);
    }
    return base_.format(shown, context);
  }

 private:
  Base base_;
  bool is_exact_ = false;
};

template <class T, class Base>
struct IntegerFormatter : Base {
  template <class Context>
  auto format(T value, Context& context) const {
    return Base::format(IntegerOf(value), context);
  }
};

// Takes the format specifications of a string.
template <class Base>
struct TextFormatter : Base {
  template <class T, class Context>
  auto format(const T& value, Context& context) const {
    if constexpr (kIsScalarClass<T>) {
      return Base::format(Print(value).view(), context);
    } else {
      return Base::format(value.DumpText(), context);
    }
  }
};

template <class T, template <class...> class Formatter>
using RealFormatter =
    std::conditional_t<Traits<T>::kFormat.IsIntegral(), IntegerFormatter<T, Formatter<IntFor<T>>>,
                       FloatFormatter<T, Formatter<double>>>;

}  // namespace dtypekit::detail

#ifdef DTYPEKIT_HAS_STD_FORMAT
// NOLINTBEGIN(bugprone-std-namespace-modification): specialisations for our own types
template <class Spec>
struct std::formatter<dtypekit::scalars::Real<Spec>>
    : dtypekit::detail::RealFormatter<dtypekit::scalars::Real<Spec>, std::formatter> {};
template <class Spec>
struct std::formatter<dtypekit::scalars::Complex<Spec>>
    : dtypekit::detail::TextFormatter<std::formatter<std::string_view>> {};
template <class Spec>
struct std::formatter<dtypekit::scalars::Opaque<Spec>>
    : dtypekit::detail::TextFormatter<std::formatter<std::string_view>> {};
// NOLINTEND(bugprone-std-namespace-modification)
#endif

#endif  // DTYPEKIT_SCALARS_FORMAT_HPP_
