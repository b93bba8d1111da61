/* C++'s overloads of <math.h>, and what CUDA adds to it. */

/* A float overload is another name for the function with the suffix. Any other mix of numbers is double. */
#define HD_CU_OVERLOAD_FLOAT_(name, result, parameters) result name parameters __asm__(#name "f");
#define HD_CU_OVERLOAD_MIXED_(name, result, parameters)                                                      \
    template <class... Numbers, int(*)[(__is_arithmetic(Numbers) && ...) ? 1 : -1] = nullptr>                \
    HD_INLINE_ result name(Numbers... numbers) {                                                             \
        return static_cast<result(*) parameters>(name)(numbers...);                                          \
    }
HD_MATH_FUNCTIONS_(HD_CU_OVERLOAD_FLOAT_, float)
HD_MATH_FUNCTIONS_(HD_CU_OVERLOAD_MIXED_, double)

#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit

// clang-format off
#define HD_CU_CLASSIFY_(name) \
    HD_INLINE_ bool name(float x) { return __builtin_##name(x); } \
    HD_INLINE_ bool name(double x) { return __builtin_##name(x); } \
    template <class T, int (*)[__is_integral(T) ? 1 : -1] = nullptr> \
    HD_INLINE_ bool name(T x) { return name((double)x); }

HD_CU_CLASSIFY_(isfinite)
HD_CU_CLASSIFY_(isinf)
HD_CU_CLASSIFY_(isnan)
HD_CU_CLASSIFY_(isnormal)
HD_CU_CLASSIFY_(signbit)

HD_INLINE_ float fdim(float x, float y) { return fdimf(x, y); }
HD_INLINE_ float frexp(float x, int *exponent) { return frexpf(x, exponent); }
HD_INLINE_ float modf(float x, float *whole) { return modff(x, whole); }
HD_INLINE_ float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
HD_INLINE_ float scalbn(float x, int exponent) { return scalbnf(x, exponent); }
HD_INLINE_ void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

HD_INLINE_ double min(float a, double b) { return fmin(a, b); }
HD_INLINE_ double min(double a, float b) { return fmin(a, b); }
HD_INLINE_ double max(float a, double b) { return fmax(a, b); }
HD_INLINE_ double max(double a, float b) { return fmax(a, b); }

/* sinpi and cospi reduce their argument exactly, to within a quarter of a multiple of a half. */
#define HD_CU_MATH_(T, f, letter) \
    HD_INLINE_ T abs(T x) { return fabs##f(x); } \
    HD_INLINE_ T min(T a, T b) { return fmin##f(a, b); } \
    HD_INLINE_ T max(T a, T b) { return fmax##f(a, b); } \
    HD_INLINE_ T rcbrt##f(T x) { return 1 / cbrt##f(x); } \
    HD_INLINE_ T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); } \
    HD_INLINE_ T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); } \
    HD_INLINE_ T norm4d##f(T x, T y, T z, T w) { return hypot##f(hypot##f(x, y), hypot##f(z, w)); } \
    HD_INLINE_ T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); } \
    HD_INLINE_ T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); } \
    HD_INLINE_ T normcdf##f(T x) { return erfc##f(x * (T)-M_SQRT1_2) / 2; } \
    HD_INLINE_ void sincospi##f(T x, T *sine, T *cosine) { \
        const T turn = x - 2 * rint##f(x / 2), halves = rint##f(2 * turn); \
        const T angle = (turn - halves / 2) * (T)M_PI, s = sin##f(angle), c = cos##f(angle); \
        *sine = halves == 0 ? s : halves == 1 ? c : halves == -1 ? -c : -s; \
        *cosine = halves == 0 ? c : halves == 1 ? 0 - s : halves == -1 ? s : -c; \
        *sine = *sine == 0 ? copysign##f(0, x) : *sine; \
    } \
    HD_INLINE_ T sinpi##f(T x) { T sine, cosine; sincospi##f(x, &sine, &cosine); return sine; } \
    HD_INLINE_ T cospi##f(T x) { T sine, cosine; sincospi##f(x, &sine, &cosine); return cosine; } \
    /* Operations fuse only within one expression, so these never do. */ \
    HD_INLINE_ T __##letter##add_rn(T a, T b) { return a + b; } \
    HD_INLINE_ T __##letter##sub_rn(T a, T b) { return a - b; } \
    HD_INLINE_ T __##letter##mul_rn(T a, T b) { return a * b; } \
    HD_INLINE_ T __##letter##div_rn(T a, T b) { return a / b; } \
    HD_INLINE_ T __##letter##rcp_rn(T x) { return 1 / x; } \
    HD_INLINE_ T __##letter##sqrt_rn(T x) { return sqrt##f(x); } \
    HD_INLINE_ T __fma##f##_rn(T a, T b, T c) { return fma##f(a, b, c); }

