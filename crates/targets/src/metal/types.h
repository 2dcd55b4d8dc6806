// The types of Metal's standard library that a compute shader needs. The facts are those of the Metal
// Shading Language Specification: a vector of three has the size of four unless it is packed, a comparison
// of vectors gives booleans, and a shift takes its count modulo the width.
#pragma once

// Expands to a SWIZZLE for each one that the shader may have.
#ifndef SWIZZLES
#define SWIZZLES SWIZZLE(yx, 1, 0)
#endif

#define SCALAR_NAMES                                                                               \
  using uchar = unsigned char;                                                                     \
  using ushort = unsigned short;                                                                   \
  using uint = unsigned;                                                                           \
  using ulong = unsigned long;                                                                     \
  using size_t = unsigned long;                                                                    \
  using int8_t = signed char;                                                                      \
  using int16_t = short;                                                                           \
  using int32_t = int;                                                                             \
  using int64_t = long;                                                                            \
  using uint8_t = uchar;                                                                           \
  using uint16_t = ushort;                                                                         \
  using uint32_t = uint;                                                                           \
  using uint64_t = ulong;

namespace metal {
SCALAR_NAMES

template <bool Condition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> {
  using type = T;
};
template <bool Condition> using When = typename enable_if<Condition, int>::type;

// A float of 16 bits, which is rounded to the nearest after each operation.
struct half {
  ushort bits;
  half() = default;
  template <class T, When<__is_arithmetic(T)> = 0> half(T number) {
    const auto exact = static_cast<double>(number);
    const double size = __builtin_fabs(exact);
    int exponent = 0;
    __builtin_frexp(size, &exponent);
    exponent = exponent < -13 || size == 0 ? -13 : exponent;
    const double steps = __builtin_rint(__builtin_ldexp(size, 11 - exponent));
    const int finite = size < 65520 ? (exponent + 13) * 1024 + static_cast<int>(steps) : 0x7c00;
    bits = (__builtin_isnan(exact) ? 0x7e00 : finite) | (__builtin_signbit(exact) ? 0x8000 : 0);
  }
  operator float() const {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float special = fraction != 0 ? __builtin_nanf("") : __builtin_inff();
    const float size = exponent == 31  ? special
                       : exponent == 0 ? __builtin_ldexpf(fraction, -24)
                                       : __builtin_ldexpf(fraction + 1024, exponent - 25);
    return (bits & 0x8000) != 0 ? -size : size;
  }
  half operator-() const { return -static_cast<float>(*this); }
};

template <class T, int N, bool IsPacked> struct Vector;
template <class T, int N> using vec = Vector<T, N, false>;
template <class T, int N> using packed_vec = Vector<T, N, true>;

// The type of the components of a scalar or a vector, and their number. Any other type has none.
template <class T> struct Shape {
  using Scalar = T;
  static constexpr int lanes = __is_arithmetic(T) || __is_same(T, half) ? 1 : 0;
};
template <class T, int N, bool IsPacked> struct Shape<Vector<T, N, IsPacked>> {
  using Scalar = T;
  static constexpr int lanes = N;
};
template <class T> using ScalarOf = typename Shape<T>::Scalar;
template <class... A> constexpr bool are_numbers = ((Shape<A>::lanes > 0) && ...);
template <class... A> constexpr bool has_vector = are_numbers<A...> && ((Shape<A>::lanes > 1) || ...);

// Component `at` of a vector. A scalar stands for each.
template <class A> ScalarOf<A> lane(const A &value, int at) {
  if constexpr (Shape<A>::lanes > 1) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): it cannot fold the count in `each`.
    return value[at];
  } else {
    return value;
  }
}

#define COMPONENT(name, colour)                                                                    \
  union {                                                                                          \
    T name, colour;                                                                                \
  };
template <class T, int N> struct Components;
template <class T> struct Components<T, 2> {
  COMPONENT(x, r) COMPONENT(y, g)
};
template <class T> struct Components<T, 3> {
  COMPONENT(x, r) COMPONENT(y, g) COMPONENT(z, b)
};
template <class T> struct Components<T, 4> {
  COMPONENT(x, r) COMPONENT(y, g) COMPONENT(z, b) COMPONENT(w, a)
};

