/*
 * A source read once into memory, with its events numbered from 0 in source order.
 */
#ifndef EVENTMINE_EVENT_LOG_H
#define EVENTMINE_EVENT_LOG_H

#include "core/column_set.h"
#include "core/event_order.h"
#include "core/reader.h"

/* Sees some attributes of every row as they are read, with JSON as jsonb. */
typedef struct LogTap
{
	List *attributes;

	/*
	 * Before the first row, is told the fields' types, and which field each attribute is. Whole
	 * columns come first, in order. Returns false if the events need no sorting after all.
	 */
	bool (*begin)(TupleDesc fields, const List *numbers, void *state);

	/* Gets deformed rows, in source order, where writing is refused. Its result is ignored. */
	RowHandler row;
	void *state;
} LogTap;

typedef struct LogRequest
{
	const Source *source;
	List *attributes; /* to encode */
	List *null_values;
	bool may_summarize; /* on shards, which leaves the events in no order, and some more that are
						   empty */
	bool wants_labels;
	Attribute *event_id; /* what to label events with, or NULL for their numbers from 1 */
	List *order_by;      /* attributes, or NIL for source order */
	bool defers_order;   /* keeps the keys, for sorting some of the events at a time */
	Attribute *ts;       /* whose instants to keep, or NULL */

	LogTap tap; /* zeros for none */
} LogRequest;

typedef struct EventLog
{
	const Source *source;
	Budget *budget;
	Progress *progress;
	ColumnSet *set;
	uint32 events;
	uint32 timed_events; /* whose first key is not null; they come first in the order */
	text **labels;       /* NULL for an event whose id is null */
	uint32 *order;       /* the events in the wanted order, or NULL for source order */
	EventOrder *keys;    /* in place of `order` if that is deferred, or NULL for source order */
	TimestampTz *times;  /* with NO_INSTANT for null; NULL unless ts is a time */
} EventLog;

extern EventLog *event_log_read(const LogRequest *request, Budget *budget);

/* The attribute must be one of those requested. */
extern const Column *event_log_column(const EventLog *log, const Attribute *attribute);

/* Returns its id for each event, with NO_VALUE for null. */
extern uint32 *event_log_values(const EventLog *log, const Attribute *attribute);

extern Datum event_log_label_array(const EventLog *log, const uint32 *events, uint32 count);

static inline uint32
event_log_nth(const EventLog *log, uint32 place)
{
	return log->order ? log->order[place] : place;
}

#endif
