// The operations that IEEE 754 makes the same on every machine. Everything else in rng/ is built from them.
// NVRTC has no standard library, so no header that it sees includes one.
#pragma once

// The CPU back end compiles these headers once per instruction set. Each copy needs a namespace of its own, or the
// linker would pick one of them for all.
#ifndef MCSIM_ISA
#define MCSIM_ISA portable
#endif

#ifdef __CUDACC__
#define MCSIM_INLINE __device__ __forceinline__
#define MCSIM_CALLED inline __device__ __noinline__
#define MCSIM_TABLE static __constant__  // a literal costs two moves on the GPU, a constant none
#define MCSIM_UNROLL _Pragma("unroll")
#else
#define MCSIM_INLINE inline __attribute__((always_inline))
#define MCSIM_CALLED inline
#define MCSIM_TABLE inline constexpr
#define MCSIM_UNROLL _Pragma("GCC unroll 32")
#endif

namespace mcsim::rng::inline MCSIM_ISA {

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#ifdef __CUDACC__
MCSIM_INLINE u64 bits(double x) { return static_cast<u64>(__double_as_longlong(x)); }
MCSIM_INLINE double real(u64 word) { return __longlong_as_double(static_cast<i64>(word)); }
MCSIM_INLINE double fma(double a, double b, double c) { return __fma_rn(a, b, c); }
MCSIM_INLINE double sqrt(double x) { return __dsqrt_rn(x); }
MCSIM_INLINE double abs(double x) { return ::fabs(x); }
MCSIM_INLINE double floor(double x) { return ::floor(x); }
MCSIM_INLINE double ceil(double x) { return ::ceil(x); }
/// Ties go to the even neighbour, as in Python.
MCSIM_INLINE double round(double x) { return ::rint(x); }
#else
MCSIM_INLINE u64 bits(double x) { return __builtin_bit_cast(u64, x); }
MCSIM_INLINE double real(u64 word) { return __builtin_bit_cast(double, word); }
MCSIM_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
MCSIM_INLINE double sqrt(double x) { return __builtin_sqrt(x); }
MCSIM_INLINE double abs(double x) { return __builtin_fabs(x); }
MCSIM_INLINE double floor(double x) { return __builtin_floor(x); }
MCSIM_INLINE double ceil(double x) { return __builtin_ceil(x); }
/// Ties go to the even neighbour, as in Python.
MCSIM_INLINE double round(double x) { return __builtin_rint(x); }
#endif

MCSIM_INLINE double infinity() { return real(0x7ff0000000000000ULL); }
/// Machines differ in the sign and payload of a NaN, so nothing may depend on either.
MCSIM_INLINE double not_a_number() { return real(0x7ff8000000000000ULL); }
MCSIM_INLINE bool is_nan(double x) { return x != x; }

}  // namespace mcsim::rng::inline MCSIM_ISA
