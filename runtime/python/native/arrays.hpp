// Reads and makes plain NumPy, PyTorch and packed arrays without a call into Python code. Whatever
// else an array may be takes the *indirect way*, through the package's modules.
#ifndef DTYPEKIT_PYTHON_NATIVE_ARRAYS_HPP_
#define DTYPEKIT_PYTHON_NATIVE_ARRAYS_HPP_

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "python/native/capi.hpp"
#include "python/native/memo.hpp"
#include "python/native/operand.hpp"

namespace dtypekit::python {

// Made by the first cast, since the modules that it needs import this one.
struct Helpers {
  nb::object indirect = nb::module_::import_("dtypekit._indirect");
  nb::object unplanned = nb::module_::import_("dtypekit._quantize");
  nb::object packed_type = indirect.attr("PackedArray");
  Attribute packed_data{packed_type, "_data"};
  Attribute packed_dtype{packed_type, "_dtype"};
  Attribute packed_shape{packed_type, "_shape"};
  nb::object byte = indirect.attr("BYTE");
  Memo direct_info{indirect.attr("direct_info")};
  Memo rounding{indirect.attr("rounding_value")};
  Memo overflow{indirect.attr("overflow_value")};
};

Helpers& TheHelpers();

// Null for a dtype that needs the indirect way.
Type* DirectType(nb::handle dtype);
// The data of a PackedArray, which keeps it alive. Null for anything else.
PyObject* AsPacked(nb::handle object);

// kFresh is an array that the call has just made.
enum class Access : std::uint8_t { kRead, kWrite, kFresh };
// Room for a shape that the array does not hold itself.
using Shape = std::array<std::int64_t, kMaxRank>;

// Reads the arrays of one call.
class Reader {
 public:
  // Empty if the array needs the indirect way.
  std::optional<Operand> operator()(nb::handle object, Access access, Shape& shape);

 private:
  std::optional<Operand> ReadPlain(nb::handle object, Access access, Shape& shape);

  bool is_unwatched_ = false;  // PyTorch is asked about tracers once
};

// A row-major array of `like`'s library, or None if that lacks the dtype. With `as_like`, it has
// that array's shape and memory order.
nb::object Empty(nb::handle like, bool as_like, std::span<const std::int64_t> sizes, Type& type);
// The same in a third of the time, for a `like` on the CPU and a dtype of whole bytes.
nb::object EmptyOnCpu(nb::handle like, std::span<const std::int64_t> sizes, Type& type);
// For the result of a cast from `x`, which a Reader has made `src` of.
nb::object Allocate(nb::handle x, const Operand& src, Type& to, bool packed);

// Draws `seed` from PyTorch's generator if `x`, which a Reader has taken, holds a tensor. False if
// that needs the indirect way.
bool DrawSeedFor(nb::handle x, std::uint64_t& seed);

// PyTorch's current one.
Stream TorchStream(int gpu);

}  // namespace dtypekit::python

#endif  // DTYPEKIT_PYTHON_NATIVE_ARRAYS_HPP_
