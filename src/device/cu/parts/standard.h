/* The names in std that <cmath>, <cstdint> and their kin would give. */

/* As macros, these could not follow `std::`. */
#undef memcpy
#undef memmove
#undef memset

#define HD_CU_USING_MATH_(name, result, parameters) using ::name, ::name##f;

namespace std {
HD_MATH_FUNCTIONS_(HD_CU_USING_MATH_, T)
using ::abs, ::labs, ::llabs, ::fdim, ::frexp, ::modf, ::remquo, ::scalbn, ::lrint, ::lround, ::llrint,
    ::llround;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::uintptr_t, ::ptrdiff_t, ::size_t;
using ::isfinite, ::isinf, ::isnan, ::isnormal, ::signbit;
using ::memcmp, ::memcpy, ::memmove, ::memset, ::printf, ::strcmp, ::strlen;
typedef decltype(nullptr) nullptr_t;
} // namespace std

HD_CU_MEMBER_ inline void *operator new(size_t, void *place) noexcept {
    return place;
}
