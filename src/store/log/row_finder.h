/*
 * Looks rows of a log up by their ids, under the active snapshot.
 */
#ifndef EVENTMINE_ROW_FINDER_H
#define EVENTMINE_ROW_FINDER_H

#include "access/htup.h"

#include "base/table/key_lookup.h"

typedef struct RowFinder
{
	KeyLookup *lookup;
	Datum log;
} RowFinder;

extern RowFinder row_finder_open(const char *table, const char *log);

/* Returns NULL if there is no such row. A row is valid until the next call. It may palloc. */
extern HeapTupleHeader row_finder_find(const RowFinder *finder, const char *id);

/* A copy of one of its text columns, or NULL for a null. */
extern const char *row_finder_text(HeapTupleHeader row, const char *column);

#endif
