// A view of values that lie in a bit stream, lowest bits first (Storage::kPacked).
#ifndef DTYPEKIT_PACKED_SPAN_HPP_
#define DTYPEKIT_PACKED_SPAN_HPP_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ostream>
#include <type_traits>

#include "dtypekit/scalars/real.hpp"

namespace dtypekit {
namespace scalars {
template <class T>
class PackedReference;
}

namespace detail {

template <class T>
struct Operand<scalars::PackedReference<T>> {
  using Type = T;
};

// Where value `index` lies. It reaches into further bytes only if the width does not divide 8.
template <class T>
struct PackedPlace {
  static constexpr unsigned kWidth = Traits<T>::kFormat.width_bits;
  static_assert(kWidth % 8 != 0, "values of whole bytes lie in plain arrays");

  static constexpr unsigned kPerByte = kWidth < 8 ? 8 / kWidth : 1;

  DTYPEKIT_CONSTEXPR explicit PackedPlace(std::size_t index)
      : byte(8 % kWidth == 0 ? index / kPerByte : index / 8 * kWidth + index % 8 * kWidth / 8),
        shift(static_cast<unsigned>(index * kWidth % 8)) {}

  // Whether the value has bits in the i-th byte after its first.
  DTYPEKIT_CONSTEXPR bool Reaches(unsigned i) const {
    return 8 % kWidth != 0 && kWidth + 7 > 8 * i && shift + kWidth > 8 * i;
  }

  DTYPEKIT_CONSTEXPR T Load(const std::uint8_t* data) const {
    unsigned window = data[byte];
    if (Reaches(1)) window |= unsigned{data[byte + 1]} << 8;
    if (Reaches(2)) window |= unsigned{data[byte + 2]} << 16;
    return T::FromBits(static_cast<typename T::Bits>(window >> shift));
  }
  DTYPEKIT_CONSTEXPR void Store(std::uint8_t* data, T value) const {
    const unsigned keep = ~(((1U << kWidth) - 1) << shift);
    const unsigned bits = unsigned{value.bits()} << shift;
    const auto store = [&](unsigned i) {
      data[byte + i] = static_cast<std::uint8_t>((data[byte + i] & keep >> 8 * i) | bits >> 8 * i);
    };
    store(0);
    if (Reaches(1)) store(1);
    if (Reaches(2)) store(2);
  }

  std::size_t byte;
  unsigned shift;
};

}  // namespace detail

namespace scalars {

// Stands in for a T&, as std::vector<bool>::reference does for a bool&.
template <class T>
class PackedReference : public RealInterface<PackedReference<T>, T> {
 public:
  DTYPEKIT_CONSTEXPR PackedReference(std::uint8_t* data, std::size_t index)
      : data_(data), place_(index) {}
  constexpr PackedReference(const PackedReference&) = default;

  DTYPEKIT_CONSTEXPR T get() const { return place_.Load(data_); }
  DTYPEKIT_CONSTEXPR operator T() const { return get(); }

  // Assignment writes through. It is const because the iterator concepts of C++20 ask for that.
  DTYPEKIT_CONSTEXPR const PackedReference& operator=(T value) const {
    place_.Store(data_, value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it stores the value that it has read
  DTYPEKIT_CONSTEXPR const PackedReference& operator=(const PackedReference& other) const {
    return *this = other.get();
  }

  friend DTYPEKIT_CONSTEXPR void swap(PackedReference a, PackedReference b) {
    const T old = a;
    a = b;
    b = old;
  }
  friend std::ostream& operator<<(std::ostream& stream, const PackedReference& reference) {
    return stream << reference.get();
  }

 private:
  std::uint8_t* data_;
  detail::PackedPlace<T> place_;
};

}  // namespace scalars

// T is a scalar class of 1 to 7 or 9 to 15 bits, const for a read-only view. It touches only the
// bits of its own values, but in whole bytes: two threads must not write values that share one.
template <class T>
class PackedSpan {
  static constexpr bool kIsConst = std::is_const_v<T>;
  using Byte = std::conditional_t<kIsConst, const std::uint8_t, std::uint8_t>;
  using Void = std::conditional_t<kIsConst, const void, void>;

 public:
  using value_type = std::remove_const_t<T>;
  using reference = std::conditional_t<kIsConst, value_type, scalars::PackedReference<value_type>>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;

  class iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = PackedSpan::value_type;
    using reference = PackedSpan::reference;
    using difference_type = std::ptrdiff_t;
    using pointer = void;

    constexpr iterator() = default;

