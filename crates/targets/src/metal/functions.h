// The functions of Metal's standard library that a compute shader needs, without textures and SIMD groups.
// Floats are computed as doubles and rounded once, which is within each of Metal's bounds.
#pragma once

#include "types.h"

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define INT_MAX __INT_MAX__
#define INT_MIN (-__INT_MAX__ - 1)
#define UINT_MAX (~0U)
#define M_PI_F 3.14159265358979323846F

// Lets the other invocations of the workgroup come to their barriers.
void wait_for_workgroup();

namespace metal {

// A function of each component, in the type T of the first argument's.
#define EACH(name, Result, body, ...)                                                              \
  template <class A, class... B, When<are_numbers<A, B...>> = 0> auto name(const A &a, const B &...b) { \
    using T [[maybe_unused]] = ScalarOf<A>;                                                        \
    return each([](__VA_ARGS__) { return static_cast<Result>(body); }, a, b...);                   \
  }
#define FLOAT_1(name) EACH(name, T, __builtin_##name(x), double x)
#define FLOAT_2(name) EACH(name, T, __builtin_##name(x, y), double x, double y)
FLOAT_1(acos) FLOAT_1(acosh) FLOAT_1(asin) FLOAT_1(asinh) FLOAT_1(atan) FLOAT_1(atanh)
FLOAT_1(ceil) FLOAT_1(cos) FLOAT_1(cosh) FLOAT_1(exp) FLOAT_1(exp2) FLOAT_1(fabs) FLOAT_1(floor)
FLOAT_1(log) FLOAT_1(log10) FLOAT_1(log2) FLOAT_1(rint) FLOAT_1(round) FLOAT_1(sin) FLOAT_1(sinh)
FLOAT_1(sqrt) FLOAT_1(tan) FLOAT_1(tanh) FLOAT_1(trunc)
FLOAT_2(atan2) FLOAT_2(copysign) FLOAT_2(fmax) FLOAT_2(fmin) FLOAT_2(fmod) FLOAT_2(pow)
EACH(powr, T, __builtin_pow(x, y), double x, double y)
EACH(rsqrt, T, 1 / __builtin_sqrt(x), double x)
EACH(fract, T, x - __builtin_floor(x), double x)
EACH(ldexp, T, __builtin_ldexp(x, exponent), double x, int exponent)
EACH(fma, T, __builtin_fma(x, y, z), double x, double y, double z)
EACH(mix, T, x + (y - x) * share, double x, double y, double share)
EACH(step, T, x >= edge, double edge, double x)
EACH(isnan, bool, __builtin_isnan(x), double x)
EACH(isinf, bool, __builtin_isinf(x), double x)
EACH(isfinite, bool, __builtin_isfinite(x), double x)
EACH(isunordered, bool, __builtin_isunordered(x, y), double x, double y)
EACH(isordered, bool, !__builtin_isunordered(x, y), double x, double y)
EACH(isnormal, bool, __builtin_isfinite(x) && __builtin_fabs(x) >= (__is_same(T, half) ? 0x1p-14 : FLT_MIN), double x)
EACH(signbit, bool, __builtin_signbit(x), double x)

template <class T> constexpr bool is_float = __is_same(T, float) || __is_same(T, half);
template <class T> struct is_integral {
  static constexpr bool value = __is_integral(ScalarOf<T>);
};
template <class T> constexpr uint width = 8 * sizeof(T);
template <class T> ulong bits_of(T x) { return static_cast<ulong>(x) & ~0UL >> (64 - width<T>); }

// A writer brings its own `sign` for integers.
template <class A, When<is_float<ScalarOf<A>>> = 0> auto sign(const A &value) {
  return each([](float x) { return static_cast<ScalarOf<A>>(x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0); }, value);
}

// Of a number and a NaN, each gives the number.
EACH(min, T, y < x || x != x ? y : x, T x, T y)
EACH(max, T, y > x || x != x ? y : x, T x, T y)
EACH(clamp, T, min(max(x, low), high), T x, T low, T high)
EACH(min3, T, min(min(x, y), z), T x, T y, T z)
EACH(max3, T, max(max(x, y), z), T x, T y, T z)
EACH(saturate, T, clamp(x, 0, 1), T x)
EACH(select, T, condition ? y : x, T x, T y, bool condition)
template <class T> T magnitude(T x) {
  if constexpr (is_float<T>) {
    return fabs(x);
  } else {
    return static_cast<T>(x > 0 ? x : 0 - bits_of(x));
  }
}
EACH(abs, T, magnitude(x), T x)
inline double smooth(double share) { return share * share * (3 - 2 * share); }
EACH(smoothstep, T, smooth(clamp((x - low) / (high - low), 0, 1)), double low, double high, double x)

EACH(popcount, T, __builtin_popcountl(bits_of(x)), T x)
EACH(clz, T, x == 0 ? width<T> : __builtin_clzl(bits_of(x)) + width<T> - 64, T x)
EACH(ctz, T, x == 0 ? width<T> : __builtin_ctzl(bits_of(x)), T x)
EACH(reverse_bits, T, __builtin_bitreverse64(bits_of(x)) >> (64 - width<T>), T x)
EACH(mulhi, T, static_cast<__int128>(x) * y >> width<T>, T x, T y)
EACH(extract_bits, T, count == 0 ? 0 : static_cast<T>(bits_of(x) << (width<T> - offset - count)) >> (width<T> - count), T x, uint offset, uint count)
EACH(insert_bits, T, count == 0 ? x : x ^ ((x ^ bits_of(y) << offset) & ~0UL >> (64 - count) << offset), T x, T y, uint offset, uint count)

template <class A, class E> auto frexp(const A &value, E &exponents) {
  exponents = each([](double x) { int it = 0; return __builtin_frexp(x, &it), it; }, value);
  return each([](double x) { int it = 0; return static_cast<ScalarOf<A>>(__builtin_frexp(x, &it)); }, value);
}
template <class A, class W> auto modf(const A &value, W &whole) {
  const auto parts = trunc(value);
  const auto fraction = copysign(value - parts, value);
  whole = parts;
  return fraction;
}

template <class A> bool any(const A &value) {
  bool result = false;
  for (int at = 0; at < Shape<A>::lanes; at++) {
    result |= static_cast<bool>(lane(value, at));
  }
  return result;
}
template <class A> bool all(const A &value) { return !any(!value); }

template <class A, class B, When<has_vector<A, B> && is_float<ScalarOf<A>>> = 0> ScalarOf<A> dot(const A &a, const B &b) {
  double sum = 0;
  for (int at = 0; at < Shape<A>::lanes; at++) {
    sum += static_cast<double>(lane(a, at)) * lane(b, at);
  }
  return sum;
}
template <class A> auto length(const A &a) { return sqrt(dot(a, a)); }
template <class A, class B> auto distance(const A &a, const B &b) { return length(a - b); }
template <class A> auto normalize(const A &a) { return a / length(a); }
template <class A, class B> vec<ScalarOf<A>, 3> cross(const A &a, const B &b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class N, class I, class R> auto faceforward(const N &normal, const I &incident, const R &reference) {
  return dot(reference, incident) < 0 ? +normal : -normal;
}
template <class I, class N> auto reflect(const I &incident, const N &normal) {
  return incident - 2 * dot(normal, incident) * normal;
}
template <class I, class N> auto refract(const I &incident, const N &normal, float ratio) {
  const float cosine = dot(normal, incident);
  const float rest = 1 - ratio * ratio * (1 - cosine * cosine);
  return rest < 0 ? incident * 0 : ratio * incident - (ratio * cosine + sqrt(rest)) * normal;
}
template <class T, int N> T determinant(const matrix<T, N, N> &m) {
  if constexpr (N == 2) {
    return m[0][0] * m[1][1] - m[0][1] * m[1][0];
  } else {
    double sum = 0;
    for (int row = 0; row < N; row++) {
      matrix<T, N - 1, N - 1> minor{};
      for (int at = 0; at < (N - 1) * (N - 1); at++) {
        const int own = at % (N - 1);
        minor[at / (N - 1)][own] = m[at / (N - 1) + 1][own < row ? own : own + 1];
      }
      sum += (row % 2 == 0 ? 1 : -1) * static_cast<double>(m[0][row]) * determinant(minor);
    }
    return sum;
  }
}

#define PACKING(name, T, N, least, most)                                                           \
  inline uint pack_float_to_##name(vec<float, N> value) {                                          \
    return as_type<uint>(vec<T, N>(rint(clamp(value, least, 1) * (most))));                        \
  }                                                                                                \
  inline vec<float, N> unpack_##name##_to_float(uint word) {                                       \
    return max(vec<float, N>(as_type<vec<T, N>>(word)) / (most), least);                           \
  }
