/*
 * The scan of a fold by cases: turns each row of a source into an event's keyed row.
 *
 * The row's key is its case's. Its body has the keys that order it, its activity, and its time if
 * that is wanted and is not one of those keys already. With a bigint for a case, a timestamp and an
 * id, that is 48 bytes, and about 14 when packed.
 */
#ifndef EVENTMINE_TRACE_SCAN_H
#define EVENTMINE_TRACE_SCAN_H

#include "engine/cases/case_key.h"
#include "engine/exec/row_keys.h"

typedef struct TraceRequest
{
	const Source *source;
	Rule *case_rule;     /* has no alternatives if a source of traces has no case_id */
	Attribute *trace;    /* in place of the next three, if the rows are whole cases; or NULL */
	Attribute *activity; /* or NULL, which makes every activity null */
	Attribute *ts;       /* or NULL */
	List *order_by;      /* attributes, before the source's tie-breakers; may be NIL */
	List *more_values;   /* attributes that the caller reads from the same rows; may be NIL */

	/* The result depends on no order but which events start and end a case. */
	bool only_ends_matter;
	bool wants_times;
	bool wants_cases;        /* its sink takes each case, and neither variants nor waits */
	bool wants_traces;       /* with each of those cases */
	bool wants_events;       /* likewise; they cost less than a trace */
	bool wants_every_column; /* as the first fields, whole and in order */
} TraceRequest;

typedef struct TraceScan
{
	const TraceRequest *request;
	Fold *fold; /* during the scan */
	bool has_order;
	int field_count;
	Scratch scratch;
	CaseKey *case_key;
	ValueReader *activity; /* or NULL */
	int trace_field;
	uint64 trace_events; /* in the traces that this process has read */
	RowKeys *keys;
	int ts_place; /* among the keys */

	TimeReader *time; /* NULL unless times are wanted; that of its key, if ts is one */
	int time_field;
	bool has_time_word; /* of its own */
	Size time_offset;
	Size body_bytes; /* without the values of keys that are passed by reference */

	/* The caller may set these. Events that differ in the word at this offset must not tie. */
	Size identity_offset;
	char *(*describe_case)(Value key, const void *state); /* for an error, as 'case "17"' */
	const void *describer_state;
} TraceScan;

/* Says whether there is a ts that orders events, or whose times are wanted. */
extern bool trace_request_reads_ts(const TraceRequest *request);

/* The attributes that the scan reads from each row, as fields_for() lists them. */
extern List *trace_scan_fields(const TraceRequest *request);

/* Checks the JSON paths, and plans the read. */
extern SourcePlan *trace_scan_plan(const TraceRequest *request, Progress *progress);

extern TraceScan *trace_scan_begin(Fold *fold, const TraceRequest *request);

/* A RowHandler. */
extern bool trace_scan_add_row(TupleTableSlot *slot, void *state);

/* The same, with more bytes at the end of the body to fill. Returns NULL for a row in no case. */
extern KeyedRow *trace_scan_add(TraceScan *scan, TupleTableSlot *slot, Size more_bytes);

/*
 * The same in two steps, for a caller that finds the key and the activity itself. The first takes a
 * row that is deformed, and returns the bytes of its body, which the second fills.
 */
extern Size trace_scan_read(TraceScan *scan, const TupleTableSlot *slot, TimestampTz *time);
extern void trace_scan_write(const TraceScan *scan, const TupleTableSlot *slot, TimestampTz time,
							 KeyedRow *event);

/*
 * Collective, after the last row. Gives the order of the events, and says whether they have times.
 * If `is_reported`, notices say what was left out and why there are no durations.
 */
extern bool trace_scan_settle(const TraceScan *scan, const Fold *fold, bool is_reported,
							  RowComparison *order);

extern void trace_request_write(StringInfo out, const TraceRequest *request);
extern TraceRequest trace_request_read(StringInfo in, const Source *source);

static inline uint32
trace_scan_activity(const TraceScan *scan, const KeyedRow *event)
{
	return *(const uint32 *) ((const char *) keyed_row_body(event) + scan->keys->spare_offset);
}

static inline void
trace_scan_set_activity(const TraceScan *scan, KeyedRow *event, uint32 activity)
{
	*(uint32 *) ((char *) keyed_row_body(event) + scan->keys->spare_offset) = activity;
}

/* Needs an identity_offset. */
static inline uint64 *
trace_scan_identity(const TraceScan *scan, const KeyedRow *event)
{
	return (uint64 *) ((char *) keyed_row_body(event) + scan->identity_offset);
}

/* Needs a ts that is a time. Gives NO_INSTANT for null. */
static inline TimestampTz
trace_scan_time(const TraceScan *scan, const KeyedRow *event)
{
	return *(const TimestampTz *) ((const char *) keyed_row_body(event) + scan->time_offset);
}

#endif
