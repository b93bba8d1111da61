/* The compile options that a context sets, a program overrides and a bundle records. */
#ifndef HD_FORMAT_OPTIONS_H
#define HD_FORMAT_OPTIONS_H

#include <heddle/heddle.h>

/* X(name, type, default, last value), in the order of a bundle, so a new one goes last. Each public struct
 * that holds the options has these fields. */
#define HD_COMPILE_OPTIONS(X)                                                                                \
    X(optimization, hd_optimization, HD_OPTIMIZE_O2, HD_OPTIMIZE_O2)                                         \
    X(fast_math, hd_switch, HD_OFF, HD_OFF)                                                                  \
    X(verify, hd_switch, HD_OFF, HD_OFF)                                                                     \
    X(inlining, hd_inlining, HD_INLINE_AGGRESSIVE, HD_INLINE_CONSERVATIVE)                                   \
    X(debug_info, hd_debug_info, HD_DEBUG_AUTO, HD_DEBUG_AUTO)                                               \
    X(freeze_globals, hd_switch, HD_OFF, HD_OFF)                                                             \
    X(drop_global_writes, hd_switch, HD_OFF, HD_OFF)

/* Zero leaves an option to whoever is further out. */
typedef struct hd_compile_options {
#define HD_OPTION_FIELD(name, type, usual, last) uint32_t name;
    HD_COMPILE_OPTIONS(HD_OPTION_FIELD)
#undef HD_OPTION_FIELD
} hd_compile_options;

#endif
