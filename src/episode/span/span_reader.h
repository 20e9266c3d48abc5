/*
 * What the readers of OTLP, Jaeger and Zipkin share: the list of the spans that they have found,
 * and access to JSON that takes a null, as the formats' own programs do, for a field that is not
 * there.
 */
#ifndef EVENTMINE_SPAN_READER_H
#define EVENTMINE_SPAN_READER_H

#include "base/datum/json_input.h"
#include "base/memory/arena.h"
#include "base/memory/context_charge.h"
#include "episode/span/span.h"

typedef struct SpanReader
{
	Budget *budget;
	Arena arena; /* for what the spans do not borrow from the document */
	Span *spans;
	Size capacity;
	uint32 count;

	Span *current; /* which an error names, or NULL */
	Meter per_span;
	JsonbParseState *building; /* the jsonb that is being pushed, in per_span */
} SpanReader;

/*
 * What is allocated in the current context between these two is freed by the second, which refuses
 * a span that lacks an id. The span begins with the service and host of `resource`, if given.
 */
extern Span *span_reader_begin(SpanReader *reader, const Span *resource);
extern void span_reader_end(SpanReader *reader, const JsonInput *json);

/* A copy that lasts as long as the spans. */
extern Value span_reader_keep(SpanReader *reader, Value value);

/* A key in camelCase is also looked for in snake_case, which some writers of OTLP use. */
extern bool span_field(const JsonInput *object, const char *key, JsonInput *field);

/* Gives the next element of the array that is under the key. `array` must start as zeros. */
extern bool span_field_next(const JsonInput *object, const char *key, JsonInput *array,
							JsonInput *element);

/* A string, number or boolean as text. An empty or missing one has no data. */
extern Value span_field_text(SpanReader *reader, const JsonInput *object, const char *key);

/* Returns no data for the zeros that some programs write where there is no parent. */
extern Value span_parent_id(Value id);

/* Takes a number or its text, and cuts off its decimals. */
extern int64 span_integer(const JsonInput *number);

/* Sets the times from microseconds: since 1970, and from the start to the end. */
extern void span_read_times(Span *span, const JsonInput *json, const char *start_key);

/*
 * As pushJsonbValue(), within the budget. The current context must be per_span. A value may be a
 * whole array or object.
 */
extern JsonbValue *span_push(SpanReader *reader, JsonbIteratorToken token, const JsonbValue *value);

/* Pushes a value as the member or the element that `token` says. */
typedef void (*SpanValuePusher)(SpanReader *reader, JsonbIteratorToken token,
								const JsonInput *value);

/* These push the {"key", "value"} pairs under the key: into an open object, or as a whole one. */
extern void span_push_members(SpanReader *reader, const JsonInput *object, const char *key,
							  SpanValuePusher push);
extern JsonbValue *span_push_pairs(SpanReader *reader, const JsonInput *object, const char *key,
								   SpanValuePusher push);

/* These take an object that was pushed. An attribute that is no scalar has no text. */
extern Value span_attribute_text(SpanReader *reader, const JsonbValue *object, const char *key);
extern Value span_resource_host(SpanReader *reader, const JsonbValue *object);

/* Gives the current span these attributes, unless there are none. */
extern void span_reader_set_attributes(SpanReader *reader, JsonbValue *object);

#endif
