/*
 * OpenTelemetry's OTLP in JSON. Its specification asks for hexadecimal ids and numbered enums, but
 * many programs write the plain JSON of Protocol Buffers, which has base64 and names.
 */
#include "postgres.h"

#include "common/jsonapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "base/datum/json_scalar.h"
#include "episode/span/formats.h"

#define NANOSECONDS_PER_MICROSECOND 1000
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* An id of 8 or 16 bytes in base64 becomes hexadecimal. Any other stays as it is written. */
static Value
read_id(SpanReader *reader, const JsonInput *span, const char *key)
{
	Value id = span_field_text(reader, span, key);
	uint32 padding = id.length / 12;
	char bytes[16];
	char hex[2 * sizeof(bytes)];
	uint32 count = 0;
	uint32 bits = 0;

	if ((id.length != 12 && id.length != 24) ||
		memcmp(id.data + id.length - padding, "==", padding) != 0)
		return id;
	for (uint32 i = 0; i < id.length - padding; i++)
	{
		const char *digit = strchr(BASE64_DIGITS, id.data[i]);

		if (digit == NULL)
			return id;
		bits = bits << 6 | (uint32) (digit - BASE64_DIGITS);
		if (i % 4 > 0)
			bytes[count++] = (char) (bits >> (6 - 2 * (i % 4)));
	}
	return span_reader_keep(reader, (Value){.data = hex, .length = hex_encode(bytes, count, hex)});
}

/* Some releases of the SDK for JavaScript write a 64-bit number as its two halves. */
static int64
read_integer(const JsonInput *number)
{
	JsonInput low;
	JsonInput high;

	if (number->value.type == jbvBinary && JsonContainerIsObject(number->value.val.binary.data) &&
		span_field(number, "low", &low) && span_field(number, "high", &high))
		return (int64) ((uint64) span_integer(&high) << 32 | (uint32) span_integer(&low));
	return span_integer(number);
}

/* To Protocol Buffers, 0 is the same as a field that is not set. */
static TimestampTz
read_time(const JsonInput *span, const char *key)
{
	JsonInput field;
	int64 nanoseconds = span_field(span, key, &field) ? read_integer(&field) : 0;

	return nanoseconds == 0 ? NO_INSTANT
							: SetEpochTimestamp() + nanoseconds / NANOSECONDS_PER_MICROSECOND;
}

/* A number may be written as a string. Any other string, such as NaN, stays one. */
static JsonbValue
plain_number(const JsonInput *number)
{
	const JsonbValue *json = &number->value;
	JsonbValue plain = {.type = jbvNumeric};

	if (json->type == jbvBinary)
		plain.val.numeric = int64_to_numeric(read_integer(number));
	else if (json->type == jbvString &&
			 IsValidJsonNumber(json->val.string.val, json->val.string.len))
		plain = json_number(json_input_string(number));
	else
		plain = *json;
	return plain;
}

/* Takes an AnyValue, which is an object whose one key tells the type. */
static void
push_value(SpanReader *reader, JsonbIteratorToken token, const JsonInput *any)
{
	JsonInput inner = *any;

	check_stack_depth();
	if (any->value.type != jbvBinary || span_field(any, "stringValue", &inner) ||
		span_field(any, "boolValue", &inner) || span_field(any, "bytesValue", &inner))
		span_push(reader, token, &inner.value);
	else if (span_field(any, "intValue", &inner) || span_field(any, "doubleValue", &inner))
	{
		JsonbValue number = plain_number(&inner);

		span_push(reader, token, &number);
	}
	else if (span_field(any, "kvlistValue", &inner))
		span_push_pairs(reader, &inner, "values", push_value);
	else if (span_field(any, "arrayValue", &inner))
	{
		JsonInput values = {0};
		JsonInput element;

		span_push(reader, WJB_BEGIN_ARRAY, NULL);
		while (span_field_next(&inner, "values", &values, &element))
			push_value(reader, WJB_ELEM, &element);
		span_push(reader, WJB_END_ARRAY, NULL);
	}
	else
		span_push(reader, token, &(JsonbValue){.type = jbvNull});
}

static void
read_span(SpanReader *reader, const JsonInput *json, const Span *resource)
{
	Span *span = span_reader_begin(reader, resource);
	JsonInput status;

	span->trace_id = read_id(reader, json, "traceId");
	span->id = read_id(reader, json, "spanId");
	span->parent_id = span_parent_id(read_id(reader, json, "parentSpanId"));
	span->name = span_field_text(reader, json, "name");
	span->kind = span_field_text(reader, json, "kind");
	span->started = read_time(json, "startTimeUnixNano");
	span->ended = read_time(json, "endTimeUnixNano");
	if (span_field(json, "status", &status))
	{
		Value code = span_field_text(reader, &status, "code");

		span->failed = value_is_in_any_case(code, "2") ||
					   value_is_in_any_case(code, "status_code_error") ||
					   value_is_in_any_case(code, "error");
	}
	span_reader_set_attributes(reader, span_push_pairs(reader, json, "attributes", push_value));
	span_reader_end(reader, json);
}

/* Before OTLP 0.15, a scope was called an instrumentation library. */
static bool
find_scopes(const JsonInput *group, JsonInput *scopes)
{
	return span_field(group, "scopeSpans", scopes) ||
		   span_field(group, "instrumentationLibrarySpans", scopes);
}

static bool
read_resource_spans(SpanReader *reader, const JsonInput *group)
{
	Span resource = {0};
	JsonInput scopes;
	JsonInput field;

	if (!find_scopes(group, &scopes))
		return false;
	if (span_field(group, "resource", &field))
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->per_span.context);
		const JsonbValue *attributes = span_push_pairs(reader, &field, "attributes", push_value);

		resource.service = span_attribute_text(reader, attributes, "service.name");
		resource.host = span_resource_host(reader, attributes);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(reader->per_span.context);
	}
	for (JsonInput scope; json_input_next_element(&scopes, &scope);)
		for (JsonInput spans = {0}; span_field_next(&scope, "spans", &spans, &field);)
			read_span(reader, &field, &resource);
	return true;
}

bool
otlp_read(SpanReader *reader, const JsonInput *object)
{
	JsonInput groups;

	/* Grafana Tempo calls them batches. */
	if (span_field(object, "resourceSpans", &groups) || span_field(object, "batches", &groups))
	{
		for (JsonInput group, stray; json_input_next_element(&groups, &group);)
			if (!read_resource_spans(reader, &group) && span_field(&group, "spans", &stray))
				json_input_refuse(&group, "has spans outside scopeSpans");
		return true;
	}
	return read_resource_spans(reader, object) || span_field(object, "resourceLogs", &groups) ||
		   span_field(object, "resourceMetrics", &groups) ||
		   span_field(object, "resourceProfiles", &groups);
}