PACKING(unorm4x8, uchar, 4, 0, 255) PACKING(snorm4x8, signed char, 4, -1, 127)
PACKING(unorm2x16, ushort, 2, 0, 65535) PACKING(snorm2x16, short, 2, -1, 32767)

enum memory_order { memory_order_relaxed, memory_order_seq_cst };
enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4 };
inline mem_flags operator|(mem_flags a, mem_flags b) {
  return static_cast<mem_flags>(static_cast<int>(a) | static_cast<int>(b));
}
inline void threadgroup_barrier(mem_flags /*memory*/) { wait_for_workgroup(); }

template <class T> T atomic_load_explicit(const atomic<T> *place, memory_order /*order*/) { return place->value; }
#define ATOMIC(name, next)                                                                         \
  template <class T> T atomic_##name##_explicit(atomic<T> *place, decltype(T()) operand, memory_order) { \
    const T old = place->value;                                                                    \
    place->value = static_cast<T>(next);                                                           \
    return old;                                                                                    \
  }
ATOMIC(store, operand) ATOMIC(exchange, operand)
ATOMIC(fetch_add, bits_of(old) + bits_of(operand)) ATOMIC(fetch_sub, bits_of(old) - bits_of(operand))
ATOMIC(fetch_and, (old & operand)) ATOMIC(fetch_or, old | operand) ATOMIC(fetch_xor, old ^ operand)
ATOMIC(fetch_min, min(old, operand)) ATOMIC(fetch_max, max(old, operand))
template <class T>
bool atomic_compare_exchange_weak_explicit(atomic<T> *place, T *expected, decltype(T()) operand,
                                           memory_order /*success*/, memory_order /*failure*/) {
  const bool is_equal = place->value == *expected;
  *expected = place->value;
  place->value = is_equal ? operand : place->value;
  return is_equal;
}

namespace fast {
using namespace metal;
}
namespace precise {
using namespace metal;
}
} // namespace metal
