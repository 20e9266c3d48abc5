/*
 * A case as the body of a keyed row, for results that have a row for each case.
 *
 * The body begins as that of the case's first event, so the Traces' case_order sorts such rows into
 * the order of the cases. The case's key and its span follow. The row's own key is the caller's.
 */
#ifndef EVENTMINE_CASE_ROWS_H
#define EVENTMINE_CASE_ROWS_H

#include "engine/cases/traces.h"
#include "engine/exec/row_sort.h"

extern Size case_row_body_bytes(const TraceCase *one);

/* The row must have been added with so many bytes, and with the number of the first event. */
extern void case_row_write(KeyedRow *row, const TraceCase *one);

extern TimeSpan case_row_span(const KeyedRow *row);
extern Value case_row_key(const KeyedRow *row); /* the case's */

/*
 * Collective. Folds the cases, and sorts such rows by their first events. A row's own key is the
 * case's trace if the request wants traces, and else its variant.
 */
extern RowSort *case_rows_sort(Traces *traces);

/*
 * As case_id_text() gives it, for the case that has this place in their order. Returns NULL for a
 * trace whose case_id is null.
 */
extern text *case_row_id(const Traces *traces, const KeyedRow *row, uint32 place);

#endif
