#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "engine/exec/row_keys.h"

#define BITS_PER_NULL_WORD 32

/* Text has its moment and then its datum. */
#define WORDS_OF_TEXT 3

RowKeys *
row_keys_create(OrderKey *keys, int count, Budget *budget)
{
	RowKeys *made = budget_alloc(budget, sizeof(RowKeys));

	*made = (RowKeys){
		.keys = keys,
		.count = count,
		.words = budget_array(budget, int, count),
		.are_integers = count < BITS_PER_NULL_WORD,
		.scratch = AllocSetContextCreate(budget->context, "eventmine keys", ALLOCSET_SMALL_SIZES),
		.moments = budget_array(budget, Moment, count),
		.datums = budget_array(budget, Datum, count)};
	for (int i = 0; i < count; i++)
	{
		made->words[i] = (int) (made->spare_offset / sizeof(int64));
		made->spare_offset += (keys[i].time.is_written ? WORDS_OF_TEXT : 1) * sizeof(int64);
		made->are_integers &= keys[i].integer_bytes > 0;
	}
	made->fixed_bytes =
		ROW_ALIGN(made->spare_offset + (count / BITS_PER_NULL_WORD + 2) * sizeof(uint32));
	return made;
}

static Size
size_of(const OrderKey *key, Datum datum)
{
	return datumGetSize(datum, false, key->type->attlen);
}

/* Leaves 0 in `datums` for a value that is passed by reference and need not be kept. */
Size
row_keys_read_slowly(RowKeys *keys, const TupleTableSlot *slot)
{
	Size bytes = 0;

	if (!keys->scratch->isReset)
		MemoryContextReset(keys->scratch);
	for (int i = 0; i < keys->count; i++)
	{
		OrderKey *key = &keys->keys[i];
		Datum datum = slot->tts_values[key->field];
		bool is_null = slot->tts_isnull[key->field];

		keys->moments[i] = order_key_read(key, datum, is_null);
		is_null |= key->is_ts && order_key_is_missing(keys->moments[i]);
		keys->datums[i] = is_null || !order_key_needs_datums(key) ? 0 : datum;
		if (key->type->attbyval || keys->datums[i] == 0)
			continue;
		if (key->type->attlen == -1)
		{
			MemoryContext caller = MemoryContextSwitchTo(keys->scratch);

			keys->datums[i] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
			MemoryContextSwitchTo(caller);
		}
		bytes += ROW_ALIGN(size_of(key, keys->datums[i]));
	}
	return bytes;
}

void
row_keys_write_slowly(const RowKeys *keys, const TupleTableSlot *slot, KeyedRow *row, Size offset)
{
	char *body = memset(keyed_row_body(row), 0, keys->fixed_bytes);

	for (int i = 0; i < keys->count; i++)
	{
		const OrderKey *key = &keys->keys[i];
		int64 *word = (int64 *) body + keys->words[i];
		bool is_missing = order_key_is_missing(keys->moments[i]);

		row_keys_null_bits(keys, row)[i / BITS_PER_NULL_WORD] |= (uint32) is_missing
																 << i % BITS_PER_NULL_WORD;
		if (key->integer_bytes > 0 || key->time.is_written)
			*word++ = keys->moments[i].whole;
		if (key->time.is_written)
			*word++ = keys->moments[i].fraction;
		if (key->integer_bytes > 0 || keys->datums[i] == 0)
			continue;
		if (key->type->attbyval)
		{
			*word = (int64) keys->datums[i];
			continue;
		}

		Size size = size_of(key, keys->datums[i]);

		memset(body + offset + ROW_ALIGN(size) - sizeof(uint64), 0, sizeof(uint64));
		memcpy(body + offset, DatumGetPointer(keys->datums[i]), size);
		*word = (int64) offset;
		offset += ROW_ALIGN(size);
	}
}

