#include "postgres.h"

#include "utils/memutils.h"

#include "correlate/rfgrap/value_batches.h"
#include "engine/exec/batch_queue.h"
#include "engine/exec/tape_set.h"

/* A row's body lists the attributes that hold its value, and is filled up with this. */
#define NO_ATTRIBUTE PG_UINT16_MAX

/*
 * A row's number is its run in the upper half, and in the lower its id in that run and this bit.
 * With the bit, the key is a short value's DictionaryEntry. Keys of one size are quicker to write
 * and pack better.
 */
#define KEY_IS_ENTRY ((uint32) 1 << 31)

/* The most that counting a batch takes, besides the size of its rows. */
#define BYTES_PER_ROW 24
#define BYTES_PER_MENTION 28

#define LEAST_BATCH_BYTES ((Size) 64 * 1024)
#define PIECE_BYTES ((Size) 8 * 1024)

typedef struct IdChange
{
	uint32 from;
	uint32 to;
} IdChange;

struct ValueBatches
{
	const Driver *driver;
	Workers *workers;
	Batches *batches;
	uint64 rows;
	uint64 mentions;         /* of an attribute in a row */
	double mentions_per_row; /* over all the processes */
	const Contribution *renumbered;
	NewIds new_ids;
	TapeSet *changes;       /* a tape for each run; NULL for NO_NEW_IDS */
	uint64 *numbered_below; /* by process: the values that those before it have numbered */
	uint64 numbered;        /* by this process, and in the end by all */
};

/* One batch in memory. */
typedef struct CountedBatch
{
	Budget *budget;
	Dictionary dictionary;
	Mentions mentions;
	uint32 rows;
	uint32 *value_of_row;
	uint64 *number_of_row;
} CountedBatch;

ValueBatches *
value_batches_create(const Driver *driver, BatchesSize size, NewIds new_ids)
{
	Workers *workers = driver->workers;
	ValueBatches *values = budget_alloc(workers->budget, sizeof(ValueBatches));

	*values = (ValueBatches){
		.driver = driver,
		.workers = workers,
		.batches = batches_create(workers, size),
		.new_ids = new_ids,
		.changes = new_ids != NO_NEW_IDS ? tape_set_create(workers, size.tape_memory) : NULL,
		.numbered_below = budget_array0(workers->budget, uint64, workers->processes)};
	batches_split(values->batches);
	batches_begin_run(values->batches, workers->own);
	return values;
}

void
value_batches_free(ValueBatches *values)
{
	if (values->changes)
		tape_set_free(values->changes);
	budget_free(values->workers->budget, values->numbered_below);
	budget_free(values->workers->budget, values);
}

/* The processes take turns in numbering their runs, so a run's number tells its process. */
static inline uint32
run_among_all(const Workers *workers, uint32 run)
{
	return run * workers->processes + workers->own;
}

static inline KeyedRow *
add_row(Batches *batches, Value value, Size body_bytes, uint64 number)
{
	if (value.length > DICTIONARY_INLINE_BYTES)
		return batches_add(batches, value, body_bytes, number);

	InlineWords words = dictionary_inline_words(value.data, value.length);

	return batches_add(batches, (Value){.data = (const char *) &words, .length = sizeof(words)},
					   body_bytes, number | KEY_IS_ENTRY);
}

static inline Value
value_in(const KeyedRow *row)
{
	Value value = keyed_row_key(row);

	if (row->number & KEY_IS_ENTRY)
		value.length = ((const DictionaryEntry *) value.data)->inside.length;
	return value;
}

void
value_batches_add(ValueBatches *values, uint32 run, uint32 id, Value value,
				  const AttributeSets *sets, uint32 set)
{
	uint64 number = (uint64) run_among_all(values->workers, run) << 32 | id;
	Size body_bytes = ROW_ALIGN(sets->nodes[set].size * sizeof(AttributeNumber));

	Assert(id < KEY_IS_ENTRY);
	if (set == EMPTY_SET)
		return;
	values->rows++;
	values->mentions += sets->nodes[set].size;

	char *body = keyed_row_body(add_row(values->batches, value, body_bytes, number));

	/* The batch's next rows go there, and there are too many batches for hardware to follow. */
	__builtin_prefetch(body + PG_CACHE_LINE_SIZE, 1);
	memset(body + body_bytes - sizeof(uint64), 0xFF, sizeof(uint64));
	for (AttributeNumber *next = (AttributeNumber *) body; set != EMPTY_SET;
		 set = sets->nodes[set].parent)
		*next++ = sets->nodes[set].last;
}

