/*
 * Reads a shard's summary of traces on the coordinator, and refuses one that no rows could have
 * given. Call the three functions in this order.
 */
#ifndef EVENTMINE_TRACE_SUMMARY_READER_H
#define EVENTMINE_TRACE_SUMMARY_READER_H

#include "engine/cases/trace_summary.h"
#include "engine/exec/summary_pieces.h"

typedef struct TraceSummary
{
	PieceReader in;

	char *collation;    /* as trace_summary_collation() gave it */
	WrittenKind *kinds; /* of each key that orders events, and then of ts */

	uint32 rows;
	uint32 name_count;
	uint32 *names; /* as the fold has numbered them, by the shard's own numbers */
} TraceSummary;

/* Sets the collation and the kinds. The bytes must stay until the last of the three calls. */
extern TraceSummary trace_summary_open(const bytea *summary, int key_count, Budget *budget);

/* Sets the rest, adds the names to the scan's fold, and tells the scan what JSON was left out. */
extern void trace_summary_read_scan(TraceSummary *summary, TraceScan *scan);

/*
 * Adds the partial results to the fold (partial_rows.h). `places` turns the fold's own numbers for
 * names into their final ones, and the shard's rows are the source's from `first_row` on.
 */
extern void trace_summary_read_results(TraceSummary *summary, const TraceScan *scan,
									   const uint32 *places, uint64 first_row);

#endif
