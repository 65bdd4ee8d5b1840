/* Stands in for the system's headers, which are not read: what enums take from them. */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __SIZE_TYPE__ size_t;
#ifdef __cplusplus
namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::size_t;
using ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
template <typename T>
struct numeric_limits {  // of integers; protoc's C++ enums end with these
  static constexpr T min() { return T(-1) < 0 ? T(1ULL << (8 * sizeof(T) - 1)) : T(0); }
  static constexpr T max() { return T(~min()); }
};
}  // namespace std
#endif

#define CHAR_BIT __CHAR_BIT__
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (__INT_MAX__ * 2U + 1U)
#define INT8_MAX __INT8_MAX__
#define INT16_MAX __INT16_MAX__
#define INT32_MAX __INT32_MAX__
#define INT32_MIN (-__INT32_MAX__ - 1)
#define UINT8_MAX __UINT8_MAX__
#define UINT16_MAX __UINT16_MAX__
#define UINT32_MAX __UINT32_MAX__

#ifdef __OBJC__
typedef long NSInteger;
typedef unsigned long NSUInteger;
#define NS_ENUM(type, name) \
  enum name : type name;    \
  enum name : type
#define NS_CLOSED_ENUM NS_ENUM
#define NS_OPTIONS NS_ENUM
#define CF_ENUM NS_ENUM
#define NS_ASSUME_NONNULL_BEGIN
#define NS_ASSUME_NONNULL_END
#define NS_REFINED_FOR_SWIFT
#define NS_SWIFT_NAME(...)
#define API_AVAILABLE(...)
#define API_DEPRECATED(...)
#define API_UNAVAILABLE(...)
#endif
