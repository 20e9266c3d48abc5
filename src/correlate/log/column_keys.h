/*
 * Finds the keys by which a column would sort its events, if it were ts.
 *
 * A value's text goes with its run's dictionary, before anything is known of the whole column. So
 * each stripe is read for what it is, and waits until the processes have added up what they found.
 */
#ifndef EVENTMINE_COLUMN_KEYS_H
#define EVENTMINE_COLUMN_KEYS_H

#include "correlate/log/log_columns.h"
#include "correlate/log/log_store.h"
#include "correlate/log/own_rows.h"

/* What the rows of the stripes take on their way to a file. */
#define COLUMN_KEYS_BUFFER_BYTES ((Size) 128 * 1024)

/* Adds the keys of one column of a finished run, whose stripes are numbered on from the first. */
extern void column_keys_add(OwnRows *rows, ColumnSet *set, int column, uint32 first_stripe);

/* Says whether a column of the log may have keys, as far as its kind and its cells show. */
static inline bool
column_keys_are_wanted(const LogColumn *column, uint64 cells, uint32 events)
{
	return column->kind >= VALUES_WHOLE_NUMBERS && cells > events / 2;
}

/*
 * Collective. Sets keyed_events in the log's columns, and stores the keys of those that have any.
 * `number_of` has the place in the log of each column that the set had.
 */
extern void column_keys_store(OwnRows *rows, const EventSpans *spans, const int *number_of,
							  EncodedLog *log);

#endif
