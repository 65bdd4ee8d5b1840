// How the functions of the header-only code are declared.
#ifndef DTYPEKIT_MACROS_HPP_
#define DTYPEKIT_MACROS_HPP_

// Without a flag, nvcc lets device code call only functions that are marked for it.
#ifdef __CUDACC__
#define DTYPEKIT_CONSTEXPR __host__ __device__ constexpr
#else
#define DTYPEKIT_CONSTEXPR constexpr
#endif

// Inlining also keeps the linker from sharing code between files built for different CPUs.
#define DTYPEKIT_INLINE [[gnu::always_inline]] DTYPEKIT_CONSTEXPR

#define DTYPEKIT_UNLIKELY(condition) __builtin_expect(condition, 0)

#endif  // DTYPEKIT_MACROS_HPP_
