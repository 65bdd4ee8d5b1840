// What is known about a dtype, whether it is built in, generated or loaded at run time.
#ifndef DTYPEKIT_DTYPE_INFO_HPP_
#define DTYPEKIT_DTYPE_INFO_HPP_

#include <cstddef>
#include <cstdint>

#include "dtypekit/layout.hpp"

namespace dtypekit {

enum class DType : std::int32_t;  // dtype.hpp
enum class Kind : std::int32_t;   // enums.hpp

// A view of an array that someone else keeps alive.
template <typename T>
class List {
 public:
  constexpr List() = default;
  constexpr List(const T* data, std::size_t size) : data_(data), size_(size) {}
  template <std::size_t kSize>
  constexpr List(const T (&array)[kSize]) : data_(array), size_(kSize) {}

  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T& operator[](std::size_t index) const { return data_[index]; }
  constexpr const T& front() const { return data_[0]; }
  constexpr const T& back() const { return data_[size_ - 1]; }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

struct DTypeInfo {
  DType dtype;
  const char* name;
  Kind kind;
  Layout layout;
  const char* cpp_type;  // a native type, or the generated class without its namespace
  List<const char*> aliases;
  const char* doc;
  // Its schema stands alone and gives it an id below 1000, which a built-in dtype may have too.
  bool has_own_id = false;

  // The id, or for an own id its complement: equal to a built-in id only for that very dtype.
  constexpr DType UniqueId() const {
    return has_own_id ? static_cast<DType>(~static_cast<std::int32_t>(dtype)) : dtype;
  }
};

}  // namespace dtypekit

#endif  // DTYPEKIT_DTYPE_INFO_HPP_
