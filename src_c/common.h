/* Small things that the files of the core share. */
#ifndef MEDLVQ_COMMON_H
#define MEDLVQ_COMMON_H

#include <math.h>
#include <string.h>

#include "medlvq.h"

/* A kernel body takes the instruction set of the function that it is inlined into. */
#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define INLINE static __forceinline
#define PREFETCH(address) ((void)(address))
#endif

/* Unlike fmin and fmax, these compile to one instruction. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { CACHE_LINE = 64 };

INLINE double weight_of(const mlvq_sample *sample, ptrdiff_t i)
{
    return sample->weights ? sample->weights[i] : 1.0;
}

INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Floats that are not negative order as their bits do. Compilers vectorise an integer minimum into
 * one quick instruction, and a float minimum into branches or blends. */
INLINE float at_most(float value, float positive_limit)
{
    int32_t bits = (int32_t)bits_of_float(value), limit = (int32_t)bits_of_float(positive_limit);
    return float_of_bits((uint32_t)MIN(bits, limit));
}

INLINE float at_least(float value, float negative_limit)
{
    uint32_t bits = bits_of_float(value), limit = bits_of_float(negative_limit);
    return float_of_bits(MIN(bits, limit));
}

INLINE float at_least_positive(float value, float positive_limit)
{
    int32_t bits = (int32_t)bits_of_float(value), limit = (int32_t)bits_of_float(positive_limit);
    return float_of_bits((uint32_t)MAX(bits, limit));
}

/* The two zeros are equal, so they get the same bits. */
INLINE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    value += 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#define LOG2_E 1.4426950408889634

/* Powers of two are clamped to this exponent, so that their sums and quotients neither overflow
 * nor turn into slow denormals. */
#define MAX_EXPONENT 60.0f
/* 1.5 * 2^23. Adding it rounds a float to a whole number, and leaves that in the low bits. */
#define ROUNDER 12582912.0f

INLINE float times_power_of_two(float value, float exponent_plus_rounder)
{
    return float_of_bits(bits_of_float(value) + (bits_of_float(exponent_plus_rounder) << 23));
}

/* 2^t to a relative 2e-7, in code that vectorises. */
INLINE float quick_exp2(float t)
{
    t = at_least(at_most(t, MAX_EXPONENT), -MAX_EXPONENT);
    float whole = t + ROUNDER, f = t - (whole - ROUNDER);
    float tail = 0.05550734f + f * (0.00967151f + f * 0.00132647f); /* a minimax fit */
    return times_power_of_two(1.0f + f * (0.69314698f + f * (0.24022242f + f * tail)), whole);
}

#endif
