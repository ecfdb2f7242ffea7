/* SPDX-License-Identifier: GPL-2.0 */
/* Big-endian words at any alignment, and arithmetic the portable code shares. */
#ifndef NFSRDMA_PROTO_BYTES_H
#define NFSRDMA_PROTO_BYTES_H

#include <asm/byteorder.h>
#include <nfsrdma/types.h>

#define NFSRDMA_U32_MAX 0xffffffffU

static inline __u32 load32(const __u8 *p)
{
	__be32 word;

	__builtin_memcpy(&word, p, sizeof(word));
	return __be32_to_cpu(word);
}

static inline __u64 load64(const __u8 *p)
{
	return (__u64)load32(p) << 32 | load32(p + 4);
}

static inline void store32(__u8 *p, __u32 value)
{
	__be32 word = __cpu_to_be32(value);

	__builtin_memcpy(p, &word, sizeof(word));
}

static inline void store64(__u8 *p, __u64 value)
{
	store32(p, (__u32)(value >> 32));
	store32(p + 4, (__u32)value);
}

static inline __u32 least(__u32 a, __u32 b)
{
	return a < b ? a : b;
}

static inline __u32 most(__u32 a, __u32 b)
{
	return a > b ? a : b;
}

static inline __u32 divide_up(__u32 a, __u32 b)
{
	return a / b + (a % b != 0);
}

#endif /* NFSRDMA_PROTO_BYTES_H */
