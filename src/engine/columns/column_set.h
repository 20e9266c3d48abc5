/*
 * Encodes values, event by event, into columns of ids from one dictionary.
 *
 * Values wait until a block of events is complete. They are then looked up a column at a time,
 * which keeps the branches predictable and lets the dictionary's cache misses overlap.
 */
#ifndef EVENTMINE_COLUMN_SET_H
#define EVENTMINE_COLUMN_SET_H

#include "base/containers/dictionary.h"
#include "base/memory/progress.h"
#include "base/memory/scratch.h"
#include "base/text/blank.h"
#include "engine/columns/column.h"
#include "engine/source/source.h"

#define MAX_EVENTS PG_INT32_MAX

typedef struct EncodedColumn
{
	uint64 waiting_events; /* of the open block */
	int waiting_count;
	bool drops_blanks;
	bool has_null_values; /* it has dropped one of the set's, in this run or an earlier one */
	Value waiting[BLOCK_EVENTS];

	/* The open stripe. */
	uint64 present[STRIPE_BLOCKS];
	uint32 *ids;
	Size id_capacity;
	uint32 id_count;

	Attribute attribute;
	Column cells; /* complete after column_set_finish() */
} EncodedColumn;

struct ColumnSet;

/*
 * Cuts the events into runs. When the set is full, given that `coming` more bytes may be needed
 * before the next chance, end_run gets it finished, and it then starts again with no events.
 */
typedef struct RunWatcher
{
	bool (*is_full)(const struct ColumnSet *set, Size coming, void *state);
	void (*end_run)(struct ColumnSet *set, void *state);
	void *state;
} RunWatcher;

typedef struct ColumnSet
{
	Budget *budget;
	Progress *progress;
	Dictionary dictionary;
	uint32 null_ids; /* the ids below this are the null_values, and are in no column */
	EncodedColumn **columns;
	Size column_capacity;
	int column_count;
	uint32 events;
	uint32 encoded_events;
	uint32 restarts;
	Scratch scratch; /* must hold the text of the waiting values */
	Arena stripes;
	const List *null_values;
	bool drops_blanks; /* in the columns that are added from now on */
	RunWatcher runs;   /* zeros for none */
} ColumnSet;

extern ColumnSet *column_set_create(Budget *budget, Progress *progress, uint64 seed,
									const List *null_values);

/* May be called at any time. The column is null in the events before. */
extern EncodedColumn *column_set_add_column(ColumnSet *set, int source_column, List *path);

/* Encodes the values that wait, after which their texts may go. It may end the run. */
extern void column_set_flush(ColumnSet *set);

/*
 * For a caller that looks values up itself, while none waits. It writes the ids of up to
 * BLOCK_EVENTS further events of the open stripe in the room, and names those events by a bit each.
 * When it has done so for all the columns, it adds to set->events and flushes.
 */
extern uint32 *column_set_room_for_ids(ColumnSet *set, EncodedColumn *column, int count);
extern void column_set_keep_ids(const ColumnSet *set, EncodedColumn *column, uint64 events,
								int count);

/* Encodes the values that wait, and closes the open stripes. */
extern void column_set_finish(ColumnSet *set);

/* Drops the events and their values, and keeps the columns. */
extern void column_set_restart(ColumnSet *set);

/*
 * For a caller that adds stripes itself, with at most so many new values and other bytes. Returns
 * the number of its first stripe.
 */
extern uint32 column_set_skip_events(ColumnSet *set, uint32 events, uint32 values, Size bytes);

/* Refuses more than MAX_EVENTS. */
extern void column_set_check_events(uint64 events);

/* Puts the columns in the order of their attributes, as column_set_find() needs them. */
extern void column_set_sort(ColumnSet *set);
extern int column_set_find(const ColumnSet *set, const Attribute *attribute);

/* At most once for a column in an event. Returns false if it drops the value as blank. */
static pg_attribute_always_inline bool
column_set_put(const ColumnSet *set, EncodedColumn *column, Value value)
{
	if (column->drops_blanks && unlikely(value_is_blank(value)))
		return false;
	column->waiting[column->waiting_count++] = dictionary_prepare(&set->dictionary, value);
	column->waiting_events |= UINT64CONST(1) << (set->events % BLOCK_EVENTS);
	return true;
}

/* Puts the column's last value again, with no printing or hashing. It must be waiting still. */
static inline void
column_set_repeat(const ColumnSet *set, EncodedColumn *column)
{
	column->waiting[column->waiting_count] = column->waiting[column->waiting_count - 1];
	column->waiting_count++;
	column->waiting_events |= UINT64CONST(1) << (set->events % BLOCK_EVENTS);
}

static inline void
column_set_end_event(ColumnSet *set)
{
	if (++set->events % BLOCK_EVENTS == 0 || scratch_is_full(&set->scratch))
		column_set_flush(set);
}

#endif
