/*
 * Numbers distinct values from 0, in the order in which they are added.
 *
 * Equality is exact: the hash only finds the place. A value takes 16 bytes, 11 to 22 more for its
 * slot, and its own length too if that is over 15. An empty dictionary takes about 200 bytes.
 *
 * This is not simplehash, whose one lookup at a time waits for each cache miss in turn. Here a
 * batch is first hashed and prefetched, and then looked up.
 */
#ifndef EVENTMINE_DICTIONARY_H
#define EVENTMINE_DICTIONARY_H

#include "core/arena.h"
#include "core/value.h"

#define NO_VALUE PG_UINT32_MAX
#define MAX_DISTINCT_VALUES PG_INT32_MAX

/* Enough values in a batch to hide the wait for memory. */
#define DICTIONARY_BATCH 64

#define DICTIONARY_INLINE_BYTES 15

typedef union DictionaryEntry
{
	uint64 words[2];
	struct
	{
		char data[DICTIONARY_INLINE_BYTES]; /* padded with zeros */
		uint8 length;                       /* VALUE_LONG_MARK if the value is outside */
	} inside;
	struct
	{
		const char *data;
		uint32 length;
	} outside;
} DictionaryEntry;

typedef struct DictionarySlot
{
	uint32 hash;
	uint32 id_plus_one; /* 0 in an empty slot */
} DictionarySlot;

typedef struct Dictionary
{
	DictionarySlot *slots; /* placed by the top bits of the hash, so nearly in its order */
	DictionaryEntry *entries;
	Size entry_capacity;
	uint64 seed;
	uint32 count;
	int slot_bits;
	Arena long_values;
} Dictionary;

/* A random seed keeps crafted values from colliding. Dictionaries with one seed hash alike. */
extern uint64 dictionary_random_seed(void);
extern void dictionary_init(Dictionary *dictionary, Budget *budget, uint64 seed);
extern void dictionary_free(Dictionary *dictionary);

/* Makes room at once for so many values in all. */
extern void dictionary_reserve(Dictionary *dictionary, uint64 count);

extern void dictionary_prepare(const Dictionary *dictionary, Value *values, int count);
extern void dictionary_add_prepared(Dictionary *dictionary, const Value *values, int count,
									uint32 *ids);

/* Both steps, for callers with nothing to do in between. */
extern void dictionary_add(Dictionary *dictionary, Value *values, int count, uint32 *ids);

/* Numbers the pairs (first[i], second[i]). A pair with NO_VALUE in it gets NO_VALUE. */
extern void dictionary_add_pairs(Dictionary *dictionary, const uint32 *first, const uint32 *second,
								 Size count, uint32 *ids);

static inline Size
dictionary_slot_count(const Dictionary *dictionary)
{
	return (Size) 1 << dictionary->slot_bits;
}

/* The text is valid until the next value is added. */
static inline Value
dictionary_value(const Dictionary *dictionary, uint32 id)
{
	const DictionaryEntry *entry = &dictionary->entries[id];

	if (entry->inside.length == VALUE_LONG_MARK)
		return (Value){.data = entry->outside.data, .length = entry->outside.length};
	return (Value){.data = entry->inside.data, .length = entry->inside.length};
}

static inline void
dictionary_pair(const Dictionary *dictionary, uint32 id, uint32 pair[2])
{
	memcpy(pair, dictionary->entries[id].inside.data, 2 * sizeof(uint32));
}

#endif