    DTYPEKIT_CONSTEXPR reference operator*() const {
      if constexpr (kIsConst) {
        return detail::PackedPlace<value_type>(static_cast<size_type>(index_)).Load(data_);
      } else {
        return {data_, static_cast<size_type>(index_)};
      }
    }
    DTYPEKIT_CONSTEXPR reference operator[](difference_type n) const { return *(*this + n); }

    DTYPEKIT_CONSTEXPR iterator& operator+=(difference_type n) { return *this = *this + n; }
    DTYPEKIT_CONSTEXPR iterator& operator-=(difference_type n) { return *this = *this - n; }
    DTYPEKIT_CONSTEXPR iterator& operator++() { return *this += 1; }
    DTYPEKIT_CONSTEXPR iterator& operator--() { return *this -= 1; }
    DTYPEKIT_CONSTEXPR iterator operator++(int) { return ++*this - 1; }
    DTYPEKIT_CONSTEXPR iterator operator--(int) { return --*this + 1; }

    friend DTYPEKIT_CONSTEXPR iterator operator+(iterator it, difference_type n) {
      it.index_ += n;
      return it;
    }
    friend DTYPEKIT_CONSTEXPR iterator operator+(difference_type n, iterator it) { return it + n; }
    friend DTYPEKIT_CONSTEXPR iterator operator-(iterator it, difference_type n) { return it + -n; }
    friend DTYPEKIT_CONSTEXPR difference_type operator-(iterator a, iterator b) {
      return a.index_ - b.index_;
    }
    friend DTYPEKIT_CONSTEXPR bool operator==(iterator a, iterator b) {
      return a.index_ == b.index_;
    }
    friend DTYPEKIT_CONSTEXPR bool operator!=(iterator a, iterator b) {
      return a.index_ != b.index_;
    }
    friend DTYPEKIT_CONSTEXPR bool operator<(iterator a, iterator b) { return a.index_ < b.index_; }
    friend DTYPEKIT_CONSTEXPR bool operator>(iterator a, iterator b) { return a.index_ > b.index_; }
    friend DTYPEKIT_CONSTEXPR bool operator<=(iterator a, iterator b) {
      return a.index_ <= b.index_;
    }
    friend DTYPEKIT_CONSTEXPR bool operator>=(iterator a, iterator b) {
      return a.index_ >= b.index_;
    }

   private:
    friend PackedSpan;
    DTYPEKIT_CONSTEXPR iterator(Byte* data, size_type index)
        : data_(data), index_(static_cast<difference_type>(index)) {}

    Byte* data_ = nullptr;
    difference_type index_ = 0;
  };

  constexpr PackedSpan() = default;
  // Values [offset, offset + size) of the stream that starts at `data`.
  DTYPEKIT_CONSTEXPR PackedSpan(Byte* data, size_type size, size_type offset = 0)
      : data_(data), size_(size), offset_(offset) {}
  PackedSpan(Void* data, size_type size, size_type offset = 0)
      : PackedSpan(static_cast<Byte*>(data), size, offset) {}
  template <class U, std::enable_if_t<kIsConst && std::is_same_v<U, value_type>, int> = 0>
  DTYPEKIT_CONSTEXPR PackedSpan(const PackedSpan<U>& other)
      : PackedSpan(other.data(), other.size(), other.offset()) {}

  // The bytes that a stream of `size` values takes.
  static DTYPEKIT_CONSTEXPR size_type SizeBytes(size_type size) {
    const detail::PackedPlace<value_type> end(size);
    return end.byte + (end.shift != 0 ? 1 : 0);
  }

  DTYPEKIT_CONSTEXPR Byte* data() const { return data_; }
  DTYPEKIT_CONSTEXPR size_type offset() const { return offset_; }
  DTYPEKIT_CONSTEXPR size_type size() const { return size_; }
  DTYPEKIT_CONSTEXPR bool empty() const { return size_ == 0; }
  DTYPEKIT_CONSTEXPR iterator begin() const { return {data_, offset_}; }
  DTYPEKIT_CONSTEXPR iterator end() const { return {data_, offset_ + size_}; }

  // As with std::span, indices are not checked.
  DTYPEKIT_CONSTEXPR reference operator[](size_type index) const {
    return *iterator(data_, offset_ + index);
  }
  DTYPEKIT_CONSTEXPR PackedSpan subspan(size_type first, size_type count) const {
    return {data_, count, offset_ + first};
  }

 private:
  Byte* data_ = nullptr;
  size_type size_ = 0;
  size_type offset_ = 0;
};

}  // namespace dtypekit

#ifdef __cpp_lib_ranges
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<dtypekit::PackedSpan<T>> = true;
#endif

#endif  // DTYPEKIT_PACKED_SPAN_HPP_