static inline void
add_mentions(CountedBatch *batch, const KeyedRow *row, uint32 value,
			 const AttributeNumber *renumbered)
{
	const AttributeNumber *attributes = keyed_row_body(row);
	Size most = keyed_row_body_bytes(row) / sizeof(AttributeNumber);

	if (unlikely(batch->mentions.count + most > batch->mentions.capacity))
		mentions_reserve(&batch->mentions, batch->budget,
						 (batch->mentions.count + most) / 4 * 5 + 4);
	for (Size i = 0; i < most && attributes[i] != NO_ATTRIBUTE; i++)
		mentions_add(&batch->mentions, value,
					 renumbered ? renumbered[attributes[i]] : attributes[i]);
}

static void
load_rows(const ValueBatches *values, CountedBatch *batch, const RowBlock *block)
{
	const char *next = block->data;

	while (next < block->data + block->bytes)
	{
		const KeyedRow *rows[DICTIONARY_BATCH];
		Value keys[DICTIONARY_BATCH];
		int count = 0;

		for (; count < DICTIONARY_BATCH && next < block->data + block->bytes; count++)
		{
			rows[count] = (const KeyedRow *) next;
			keys[count] = dictionary_prepare(&batch->dictionary, value_in(rows[count]));
			next += rows[count]->size;
		}
		dictionary_add_prepared(&batch->dictionary, keys, count, batch->value_of_row + batch->rows);
		for (int row = 0; row < count; row++, batch->rows++)
		{
			uint32 writer = (uint32) (rows[row]->number >> 32) % values->workers->processes;

			batch->number_of_row[batch->rows] = rows[row]->number;
			add_mentions(batch, rows[row], batch->value_of_row[batch->rows],
						 values->renumbered ? (AttributeNumber *) values->renumbered[writer].data
											: NULL);
		}
	}
}

static inline bool
numbers_values(const ValueBatches *values)
{
	return values->new_ids == IDS_OF_SHARED_VALUES || values->new_ids == IDS_OF_ALL_VALUES;
}

/*
 * It overwrites the sets with the new ids. The batch's values are numbered in the order of its
 * rows, so a row whose value is `next_value` is the first to have it.
 */
static void
note_new_ids(ValueBatches *values, const CountedBatch *batch, AttributeSets *sets)
{
	bool numbers_anew = numbers_values(values);
	uint32 *new_ids = sets->of_value;
	uint32 next_value = 0;

	for (uint32 row = 0; row < batch->rows; row++)
	{
		uint32 value = batch->value_of_row[row];
		uint32 id = (uint32) batch->number_of_row[row] & ~KEY_IS_ENTRY;

		allow_cancel(row);
		if (value == next_value)
		{
			bool gets_id =
				values->new_ids == IDS_OF_ALL_VALUES || sets->nodes[sets->of_value[value]].size > 1;

			values->numbered += gets_id;
			new_ids[next_value++] = !numbers_anew ? id
									: gets_id     ? (uint32) values->numbered
												  : UNSHARED;
		}
		if (new_ids[value] != (numbers_anew ? UNSHARED : id))
			*(IdChange *) tape_set_append(values->changes, batch->number_of_row[row] >> 32,
										  sizeof(IdChange)) = (IdChange){id, new_ids[value]};
	}
}

