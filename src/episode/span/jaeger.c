/*
 * Jaeger's JSON, as its query service and its web page give it, and as it lies in Elasticsearch.
 */
#include "postgres.h"

#include "base/datum/json_string.h"
#include "episode/span/formats.h"

/* The first CHILD_OF in the span's trace, or else the first other reference in it. */
static Value
read_parent(SpanReader *reader, const JsonInput *json, Value trace_id)
{
	Value followed = {0};

	for (JsonInput all = {0}, one; span_field_next(json, "references", &all, &one);)
	{
		Value trace = span_field_text(reader, &one, "traceID");
		Value id = span_parent_id(span_field_text(reader, &one, "spanID"));

		if (id.data == NULL || (trace.data && span_values_differ(trace, trace_id)))
			continue;
		if (!value_is_in_any_case(span_field_text(reader, &one, "refType"), "follows_from"))
			return id;
		if (followed.data == NULL)
			followed = id;
	}

	/* Early releases had this field in place of a reference. */
	Value old = span_parent_id(span_field_text(reader, json, "parentSpanID"));

	return followed.data || value_is_in_any_case(old, "0") ? followed : old;
}

static void
push_tag(SpanReader *reader, JsonbIteratorToken token, const JsonInput *value)
{
	span_push(reader, token, &value->value);
}

/* For Elasticsearch, Jaeger moves some tags into the object `tag`, and writes their dots as @. */
static JsonbValue *
push_tags(SpanReader *reader, const JsonInput *owner)
{
	JsonInput moved;
	JsonInput tag;

	span_push(reader, WJB_BEGIN_OBJECT, NULL);
	span_push_members(reader, owner, "tags", push_tag);
	if (span_field(owner, "tag", &moved))
		while (json_input_next_pair(&moved, &tag))
		{
			char *name = pstrdup(tag.key);
			JsonbValue key = json_string(name, strlen(name));

			for (char *at = name; (at = strchr(at, '@'));)
				*at = '.';
			span_push(reader, WJB_KEY, &key);
			push_tag(reader, WJB_VALUE, &tag);
		}
	return span_push(reader, WJB_END_OBJECT, NULL);
}

static void
read_process(SpanReader *reader, const JsonInput *json, const JsonInput *processes)
{
	Span *span = reader->current;
	Value id = span_field_text(reader, json, "processID");
	JsonInput process;

	if (!span_field(json, "process", &process))
	{
		if (id.data == NULL)
			return;
		if (processes == NULL)
			json_input_refuse(json, "has a processID, but is not in a trace that has processes");
		process = json_input_require(processes, pnstrdup(id.data, id.length));
	}
	span->service = span_field_text(reader, &process, "serviceName");
	span->host = span_resource_host(reader, push_tags(reader, &process));
}

static void
read_span(SpanReader *reader, const JsonInput *json, Value trace_id, const JsonInput *processes)
{
	Span *span = span_reader_begin(reader, NULL);

	span->trace_id = span_field_text(reader, json, "traceID");
	if (span->trace_id.data == NULL)
		span->trace_id = trace_id;
	span->id = span_field_text(reader, json, "spanID");
	span->parent_id = read_parent(reader, json, span->trace_id);
	span->name = span_field_text(reader, json, "operationName");
	span_read_times(span, json, "startTime");
	read_process(reader, json, processes);

	JsonbValue *tags = push_tags(reader, json);

	span->kind = span_attribute_text(reader, tags, "span.kind");
	span->failed =
		value_is_in_any_case(span_attribute_text(reader, tags, "error"), "true") ||
		value_is_in_any_case(span_attribute_text(reader, tags, "otel.status_code"), "error");
	span_reader_set_attributes(reader, tags);
	span_reader_end(reader, json);
}

bool
jaeger_read(SpanReader *reader, const JsonInput *object)
{
	JsonInput field;
	JsonInput processes;
	bool has_processes = span_field(object, "processes", &processes);

	if (span_field(object, "spanID", &field) && span_field(object, "operationName", &field))
	{
		read_span(reader, object, (Value){0}, NULL);
		return true;
	}
	if (!json_input_find(object, "spans", &field))
		return false;

	Value trace_id = span_field_text(reader, object, "traceID");

	for (JsonInput spans = {0}; span_field_next(object, "spans", &spans, &field);)
		read_span(reader, &field, trace_id, has_processes ? &processes : NULL);
	return true;
}
