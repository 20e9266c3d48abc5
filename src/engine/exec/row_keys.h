/*
 * Keeps the keys that order events at the start of a row's body, and compares rows by them:
 * ascending and with nulls last, unless the source's own ORDER BY says otherwise.
 *
 * A key takes one word, or three if it is text or JSON. Then comes a uint32 that is the caller's,
 * and a bit for each key's null. In that order the two pack into a byte, when there are no nulls. A
 * value that is passed by reference lies further on in the body.
 */
#ifndef EVENTMINE_ROW_KEYS_H
#define EVENTMINE_ROW_KEYS_H

#include "executor/tuptable.h"

#include "engine/exec/row_comparison.h"
#include "engine/exec/workers.h"
#include "engine/source/order_key.h"

typedef struct RowKeys
{
	OrderKey *keys;
	int count;
	int *words;        /* the first of each key's */
	Size spare_offset; /* of the caller's uint32 */
	Size fixed_bytes;  /* up to the end of the bits, which is a multiple of eight */
	bool are_integers;
	MemoryContext scratch;

	/* Of the row that was last read, unless the keys are integers. */
	Moment *moments;
	Datum *datums;
} RowKeys;

/* There may be no keys. */
extern RowKeys *row_keys_create(OrderKey *keys, int count, Budget *budget);

extern Size row_keys_read_slowly(RowKeys *keys, const TupleTableSlot *slot);
extern void row_keys_write_slowly(const RowKeys *keys, const TupleTableSlot *slot, KeyedRow *row,
								  Size offset);

/*
 * Reads the keys of a source's row, which must be deformed that far. Returns the bytes that their
 * values need besides `fixed_bytes`, which is a multiple of eight.
 */
static inline Size
row_keys_read(RowKeys *keys, const TupleTableSlot *slot)
{
	return keys->are_integers ? 0 : row_keys_read_slowly(keys, slot);
}

static inline uint32 *
row_keys_null_bits(const RowKeys *keys, const KeyedRow *row)
{
	return (uint32 *) ((char *) keyed_row_body(row) + keys->spare_offset) + 1;
}

/*
 * Writes the keys that were last read, with those further bytes at this offset in the body. The
 * caller's uint32 becomes 0.
 */
static inline void
row_keys_write(const RowKeys *keys, const TupleTableSlot *slot, KeyedRow *row, Size offset)
{
	if (!keys->are_integers)
	{
		row_keys_write_slowly(keys, slot, row, offset);
		return;
	}

	int64 *words = keyed_row_body(row);
	uint32 nulls = 0;

	for (int i = 0; i < keys->count; i++)
	{
		OrderKey *key = &keys->keys[i];
		Moment moment =
			order_key_read(key, slot->tts_values[key->field], slot->tts_isnull[key->field]);

		words[i] = moment.whole;
		nulls |= (uint32) order_key_is_missing(moment) << i;
	}
	row_keys_null_bits(keys, row)[-1] = 0;
	row_keys_null_bits(keys, row)[0] = nulls;
}

/* A ts is null too if it is blank or infinite. */
static inline bool
row_keys_is_null(const RowKeys *keys, const KeyedRow *row, int key)
{
	return (row_keys_null_bits(keys, row)[key / 32] >> key % 32 & 1) != 0;
}

/* What order_key_read() gave for a key that is an integer, text or JSON, and is not null. */
static inline Moment
row_keys_moment(const RowKeys *keys, const KeyedRow *row, int key)
{
	const int64 *words = (const int64 *) keyed_row_body(row) + keys->words[key];

	return (Moment){words[0], keys->keys[key].time.is_written ? words[1] : 0};
}

/* The value of a key that is no integer. Text that holds times is not kept, and reads as null. */
extern Datum row_keys_datum(const RowKeys *keys, const KeyedRow *row, int number, bool *is_null);

/*
 * Collective, after the last row. Whether text holds times or numbers depends on all of its values,
 * so the processes pool what they have seen. It refuses text that looks like other dates.
 */
extern RowComparison row_keys_settle(RowKeys *keys, Workers *workers);

/* Collective. The same for a ts that is read apart from the keys. */
extern void row_keys_settle_time(TimeReader *time, Workers *workers);

#endif