HD_CU_MATH_(float, f, f)
HD_CU_MATH_(double, , d)

HD_INLINE_ float sinpi(float x) { return sinpif(x); }
HD_INLINE_ float cospi(float x) { return cospif(x); }
HD_INLINE_ float normcdf(float x) { return normcdff(x); }

/* The fast forms are the accurate ones. Fast math makes both kinds approximate. */
HD_INLINE_ float __expf(float x) { return expf(x); }
HD_INLINE_ float __exp10f(float x) { return exp10f(x); }
HD_INLINE_ float __logf(float x) { return logf(x); }
HD_INLINE_ float __log2f(float x) { return log2f(x); }
HD_INLINE_ float __log10f(float x) { return log10f(x); }
HD_INLINE_ float __sinf(float x) { return sinf(x); }
HD_INLINE_ float __cosf(float x) { return cosf(x); }
HD_INLINE_ float __tanf(float x) { return tanf(x); }
HD_INLINE_ float __tanhf(float x) { return tanhf(x); }
HD_INLINE_ float __powf(float x, float y) { return powf(x, y); }
HD_INLINE_ void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
HD_INLINE_ float __frsqrt_rn(float x) { return rsqrtf(x); }
HD_INLINE_ float __fdividef(float a, float b) { return a / b; }
HD_INLINE_ float fdividef(float a, float b) { return a / b; }
HD_INLINE_ float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }

/* ---- Conversions ---- */

#define HD_CU_REINTERPRET_(name, To, From) HD_INLINE_ To name(From x) { return __builtin_bit_cast(To, x); }

HD_CU_REINTERPRET_(__float_as_int, int, float)
HD_CU_REINTERPRET_(__float_as_uint, unsigned, float)
HD_CU_REINTERPRET_(__int_as_float, float, int)
HD_CU_REINTERPRET_(__uint_as_float, float, unsigned)
HD_CU_REINTERPRET_(__double_as_longlong, long long, double)
HD_CU_REINTERPRET_(__longlong_as_double, double, long long)

HD_INLINE_ int __double2loint(double x) { return (int)__double_as_longlong(x); }
HD_INLINE_ int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
HD_INLINE_ double __hiloint2double(int high, int low) { return __longlong_as_double(hd_cu_pair_(low, high)); }
HD_INLINE_ float __double2float_rn(double x) { return (float)x; }

/* Saturates. Only a conversion of a float to 32 bits makes a NaN zero; the others set just the top bit. */
template <class Integer, class Real> HD_INLINE_ Integer hd_cu_to_integer_(Real whole) {
    constexpr Integer top = (Integer)(1ULL << (8 * sizeof(Integer) - 1));
    constexpr Integer least = __is_signed(Integer) ? top : 0, most = ~least;
    if (isnan(whole))
        return sizeof(Integer) == 4 && sizeof(Real) == 4 ? 0 : top;
    return whole <= (Real)least ? least : whole >= (Real)most ? most : (Integer)whole;
}

#define HD_CU_ROUNDINGS_(Real, name, Integer) \
    HD_INLINE_ Integer __##Real##2##name##_rn(Real x) { return hd_cu_to_integer_<Integer>(rint(x)); } \
    HD_INLINE_ Integer __##Real##2##name##_rz(Real x) { return hd_cu_to_integer_<Integer>(trunc(x)); } \
    HD_INLINE_ Integer __##Real##2##name##_ru(Real x) { return hd_cu_to_integer_<Integer>(ceil(x)); } \
    HD_INLINE_ Integer __##Real##2##name##_rd(Real x) { return hd_cu_to_integer_<Integer>(floor(x)); } \
    HD_INLINE_ Real __##name##2##Real##_rn(Integer x) { return (Real)x; }
#define HD_CU_CONVERSIONS_(Real) \
    HD_CU_ROUNDINGS_(Real, int, int) \
    HD_CU_ROUNDINGS_(Real, uint, unsigned) \
    HD_CU_ROUNDINGS_(Real, ll, long long) \
    HD_CU_ROUNDINGS_(Real, ull, unsigned long long)
// clang-format on

HD_CU_CONVERSIONS_(float)
HD_CU_CONVERSIONS_(double)
