/*
 * A span of a distributed trace, whichever format or table it came from.
 */
#ifndef EVENTMINE_SPAN_H
#define EVENTMINE_SPAN_H

#include "utils/jsonb.h"

#include "base/datum/instant.h"
#include "base/memory/value.h"

/* A value that is empty or not given has no data, and such a time is NO_INSTANT. */
typedef struct Span
{
	Value trace_id;
	Value id;
	Value parent_id;
	Value service;
	Value host;
	Value name;
	Value kind; /* in lower case */
	TimestampTz started;
	TimestampTz ended;
	Jsonb *attributes;
	bool failed;

	/* These are set by span_parts_join(). */
	bool is_apart; /* it shares its id with a span of another service or host, or with its client */
	struct Span *next_part;
	struct Span *parent; /* NULL if that is missing */
} Span;

/* For sort_template.h, which needs a name for the type that it sorts. */
typedef Span *SpanPointer;

/* Takes a kind's name in any case, or OTLP's name or number for it. The text may be allocated. */
extern Value span_kind(Value written);

static inline bool
span_values_differ(Value a, Value b)
{
	return value_compare_null_last(a, b) != 0;
}

/* Names the span and its trace, for a message. */
extern char *span_describe(const Span *span);

#endif