#define SWIZZLE(name, ...)                                                                         \
  auto get_##name() const { return gather<__VA_ARGS__>(); }                                        \
  void put_##name(vec<T, sizeof(#name) - 1> value) { scatter<__VA_ARGS__>(value); }                \
  __declspec(property(get = get_##name, put = put_##name)) vec<T, sizeof(#name) - 1> name;

template <class T, int N, bool IsPacked>
struct alignas(sizeof(T) * (IsPacked ? 1 : N + N % 2)) Vector : Components<T, N> {
  Vector() = default;
  Vector(const Vector &) = default;
  template <class A, When<Shape<A>::lanes == 1> = 0> Vector(A scalar) { fill(scalar); }
  Vector(const Vector<T, N, !IsPacked> &other) { fill(other); }
  template <class U, bool P, When<!__is_same(T, U)> = 0> explicit Vector(const Vector<U, N, P> &other) {
    fill(other);
  }
  template <class... A, When<(sizeof...(A) > 1) && are_numbers<A...> && (Shape<A>::lanes + ... + 0) == N> = 0>
  Vector(const A &...parts) {
    int next = 0;
    (append(parts, next), ...);
  }
  // The padding of a vector of three stays as it is.
  Vector &operator=(const Vector &other) {
    if (this != &other) {
      fill(other);
    }
    return *this;
  }
  T &operator[](size_t at) { return reinterpret_cast<T *>(this)[at]; }
  const T &operator[](size_t at) const { return reinterpret_cast<const T *>(this)[at]; }
  SWIZZLES

private:
  template <class A> void fill(const A &value) {
    for (int at = 0; at < N; at++) {
      (*this)[at] = static_cast<T>(lane(value, at));
    }
  }
  template <class A> void append(const A &part, int &next) {
    for (int at = 0; at < Shape<A>::lanes; at++) {
      (*this)[next++] = static_cast<T>(lane(part, at));
    }
  }
  template <int... At> vec<T, sizeof...(At)> gather() const { return {(*this)[At]...}; }
  template <int... At> void scatter(const vec<T, sizeof...(At)> &value) {
    int next = 0;
    (((*this)[At] = value[next++]), ...);
  }
};

// Applies `function` to each component. A scalar stands for each.
template <class F, class... A> auto each(F function, const A &...values) {
  if constexpr (has_vector<A...>) {
    constexpr int lanes = ((Shape<A>::lanes > 1 ? Shape<A>::lanes : 0) | ...);
    static_assert(((Shape<A>::lanes == 1 || Shape<A>::lanes == lanes) && ...));
    vec<decltype(function(lane(values, 0)...)), lanes> result{};
    for (int at = 0; at < lanes; at++) {
      result[at] = function(lane(values, at)...);
    }
    return result;
  } else {
    return function(values...);
  }
}

// The type that an operator works in: a scalar is converted to that of the vector beside it.
template <class A, class B, bool IsFirst = (Shape<A>::lanes > 1)> struct Common : Shape<A> {};
template <class A, class B> struct Common<A, B, false> : Shape<B> {};

#define OPERATOR(sign, Result, right)                                                              \
  template <class A, class B, When<has_vector<A, B>> = 0> auto operator sign(const A &a, const B &b) { \
    using T = typename Common<A, B>::Scalar;                                                       \
    return each([](auto x, auto y) { return Result(T(x) sign right); }, a, b);                     \
  }
#define ASSIGNING(sign, right)                                                                     \
  OPERATOR(sign, T, right)                                                                         \
  template <class T, int N, bool P, class B>                                                       \
  auto operator sign##=(Vector<T, N, P> &a, const B &b)->decltype(a = a sign b) {                  \
    return a = a sign b;                                                                           \
  }
#define ARITHMETIC(sign)                                                                           \
  template <class H, When<__is_same(H, half)> = 0> half operator sign(H a, H b) {                  \
    return static_cast<double>(a) sign static_cast<double>(b);                                     \
  }                                                                                                \
  inline half &operator sign##=(half &a, half b) { return a = a sign b; }                          \
  ASSIGNING(sign, T(y))
#define UNARY(sign, Result)                                                                        \
  template <class T, int N, bool P> auto operator sign(const Vector<T, N, P> &a) {                 \
    return each([](T x) { return Result(sign x); }, a);                                            \
  }
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/)
ASSIGNING(%, T(y)) ASSIGNING(&, T(y)) ASSIGNING(|, T(y)) ASSIGNING(^, T(y))
ASSIGNING(<<, (y & (8 * sizeof(T) - 1))) ASSIGNING(>>, (y & (8 * sizeof(T) - 1)))
OPERATOR(==, bool, T(y)) OPERATOR(!=, bool, T(y)) OPERATOR(<, bool, T(y)) OPERATOR(>, bool, T(y))
OPERATOR(<=, bool, T(y)) OPERATOR(>=, bool, T(y)) OPERATOR(&&, bool, T(y)) OPERATOR(||, bool, T(y))
UNARY(-, T) UNARY(+, T) UNARY(~, T) UNARY(!, bool)

