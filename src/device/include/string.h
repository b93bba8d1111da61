#ifndef HEDDLE_STRING_H
#define HEDDLE_STRING_H

#include <heddle/intrinsics.h>

/* As macros, these see their arguments' alignment and a constant size. The functions serve other uses. */
HD_INLINE_ void *memcpy(void *to, const void *from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

HD_INLINE_ void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

HD_INLINE_ void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

#define memcpy(...) __builtin_memcpy(__VA_ARGS__)
#define memmove(...) __builtin_memmove(__VA_ARGS__)
#define memset(...) __builtin_memset(__VA_ARGS__)

HD_INLINE_ int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

HD_INLINE_ void *memchr(const void *bytes, int wanted, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)bytes)[i] == (unsigned char)wanted)
            return (unsigned char *)bytes + i;
    return NULL;
}

HD_INLINE_ size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

HD_INLINE_ size_t strlen(const char *text) {
    return strnlen(text, SIZE_MAX);
}

HD_INLINE_ int strncmp(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++)
        if (left[i] != right[i] || !left[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

HD_INLINE_ int strcmp(const char *left, const char *right) {
    return strncmp(left, right, SIZE_MAX);
}

HD_INLINE_ char *strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

HD_INLINE_ char *strrchr(const char *text, int wanted) {
    const char *last = NULL;
    do {
        if (*text == (char)wanted)
            last = text;
    } while (*text++);
    return (char *)last;
}

HD_INLINE_ char *strstr(const char *text, const char *wanted) {
    for (const size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

HD_INLINE_ char *strcpy(char *to, const char *from) {
    return (char *)__builtin_memcpy(to, from, strlen(from) + 1);
}

HD_INLINE_ char *strncpy(char *to, const char *from, size_t size) {
    const size_t length = strnlen(from, size);
    __builtin_memset(to + length, 0, size - length);
    return (char *)__builtin_memcpy(to, from, length);
}

HD_INLINE_ char *strcat(char *to, const char *from) {
    __builtin_memcpy(to + strlen(to), from, strlen(from) + 1);
    return to;
}

#endif
