/*
 * The rows that an aggregate has gathered for one trace, in no order.
 *
 * A hashed aggregate has a bag for every case at once, and spends its time waiting for their
 * memory. So a row is kept as its differences from the row before, in about 9 bytes, and all the
 * bags in one memory context share one set of names.
 */
#ifndef EVENTMINE_EVENT_BAG_H
#define EVENTMINE_EVENT_BAG_H

#include "base/containers/name_set.h"
#include "engine/trace/trace_builder.h"

typedef struct BagRow
{
	TimestampTz begins; /* or NO_INSTANT */
	int64 seq;
	TimestampTz ts; /* or NO_INSTANT */
	uint32 activity;
	bool has_started; /* at `begins`; without it, that is its ts */
	bool has_seq;
} BagRow;

typedef struct NameMark
{
	uint64 bag; /* that was being written, from 1 */
	uint32 number;
} NameMark;

/* What the bags in one context share. The arrays serve each bag in turn. */
typedef struct BagNames
{
	Budget budget;
	NameSet set;
	TraceBuilder builder;
	BagRow *rows;
	Size row_capacity;
	NameMark *marks; /* renumber the names while a bag is written or read */
	Size mark_capacity;
	uint64 bags_written;
} BagNames;

typedef struct EventBag
{
	BagNames *names;
	uint8 *packed;
	uint32 bytes;
	uint32 capacity;
	uint32 count;
	TimestampTz last_begins;
	int64 last_seq;
} EventBag;

extern BagNames *bag_names_create(MemoryContext context);

/* The bag lives in the names' context. */
extern EventBag *event_bag_create(BagNames *names);

/* Refuses times that no trace may have. It gives the row its activity's number. */
extern void event_bag_add(EventBag *bag, BagRow *row, Value activity);

/* Returns its `count` rows, which the caller may change. They are valid until the next call. */
extern BagRow *event_bag_rows(const EventBag *bag);

/* For a parallel worker. */
extern bytea *event_bag_write(const EventBag *bag);
extern void event_bag_add_written(EventBag *bag, Value written);

static inline Value
bag_row_name(const BagNames *names, const BagRow *row)
{
	return name_set_name(&names->set, row->activity);
}

static inline TraceEvent
bag_row_event(const BagRow *row)
{
	return (TraceEvent){row->has_started ? row->begins : NO_INSTANT, row->ts, row->activity};
}

#endif