template <class T, int Columns, int Rows> struct matrix {
  vec<T, Rows> columns[Columns];
  matrix() = default;
  explicit matrix(T diagonal) : columns() {
    for (int at = 0; at < Columns && at < Rows; at++) {
      columns[at][at] = diagonal;
    }
  }
  template <class U> explicit matrix(const matrix<U, Columns, Rows> &other) {
    for (int at = 0; at < Columns; at++) {
      columns[at] = vec<T, Rows>(other[at]);
    }
  }
  template <class... A, When<(sizeof...(A) > 1) && are_numbers<A...> && (Shape<A>::lanes + ... + 0) == Columns * Rows> = 0>
  matrix(const A &...parts) {
    int next = 0;
    const auto append = [&](const auto &part, int lanes) {
      for (int at = 0; at < lanes; at++, next++) {
        columns[next / Rows][next % Rows] = static_cast<T>(lane(part, at));
      }
    };
    (append(parts, Shape<A>::lanes), ...);
  }
  vec<T, Rows> &operator[](size_t at) { return columns[at]; }
  const vec<T, Rows> &operator[](size_t at) const { return columns[at]; }
};

// The matrix whose columns `column` makes from their indices.
template <class T, int Columns, int Rows, class F> matrix<T, Columns, Rows> by_columns(F column) {
  matrix<T, Columns, Rows> result{};
  for (int at = 0; at < Columns; at++) {
    result[at] = column(at);
  }
  return result;
}
template <class T, int C, int R> auto transpose(const matrix<T, C, R> &m) {
  matrix<T, R, C> result{};
  for (int at = 0; at < C * R; at++) {
    result[at % R][at / R] = m[at / R][at % R];
  }
  return result;
}
template <class T, int C, int R> auto operator+(const matrix<T, C, R> &a, const matrix<T, C, R> &b) {
  return by_columns<T, C, R>([&](int at) { return a[at] + b[at]; });
}
template <class T, int C, int R> auto operator-(const matrix<T, C, R> &a, const matrix<T, C, R> &b) {
  return by_columns<T, C, R>([&](int at) { return a[at] - b[at]; });
}
template <class T, int C, int R, class S, When<Shape<S>::lanes == 1> = 0>
auto operator*(const matrix<T, C, R> &m, S scalar) {
  return by_columns<T, C, R>([&](int at) { return m[at] * scalar; });
}
template <class T, int C, int R, class S, When<Shape<S>::lanes == 1> = 0>
auto operator*(S scalar, const matrix<T, C, R> &m) {
  return m * scalar;
}
template <class T, int C, int R, bool P> auto operator*(const matrix<T, C, R> &m, const Vector<T, C, P> &v) {
  vec<T, R> sum = m[0] * v[0];
  for (int at = 1; at < C; at++) {
    sum += m[at] * v[at];
  }
  return sum;
}
template <class T, int C, int R, bool P> auto operator*(const Vector<T, R, P> &v, const matrix<T, C, R> &m) {
  return transpose(m) * v;
}
template <class T, int C, int R, int K> auto operator*(const matrix<T, K, R> &a, const matrix<T, C, K> &b) {
  return by_columns<T, C, R>([&](int at) { return a * b[at]; });
}
template <class T, int C, int R, class B> auto &operator*=(matrix<T, C, R> &a, const B &b) { return a = a * b; }

template <class T, size_t N> struct array {
  T elements[N];
  T &operator[](size_t at) { return elements[at]; }
  const T &operator[](size_t at) const { return elements[at]; }
};

// Only one invocation runs at a time, so an atomic is its plain value.
template <class T> struct atomic {
  T value;
};
using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
using atomic_ulong = atomic<ulong>;

#define VECTORS_OF(T, N)                                                                           \
  using T##N = metal::vec<T, N>;                                                                   \
  using packed_##T##N = metal::packed_vec<T, N>;
#define VECTORS(T) VECTORS_OF(T, 2) VECTORS_OF(T, 3) VECTORS_OF(T, 4)
#define MATRICES_OF(T, C)                                                                          \
  using T##C##x2 = matrix<T, C, 2>;                                                                \
  using T##C##x3 = matrix<T, C, 3>;                                                                \
  using T##C##x4 = matrix<T, C, 4>;
#define MATRICES(T) MATRICES_OF(T, 2) MATRICES_OF(T, 3) MATRICES_OF(T, 4)
#define VECTOR_NAMES                                                                               \
  VECTORS(bool) VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int)           \
  VECTORS(uint) VECTORS(long) VECTORS(ulong) VECTORS(half) VECTORS(float)
VECTOR_NAMES MATRICES(half) MATRICES(float)
} // namespace metal

// These are built into the language, and so need no namespace.
using metal::half;
SCALAR_NAMES VECTOR_NAMES

// NOLINTNEXTLINE(clang-diagnostic-user-defined-literals): the suffix is Metal's.
inline half operator""h(long double number) { return number; }

template <class To, class From> To as_type(const From &value) {
  static_assert(sizeof(To) == sizeof(From));
  To result{};
  __builtin_memcpy(static_cast<void *>(&result), &value, sizeof(To));
  return result;
}
