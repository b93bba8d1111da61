/* Relaxed, and atomic for the whole device. That serves the _block forms too. */

#define HD_CU_ATOMIC_(name, T, ...)                                                                          \
    HD_INLINE_ T atomic##name(T *cell, T value) {                                                            \
        return __VA_ARGS__;                                                                                  \
    }                                                                                                        \
    HD_INLINE_ T atomic##name##_block(T *cell, T value) {                                                    \
        return atomic##name(cell, value);                                                                    \
    }
#define HD_CU_UPDATE_(name, T, builtin) HD_CU_ATOMIC_(name, T, builtin(cell, value, __ATOMIC_RELAXED))

#define HD_CU_COMPARE_AND_SWAP_(T)                                                                           \
    HD_INLINE_ T atomicCAS(T *cell, T expected, T desired) {                                                 \
        __atomic_compare_exchange_n(cell, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);    \
        return expected;                                                                                     \
    }                                                                                                        \
    HD_INLINE_ T atomicCAS_block(T *cell, T expected, T desired) {                                           \
        return atomicCAS(cell, expected, desired);                                                           \
    }

#define HD_CU_INTEGER_ATOMICS_(T)                                                                            \
    HD_CU_UPDATE_(Min, T, __atomic_fetch_min)                                                                \
    HD_CU_UPDATE_(Max, T, __atomic_fetch_max)                                                                \
    HD_CU_UPDATE_(And, T, __atomic_fetch_and)                                                                \
    HD_CU_UPDATE_(Or, T, __atomic_fetch_or)                                                                  \
    HD_CU_UPDATE_(Xor, T, __atomic_fetch_xor)                                                                \
    HD_CU_UPDATE_(Exch, T, __atomic_exchange_n)                                                              \
    HD_CU_COMPARE_AND_SWAP_(T)

/* Exactly CUDA's overloads, since files define the missing ones for themselves. */
HD_CU_INTEGER_ATOMICS_(int)
HD_CU_INTEGER_ATOMICS_(unsigned)
HD_CU_INTEGER_ATOMICS_(unsigned long long)
HD_CU_COMPARE_AND_SWAP_(unsigned short)
HD_CU_UPDATE_(Add, int, __atomic_fetch_add)
HD_CU_UPDATE_(Add, unsigned, __atomic_fetch_add)
HD_CU_UPDATE_(Add, unsigned long long, __atomic_fetch_add)
HD_CU_UPDATE_(Add, float, __atomic_fetch_add)
HD_CU_UPDATE_(Add, double, __atomic_fetch_add)
HD_CU_UPDATE_(Min, long long, __atomic_fetch_min)
HD_CU_UPDATE_(Max, long long, __atomic_fetch_max)
HD_CU_UPDATE_(And, long long, __atomic_fetch_and)
HD_CU_UPDATE_(Or, long long, __atomic_fetch_or)
HD_CU_UPDATE_(Xor, long long, __atomic_fetch_xor)
HD_CU_ATOMIC_(Sub, int, atomicAdd(cell, (int)(0U - value)))
HD_CU_ATOMIC_(Sub, unsigned, atomicAdd(cell, 0U - value))
HD_CU_ATOMIC_(Exch, float,
              __builtin_bit_cast(float, atomicExch((unsigned *)cell, __builtin_bit_cast(unsigned, value))))

/* Replaces a cell by `next(cell, value)`, and returns what it held. */
template <class Bits, class T, T next(T, T)> HD_INLINE_ T hd_cu_update_(T *cell, T value) {
    Bits seen = __atomic_load_n((Bits *)cell, __ATOMIC_RELAXED), expected;
    do {
        expected = seen;
        const T wanted = next(__builtin_bit_cast(T, expected), value);
        seen = atomicCAS((Bits *)cell, expected, __builtin_bit_cast(Bits, wanted));
    } while (seen != expected);
    return __builtin_bit_cast(T, seen);
}

HD_INLINE_ unsigned hd_cu_count_up_(unsigned old, unsigned last) {
    return old >= last ? 0 : old + 1;
}

HD_INLINE_ unsigned hd_cu_count_down_(unsigned old, unsigned last) {
    return old == 0 || old > last ? last : old - 1;
}

HD_CU_ATOMIC_(Inc, unsigned, hd_cu_update_<unsigned, unsigned, hd_cu_count_up_>(cell, value))
HD_CU_ATOMIC_(Dec, unsigned, hd_cu_update_<unsigned, unsigned, hd_cu_count_down_>(cell, value))