static void
count_batch(ValueBatches *values, BatchQueue *queue, uint64 rows, int attribute_count, Tally *tally)
{
	Budget *budget = values->workers->budget;
	CountedBatch batch = {.budget = budget,
						  .value_of_row = budget_array(budget, uint32, rows),
						  .number_of_row = budget_array(budget, uint64, rows)};
	AttributeSets sets;

	dictionary_init(&batch.dictionary, budget, dictionary_random_seed());
	dictionary_reserve(&batch.dictionary, rows);
	mentions_reserve(&batch.mentions, budget,
					 (Size) ((double) rows * values->mentions_per_row) + rows / 8);
	for (const RowBlock *block; (block = batch_queue_read(queue, PIECE_BYTES));)
	{
		load_rows(values, &batch, block);
		progress_advance(values->workers->progress, block->count);
	}
	dictionary_free(&batch.dictionary);
	attribute_sets_of_mentions(&sets, budget, batch.dictionary.count, &batch.mentions,
							   attribute_count);
	attribute_sets_tally(&sets, attribute_count, tally);
	if (values->changes)
		note_new_ids(values, &batch, &sets);
	attribute_sets_free(&sets);
	budget_free(budget, batch.value_of_row);
	budget_free(budget, batch.number_of_row);
}

static void
add_up_numbered(ValueBatches *values)
{
	Workers *workers = values->workers;

	values->numbered_below[workers->own] = values->numbered;
	workers_sum(workers, values->numbered_below, workers->processes);
	values->numbered = 0;
	for (int process = 0; process < workers->processes; process++)
	{
		uint64 count = values->numbered_below[process];

		values->numbered_below[process] = values->numbered;
		values->numbered += count;
	}
	if (values->numbered > MAX_DISTINCT_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				values->new_ids == IDS_OF_ALL_VALUES
					? errmsg("source has more than %d distinct values", MAX_DISTINCT_VALUES)
					: errmsg("source has more than %d values that are in several attributes",
							 MAX_DISTINCT_VALUES),
				errhint("Read fewer events or attributes."));
}

/* The upper bound keeps a batch's mentions within a uint32. */
static Size
batch_memory(const Driver *driver)
{
	return Min(Max(driver_memory_left(driver) / 8 * 7, LEAST_BATCH_BYTES), MaxAllocSize);
}

void
value_batches_count(ValueBatches *values, int attribute_count, const Contribution *renumbered,
					Tally *tally)
{
	BatchQueue *queue = batch_queue_open(values->workers, values->batches, false, (RowFixer){0});
	uint64 totals[] = {values->rows, values->mentions};
	ClaimedBatch batch;

	workers_sum(values->workers, totals, lengthof(totals));
	values->mentions_per_row = (double) totals[1] / (double) Max(totals[0], 1);
	values->renumbered = renumbered;

	Size bytes_per_row = BYTES_PER_ROW + (Size) (BYTES_PER_MENTION * values->mentions_per_row);

	for (Size consolidated = 0;
		 batch_queue_claim(queue, batch_memory(values->driver), bytes_per_row, &batch);)
	{
		count_batch(values, queue, batch.rows, attribute_count, tally);

		/* With many attributes, sorting the tally takes longer than counting a small batch. */
		if (tally->count > consolidated + consolidated / 2)
		{
			tally_consolidate(tally);
			consolidated = tally->count;
		}
	}
	tally_consolidate(tally);
	batch_queue_close(queue);
	if (values->changes)
		tape_set_share(values->changes);
	if (numbers_values(values))
		add_up_numbered(values);
}

uint32
value_batches_id_count(const ValueBatches *values)
{
	Assert(numbers_values(values));
	return (uint32) values->numbered + 1;
}

void
value_batches_new_ids(const ValueBatches *values, uint32 run, uint32 first_id, uint32 *ids)
{
	TapeReader reader = {0};

	tape_reader_begin(&reader, values->changes, run_among_all(values->workers, run));
	while (tape_reader_next(&reader))
	{
		const IdChange *changes = (const IdChange *) reader.block.data;
		uint32 below = (uint32) values->numbered_below[reader.writer];

		for (uint32 i = 0; i < reader.block.count; i++)
			ids[changes[i].from - first_id] = below + changes[i].to;
	}
	row_block_free(&reader.block, values->workers->budget);
}
