#include "postgres.h"

#include "port/pg_bitutils.h"

#include "base/containers/bit_set.h"
#include "correlate/rfgrap/exchange.h"
#include "correlate/rfgrap/segments.h"
#include "correlate/rfgrap/value_batches.h"

/* At most one value in so many is sent for nothing. */
#define HASH_BITS_PER_VALUE 8

/* So many keep the processes evenly busy. Each batch costs a pass over the pairs of attributes. */
#define BATCHES_PER_PROCESS 8
#define BLOCK_BYTES ((Size) 16 * 1024)

/* The buckets are nearly in the order of their hashes, so this runs straight through memory. */
static void
share_hashes(Workers *workers, const Dictionary *dictionary, int shift, Size words)
{
	uint64 *bitmap = memset(workers_create_segment(workers, SEGMENT_HASHES, words * sizeof(uint64)),
							0, words * sizeof(uint64));
	Size bucket_count = dictionary_bucket_count(dictionary);

	for (Size at = 0; at < bucket_count; at++)
	{
		const DictionaryBucket *bucket = &dictionary->buckets[at];

		allow_cancel(at);

		/* An empty slot's hash of 0 does no harm, and is cheaper than a branch. */
		for (int slot = 0; slot < BUCKET_SLOTS; slot++)
			bit_set_add(bitmap, bucket->hashes[slot] >> shift);
	}
}

static uint64 *
others_hashes(Workers *workers, Size words)
{
	uint64 *others = budget_array0(workers->budget, uint64, words);

	for (int process = 0; process < workers->processes; process++)
	{
		const uint64 *bitmap = workers_segment(workers, SEGMENT_HASHES, process);

		CHECK_FOR_INTERRUPTS();
		if (process != workers->own)
			for (Size word = 0; word < words; word++)
				others[word] |= bitmap[word];
	}
	return others;
}

/* Returns a bit for each of this process's values that another may have too. */
static uint64 *
find_common_values(Workers *workers, const Exchange *exchange)
{
	const Dictionary *dictionary = exchange->dictionary;
	uint64 wanted_bits = Max((uint64) exchange->id_count * HASH_BITS_PER_VALUE, 64);
	int shift = 32 - Min((int) pg_ceil_log2_64(wanted_bits), 32);
	Size words = (Size) 1 << (32 - shift - 6);

	share_hashes(workers, dictionary, shift, words);
	workers_sync(workers);

	uint64 *others = others_hashes(workers, words);
	uint64 *common = budget_array0(workers->budget, uint64, bit_set_words(dictionary->count));
	Size bucket_count = dictionary_bucket_count(dictionary);

	for (Size at = 0; at < bucket_count; at++)
	{
		const DictionaryBucket *bucket = &dictionary->buckets[at];
		uint32 seen = 0;

		allow_cancel(at);
		for (int slot = 0; slot < BUCKET_SLOTS; slot++)
			seen |= (uint32) bit_set_has(others, bucket->hashes[slot] >> shift) << slot;
		for (seen &= (1 << bucket_filled_slots(bucket)) - 1; seen != 0; seen &= seen - 1)
			bit_set_add(common, bucket->ids[pg_rightmost_one_pos32(seen)]);
	}
	budget_free(workers->budget, others);
	return common;
}

static ValueBatches *
send_common_values(const Driver *driver, const Exchange *exchange)
{
	Workers *workers = driver->workers;
	const Dictionary *dictionary = exchange->dictionary;
	uint64 *common = find_common_values(workers, exchange);
	uint32 batches = pg_nextpower2_32(BATCHES_PER_PROCESS * workers->processes);
	BatchesSize size = {.block_memory = Min(batches * BLOCK_BYTES, driver->memory / 16),
						.tape_memory = driver->memory / 8,
						.most_batches = batches};
	ValueBatches *values =
		value_batches_create(driver, size, exchange->wants_ids ? IDS_OF_FIRST_PROCESS : NO_NEW_IDS);
	uint32 *set_of = exchange->sets->of_value;

	for_each_member(id, common, bit_set_words(dictionary->count))
	{
		CHECK_FOR_INTERRUPTS();
		value_batches_add(values, 0, exchange->first_id + id, dictionary_value(dictionary, id),
						  exchange->sets, set_of[id]);
		set_of[id] = EMPTY_SET;
	}
	budget_free(workers->budget, common);
	return values;
}

uint32 *
exchange_values(const Driver *driver, const Exchange *exchange, Tally *tally)
{
	Workers *workers = driver->workers;
	ValueBatches *values = send_common_values(driver, exchange);
	uint32 count = exchange->dictionary->count;
	uint32 *global_ids = NULL;

	dictionary_free(exchange->dictionary);
	value_batches_count(values, exchange->attribute_count, NULL, tally);
	workers_release_segments(workers, SEGMENT_HASHES);
	if (exchange->wants_ids && workers->own != LEADER)
	{
		global_ids = budget_array(workers->budget, uint32, count);
		for (uint32 id = 0; id < count; id++)
			global_ids[id] = exchange->first_id + id;
		value_batches_new_ids(values, 0, exchange->first_id, global_ids);
	}
	value_batches_free(values);
	return global_ids;
}
