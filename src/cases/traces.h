/*
 * A source read once as cases, each with its events in order.
 *
 * Cases are numbered from 0 by their first events, as instances are. The events of all the cases
 * lie end to end, and an index among them is a position. Only what is out of order gets sorted.
 */
#ifndef EVENTMINE_TRACES_H
#define EVENTMINE_TRACES_H

#include "cases/rule.h"
#include "core/event_log.h"
#include "core/instant.h"

typedef struct TraceRequest
{
	const Source *source;
	Rule *case_rule;
	Attribute *activity; /* or NULL, which makes every activity null */
	Attribute *ts;       /* or NULL */
	List *order_by;      /* attributes, or NIL for source order */
	bool needs_time;     /* the order is that of ts alone, so an event with none has no place */
	bool wants_times;
	bool wants_case_ids;
	LogTap tap;
} TraceRequest;

typedef struct Traces
{
	Budget *budget;
	Progress *progress;
	uint32 count;   /* of cases; none is empty */
	uint32 *starts; /* case c has the positions from starts[c] up to starts[c + 1] */

	/* By position. */
	uint32 *events;     /* their numbers in source order, from 0 */
	uint32 *activities; /* with VALUE_READABLE_BYTES of zeros after the last */
	TimestampTz *times; /* with NO_INSTANT for null; NULL unless they are wanted and ts is a time */

	/* Numbered bytewise by name. The null activity, if there is one, is last and has no data. */
	Value *activity_names;
	uint32 activity_count;

	uint32 source_events;
	uint32 caseless_events; /* left out */
	uint32 untimed_events;  /* left out, although they have a case */

	/* For traces_case_id(). */
	const Dictionary *dictionary;
	uint32 *case_keys; /* `key_count` values for each case */
	int key_count;
} Traces;

/* Warns of nothing. All that it returns lives in the budget. */
extern Traces *traces_read(const TraceRequest *request, Budget *budget);

/* Counts, in a WARNING for each reason, the events that were left out. */
extern void traces_warn_of_left_out(const Traces *traces);

/* As case_id_text() gives it. Needs `wants_case_ids`. */
extern text *traces_case_id(const Traces *traces, uint32 number);

typedef struct TimeSpan
{
	TimestampTz earliest;
	TimestampTz latest;
} TimeSpan;

/* Both are NO_INSTANT for a case with no time. */
extern TimeSpan traces_span(const Traces *traces, uint32 number);

static inline uint32
traces_length(const Traces *traces, uint32 number)
{
	return traces->starts[number + 1] - traces->starts[number];
}

static inline uint32
traces_positions(const Traces *traces)
{
	return traces->starts[traces->count];
}

#endif