static inline int
compare_integers(const RowKeys *keys, const KeyedRow *a, const KeyedRow *b, int key, int word)
{
	int64 of_a = ((const int64 *) keyed_row_body(a))[word];
	int64 of_b = ((const int64 *) keyed_row_body(b))[word];

	if (of_a != of_b)
		return of_a < of_b ? -1 : 1;

	/* A null is kept as the greatest integer. */
	return of_a == PG_INT64_MAX ? row_keys_is_null(keys, a, key) - row_keys_is_null(keys, b, key)
								: 0;
}

static int
compare_by_integers(const KeyedRow *a, const KeyedRow *b, void *state)
{
	const RowKeys *keys = state;
	int result = 0;

	for (int i = 0; i < keys->count && result == 0; i++)
		result = compare_integers(keys, a, b, i, i);
	return result;
}

/* Blank text is missing as a time, but sorts among other text. */
Datum
row_keys_datum(const RowKeys *keys, const KeyedRow *row, int number, bool *is_null)
{
	const OrderKey *key = &keys->keys[number];
	const int64 *words = keyed_row_body(row);
	int64 word = words[keys->words[number] + (key->time.is_written ? WORDS_OF_TEXT - 1 : 0)];

	*is_null = key->type->attbyval ? row_keys_is_null(keys, row, number) : word == 0;
	return key->type->attbyval ? (Datum) word : PointerGetDatum((const char *) words + word);
}

static Datum
sortable_of(const RowKeys *keys, const KeyedRow *row, int number, bool *is_null)
{
	Datum datum = row_keys_datum(keys, row, number, is_null);

	return order_key_sortable(&keys->keys[number], datum, is_null);
}

static int
compare_datums(const RowKeys *keys, const KeyedRow *a, const KeyedRow *b, int key)
{
	MemoryContext caller = MemoryContextSwitchTo(keys->scratch);
	bool a_is_null;
	bool b_is_null;
	Datum of_a = sortable_of(keys, a, key, &a_is_null);
	Datum of_b = sortable_of(keys, b, key, &b_is_null);
	int result = ApplySortComparator(of_a, a_is_null, of_b, b_is_null, &keys->keys[key].support);

	MemoryContextSwitchTo(caller);
	if (!keys->scratch->isReset)
		MemoryContextReset(keys->scratch);
	return result;
}

static int
compare_by_any_keys(const KeyedRow *a, const KeyedRow *b, void *state)
{
	const RowKeys *keys = state;
	int result = 0;

	for (int i = 0; i < keys->count && result == 0; i++)
		if (keys->keys[i].integer_bytes > 0)
			result = compare_integers(keys, a, b, i, keys->words[i]);
		else if (order_key_is_linear(&keys->keys[i]))
			result = moment_compare(row_keys_moment(keys, a, i), row_keys_moment(keys, b, i));
		else
			result = compare_datums(keys, a, b, i);
	return result;
}

/* The other processes' keys arrive with pointers into their memory, which merging does not read. */
static void
settle_key(OrderKey *key, Workers *workers)
{
	Contribution *seen = workers_gather(workers, key, sizeof(OrderKey));

	for (int process = 0; process < workers->processes; process++)
		if (process != workers->own)
			order_key_merge(key, (const OrderKey *) seen[process].data);
	workers_free_gathered(workers, seen);
	order_key_finish(key);
}

void
row_keys_settle_time(TimeReader *time, Workers *workers)
{
	Contribution *seen = workers_gather(workers, time, sizeof(TimeReader));

	for (int process = 0; process < workers->processes; process++)
		if (process != workers->own)
			time_reader_merge(time, (const TimeReader *) seen[process].data);
	workers_free_gathered(workers, seen);
}

RowComparison
row_keys_settle(RowKeys *keys, Workers *workers)
{
	for (int i = 0; i < keys->count; i++)
		if (keys->keys[i].time.is_written)
			settle_key(&keys->keys[i], workers);
	return (RowComparison){.has_lead = keys->count > 0 && order_key_is_linear(&keys->keys[0]),
						   .compare =
							   keys->are_integers ? compare_by_integers : compare_by_any_keys,
						   .state = keys};
}
