/*
 * Bit sets for inner loops, in which a set mostly has one word. Unlike those of bit_set.h, these
 * functions compile to a few instructions where `words` is the constant 1.
 */
#ifndef EVENTMINE_MEMBER_SET_H
#define EVENTMINE_MEMBER_SET_H

#include "base/containers/bit_set.h"

#define WORD_MEMBERS 64

static inline void
set_add_if(uint64 *set, uint32 member, bool condition, int words)
{
	Assert(!condition || member < (uint32) words * WORD_MEMBERS);
	set[words == 1 ? 0 : member / WORD_MEMBERS] |= (uint64) condition << member % WORD_MEMBERS;
}

static inline void
set_add(uint64 *set, uint32 member, int words)
{
	set_add_if(set, member, true, words);
}

/* These do the first word apart, which also keeps the compiler from calling memset(). */
static inline void
set_clear(uint64 *set, int words)
{
	set[0] = 0;
	for (int word = 1; word < words; word++)
		set[word] = 0;
}

static inline void
set_union(uint64 *to, const uint64 *a, const uint64 *b, int words)
{
	to[0] = a[0] | b[0];
	for (int word = 1; word < words; word++)
		to[word] = a[word] | b[word];
}

static inline void
set_intersect(uint64 *to, const uint64 *a, const uint64 *b, int words)
{
	to[0] = a[0] & b[0];
	for (int word = 1; word < words; word++)
		to[word] = a[word] & b[word];
}

static inline void
set_subtract(uint64 *to, const uint64 *a, const uint64 *b, int words)
{
	to[0] = a[0] & ~b[0];
	for (int word = 1; word < words; word++)
		to[word] = a[word] & ~b[word];
}

static inline void
set_copy(uint64 *to, const uint64 *from, int words)
{
	set_union(to, from, from, words);
}

/* pg_popcount64() is a call through a pointer. */
static inline uint32
word_count(uint64 word)
{
	word -= word >> 1 & UINT64CONST(0x5555555555555555);
	word = (word & UINT64CONST(0x3333333333333333)) + (word >> 2 & UINT64CONST(0x3333333333333333));
	word = (word + (word >> 4)) & UINT64CONST(0x0F0F0F0F0F0F0F0F);
	return (uint32) (word * UINT64CONST(0x0101010101010101) >> 56);
}

static inline uint32
set_count_common(const uint64 *a, const uint64 *b, int words)
{
	uint32 count = 0;

	for (int word = 0; word < words; word++)
		count += word_count(a[word] & b[word]);
	return count;
}

static inline uint32
set_count(const uint64 *set, int words)
{
	return set_count_common(set, set, words);
}

/* Goes through a set's members in order. Those that it has passed may change. */
typedef struct SetWalk
{
	const uint64 *set;
	int words;
	int word;
	uint64 bits;
	uint32 member;
} SetWalk;

static inline SetWalk
set_walk(const uint64 *set, uint32 from, int words)
{
	int word = (int) (from / WORD_MEMBERS);

	return (SetWalk){.set = set,
					 .words = words,
					 .word = words == 1 ? 0 : word,
					 .bits = word < words ? set[word] & PG_UINT64_MAX << from % WORD_MEMBERS : 0};
}

static inline bool
set_walk_next(SetWalk *walk)
{
	while (walk->bits == 0)
	{
		if (walk->words == 1 || ++walk->word >= walk->words)
			return false;
		walk->bits = walk->set[walk->word];
	}
	walk->member = (uint32) walk->word * WORD_MEMBERS + pg_rightmost_one_pos64(walk->bits);
	walk->bits &= walk->bits - 1;
	return true;
}

#endif
