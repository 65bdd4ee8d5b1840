#ifndef MATVEC_HPP_
#define MATVEC_HPP_

#include <cstddef>

namespace rt {

// y = weights * x, where `weights` has rows * columns values of fp8, row after row.
void MatVec(const void* weights, std::size_t rows, std::size_t columns, const float* x, float* y);

}  // namespace rt

#endif  // MATVEC_HPP_
