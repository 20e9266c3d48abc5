#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/pg_prng.h"

#include "core/dictionary.h"
#include "core/progress.h"

#define MIN_SLOT_BITS 3

uint64
dictionary_random_seed(void)
{
	return pg_prng_uint64(&pg_global_prng_state);
}

void
dictionary_init(Dictionary *dictionary, Budget *budget, uint64 seed)
{
	*dictionary = (Dictionary){
		.slots = budget_array0(budget, DictionarySlot, (Size) 1 << MIN_SLOT_BITS),
		.slot_bits = MIN_SLOT_BITS,
		.seed = seed,
	};
	arena_init(&dictionary->long_values, budget);
}

void
dictionary_free(Dictionary *dictionary)
{
	Budget *budget = dictionary->long_values.budget;

	budget_free(budget, dictionary->slots);
	budget_free(budget, dictionary->entries);
	arena_free(&dictionary->long_values);
	dictionary->slots = NULL;
	dictionary->entries = NULL;
}

static void
resize_slots(Dictionary *dictionary, int slot_bits)
{
	Budget *budget = dictionary->long_values.budget;
	Size mask = ((Size) 1 << slot_bits) - 1;
	DictionarySlot *slots = budget_array0(budget, DictionarySlot, mask + 1);
	Size old_count = dictionary_slot_count(dictionary);

	for (Size old = 0; old < old_count; old++)
	{
		DictionarySlot slot = dictionary->slots[old];
		Size at = slot.hash >> (32 - slot_bits);

		allow_cancel(old);
		if (slot.id_plus_one == 0)
			continue;
		while (slots[at].id_plus_one != 0)
			at = (at + 1) & mask;
		slots[at] = slot;
	}
	budget_free(budget, dictionary->slots);
	dictionary->slots = slots;
	dictionary->slot_bits = slot_bits;
}

static inline uint64
values_that_fit(int slot_bits)
{
	return ((uint64) 3 << slot_bits) / 4;
}

void
dictionary_reserve(Dictionary *dictionary, uint64 count)
{
	int slot_bits = dictionary->slot_bits;

	if (count > MAX_DISTINCT_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("source has more than %d distinct values", MAX_DISTINCT_VALUES),
				errhint("Read fewer events or attributes."));
	while (count > values_that_fit(slot_bits))
		slot_bits++;
	if (slot_bits > dictionary->slot_bits)
		resize_slots(dictionary, slot_bits);
	budget_reserve(dictionary->long_values.budget, dictionary->entries, dictionary->entry_capacity,
				   count);
}

/* Builds a short value's entry with no branch on its length. */
static inline DictionaryEntry
inline_entry(Value value)
{
	static const uint8 ones_then_zeros[2 * sizeof(DictionaryEntry)] = {
		255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
	uint64 bytes[2];
	uint64 mask[2];

	memcpy(bytes, value.data, sizeof(bytes));
	memcpy(mask, ones_then_zeros + sizeof(mask) - value.length, sizeof(mask));
#ifdef WORDS_BIGENDIAN
	uint64 last_byte = value.length;
#else
	uint64 last_byte = (uint64) value.length << 56;
#endif
	return (DictionaryEntry){.words = {bytes[0] & mask[0], (bytes[1] & mask[1]) | last_byte}};
}

void
dictionary_prepare(const Dictionary *dictionary, Value *values, int count)
{
	const DictionarySlot *slots = dictionary->slots;
	int shift = 32 - dictionary->slot_bits;
	uint64 seed = dictionary->seed;

	for (Value *value = values; value < values + count; value++)
	{
		if (value->length <= DICTIONARY_INLINE_BYTES)
		{
			DictionaryEntry entry = inline_entry(*value);

			value->hash = (uint32) XXH3_64bits_withSeed(&entry, sizeof(entry), seed);
		}
		else
			value->hash = (uint32) XXH3_64bits_withSeed(value->data, value->length, seed);
		__builtin_prefetch(&slots[value->hash >> shift]);
	}
}

static DictionaryEntry
outside_entry(Dictionary *dictionary, Value value)
{
	DictionaryEntry entry = {0};

	entry.outside.data =
		memcpy(arena_alloc(&dictionary->long_values, value.length), value.data, value.length);
	entry.outside.length = value.length;
	entry.inside.length = VALUE_LONG_MARK;
	return entry;
}

static pg_attribute_always_inline uint32
find_or_add(Dictionary *dictionary, Value value, bool is_short)
{
	DictionarySlot *slots = dictionary->slots;
	Size mask = dictionary_slot_count(dictionary) - 1;
	Size at = value.hash >> (32 - dictionary->slot_bits);
	DictionaryEntry wanted = is_short ? inline_entry(value) : (DictionaryEntry){0};

	for (; slots[at].id_plus_one != 0; at = (at + 1) & mask)
	{
		if (slots[at].hash != value.hash)
			continue;

		uint32 id = slots[at].id_plus_one - 1;
		const DictionaryEntry *entry = &dictionary->entries[id];

		if (is_short ? entry->words[0] == wanted.words[0] && entry->words[1] == wanted.words[1]
					 : entry->inside.length == VALUE_LONG_MARK &&
						   entry->outside.length == value.length &&
						   memcmp(entry->outside.data, value.data, value.length) == 0)
			return id;
	}
	dictionary->entries[dictionary->count] = is_short ? wanted : outside_entry(dictionary, value);
	slots[at] = (DictionarySlot){value.hash, dictionary->count + 1};
	return dictionary->count++;
}

void
dictionary_add_prepared(Dictionary *dictionary, const Value *values, int count, uint32 *ids)
{
	uint64 at_most = (uint64) dictionary->count + count;

	if (unlikely(at_most > dictionary->entry_capacity || at_most > MAX_DISTINCT_VALUES ||
				 at_most > values_that_fit(dictionary->slot_bits)))
		dictionary_reserve(dictionary, at_most);
	for (int i = 0; i < count; i++)
		ids[i] = values[i].length <= DICTIONARY_INLINE_BYTES
					 ? find_or_add(dictionary, values[i], true)
					 : find_or_add(dictionary, values[i], false);
}

void
dictionary_add(Dictionary *dictionary, Value *values, int count, uint32 *ids)
{
	dictionary_prepare(dictionary, values, count);
	dictionary_add_prepared(dictionary, values, count, ids);
}

void
dictionary_add_pairs(Dictionary *dictionary, const uint32 *first, const uint32 *second, Size count,
					 uint32 *ids)
{
	uint32 pairs[DICTIONARY_BATCH][VALUE_READABLE_BYTES / sizeof(uint32)];
	Value values[DICTIONARY_BATCH];
	Size places[DICTIONARY_BATCH];
	uint32 found[DICTIONARY_BATCH];

	for (Size next = 0; next < count;)
	{
		int batch = 0;

		for (; next < count && batch < DICTIONARY_BATCH; next++)
		{
			uint32 pair[lengthof(pairs[0])] = {first[next], second[next]};

			ids[next] = NO_VALUE;
			if (pair[0] == NO_VALUE || pair[1] == NO_VALUE)
				continue;
			values[batch] = (Value){.data = memcpy(pairs[batch], pair, sizeof(pair)),
									.length = 2 * sizeof(uint32)};
			places[batch++] = next;
		}
		dictionary_add(dictionary, values, batch, found);
		for (int i = 0; i < batch; i++)
			ids[places[i]] = found[i];
		CHECK_FOR_INTERRUPTS();
	}
}
