/*
 * Tests whether two columns that may be counters hold the ids of the same objects.
 *
 * Two counters share their values by chance, so the overlap says nothing. The rows must say it, in
 * one of three ways:
 *
 * - Where a row has both columns, they are mostly equal.
 * - A value's rows in the two columns agree in a third, such as the customer. Counters advance
 *   together, so they must agree far more often than those of a value and the next one do.
 * - The columns are in different rows, and one follows the other: it has each value only after the
 *   other has had it, and does not fall further and further behind. It must not be a counter of
 *   its own, which has no holes and keeps its order.
 */
#ifndef EVENTMINE_REFERENCES_H
#define EVENTMINE_REFERENCES_H

#include "correlate/objects/object_search.h"

/* The strength of the first two ways. That of the third is at most 1, and falls with the lag. */
#define PLAIN_REFERENCE 2.0

/*
 * Returns 0 unless the rows show it. The column `from` must have no more values than `to`, with
 * which it shares so many.
 */
extern double reference_strength(ObjectSearch *search, int from, int to, uint32 shared);

#endif
