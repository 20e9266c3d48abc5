#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"
#include "utils/numeric.h"

#include "base/datum/canonical.h"
#include "base/datum/json_string.h"
#include "base/text/ascii.h"
#include "episode/order/rows.h"
#include "episode/span/span_reader.h"

#define LONGEST_KEY 64

Span *
span_reader_begin(SpanReader *reader, const Span *resource)
{
	budget_reserve(reader->budget, reader->spans, reader->capacity, (Size) reader->count + 1);
	reader->current = &reader->spans[reader->count++];
	*reader->current = resource ? *resource : (Span){0};
	reader->current->started = reader->current->ended = NO_INSTANT;
	MemoryContextSwitchTo(reader->per_span.context);
	return reader->current;
}

void
span_reader_end(SpanReader *reader, const JsonInput *json)
{
	Span *span = reader->current;

	if (span->trace_id.data == NULL || span->id.data == NULL)
		json_input_refuse(json, span->id.data ? "has no trace id" : "has no span id");
	span->kind = span_reader_keep(reader, span_kind(span->kind));
	reader->current = NULL;
	MemoryContextSwitchTo(reader->budget->context);
	MemoryContextReset(reader->per_span.context);
}

Value
span_reader_keep(SpanReader *reader, Value value)
{
	if (value.data)
		value.data =
			memcpy(arena_alloc(&reader->arena, INTALIGN(value.length)), value.data, value.length);
	return value;
}

bool
span_field(const JsonInput *object, const char *key, JsonInput *field)
{
	char snake[2 * LONGEST_KEY];
	int length = 0;

	Assert(strlen(key) <= LONGEST_KEY);
	if (json_input_find(object, key, field))
		return field->value.type != jbvNull;
	for (const char *c = key; *c != '\0'; c++)
	{
		if (ascii_to_lower(*c) != *c)
			snake[length++] = '_';
		snake[length++] = ascii_to_lower(*c);
	}
	return (Size) length > strlen(key) &&
		   getKeyJsonValueFromContainer(object->value.val.binary.data, snake, length,
										&field->value) &&
		   field->value.type != jbvNull;
}

bool
span_field_next(const JsonInput *object, const char *key, JsonInput *array, JsonInput *element)
{
	return (array->parent || span_field(object, key, array)) &&
		   json_input_next_element(array, element);
}

/* The text of a number is allocated. */
static Value
text_of(const JsonbValue *json)
{
	if (json->type == jbvString && json->val.string.len > 0)
		return (Value){.data = json->val.string.val, .length = json->val.string.len};
	if (json->type == jbvNumeric)
		return value_of_string(numeric_normalize(json->val.numeric));
	return json->type == jbvBool ? canonical_boolean(json->val.boolean) : (Value){0};
}

static Value
lasting_text(SpanReader *reader, const JsonbValue *json)
{
	return json->type == jbvNumeric ? span_reader_keep(reader, text_of(json)) : text_of(json);
}

Value
span_field_text(SpanReader *reader, const JsonInput *object, const char *key)
{
	JsonInput field;

	if (!span_field(object, key, &field))
		return (Value){0};
	if (field.value.type == jbvBinary)
		json_input_refuse(&field, "must be a string");
	return lasting_text(reader, &field.value);
}

Value
span_parent_id(Value id)
{
	uint32 zeros = 0;

	while (zeros < id.length && id.data[zeros] == '0')
		zeros++;
	return zeros == id.length && zeros >= 16 ? (Value){0} : id;
}

int64
span_integer(const JsonInput *number)
{
	Value written = text_of(&number->value);
	uint32 digits = written.length;
	int64 whole = 0;

	while (digits > 0 && ascii_is_digit(written.data[digits - 1]))
		digits--;
	if (digits > 0 && written.data[digits - 1] == '.')
		written.length = digits - 1;
	if (!read_whole_number(written, &whole))
		json_input_refuse(number, "must be a number that fits in a bigint");
	return whole;
}

static TimestampTz
time_after(TimestampTz start, const JsonInput *microseconds)
{
	TimestampTz time;

	if (pg_add_s64_overflow(start, span_integer(microseconds), &time) || !IS_VALID_TIMESTAMP(time))
		json_input_refuse(microseconds, "is out of range for a time in microseconds");
	return time;
}

void
span_read_times(Span *span, const JsonInput *json, const char *start_key)
{
	JsonInput field;

	if (!span_field(json, start_key, &field))
		return;
	span->started = time_after(SetEpochTimestamp(), &field);
	if (span_field(json, "duration", &field))
		span->ended = time_after(span->started, &field);
}

JsonbValue *
span_push(SpanReader *reader, JsonbIteratorToken token, const JsonbValue *value)
{
	CHECK_FOR_INTERRUPTS();
	meter_charge(&reader->per_span);
	if (value == NULL || value->type != jbvBinary)
		return pushJsonbValue(&reader->building, token, unconstify(JsonbValue *, value));

	/* PostgreSQL would unpack it in one step, into many times its size. */
	JsonbIterator *parts = JsonbIteratorInit(value->val.binary.data);
	JsonbValue part;

	while ((token = JsonbIteratorNext(&parts, &part, false)) != WJB_DONE)
		span_push(reader, token, token < WJB_BEGIN_ARRAY ? &part : NULL);
	return NULL;
}

void
span_push_members(SpanReader *reader, const JsonInput *object, const char *key,
				  SpanValuePusher push)
{
	JsonInput pairs = {0};
	JsonInput pair;
	JsonInput field;

	while (span_field_next(object, key, &pairs, &pair))
	{
		/* Protocol Buffers leave an empty string out. */
		if (!span_field(&pair, "key", &field))
			field.value = json_string("", 0);
		if (field.value.type != jbvString)
			json_input_refuse(&field, "must be a string");
		span_push(reader, WJB_KEY, &field.value);
		if (!span_field(&pair, "value", &field))
			field.value.type = jbvNull;
		push(reader, WJB_VALUE, &field);
	}
}

JsonbValue *
span_push_pairs(SpanReader *reader, const JsonInput *object, const char *key, SpanValuePusher push)
{
	span_push(reader, WJB_BEGIN_OBJECT, NULL);
	span_push_members(reader, object, key, push);
	return span_push(reader, WJB_END_OBJECT, NULL);
}

Value
span_attribute_text(SpanReader *reader, const JsonbValue *object, const char *key)
{
	for (int i = 0; i < object->val.object.nPairs; i++)
	{
		const JsonbPair *pair = &object->val.object.pairs[i];

		if (!span_values_differ(text_of(&pair->key), value_of_string(key)))
			return lasting_text(reader, &pair->value);
	}
	return (Value){0};
}

Value
span_resource_host(SpanReader *reader, const JsonbValue *object)
{
	Value host = span_attribute_text(reader, object, "host.name");

	return host.data ? host : span_attribute_text(reader, object, "hostname");
}

void
span_reader_set_attributes(SpanReader *reader, JsonbValue *object)
{
	Jsonb *made = JsonbValueToJsonb(object);
	Value bytes = {.data = (const char *) made, .length = VARSIZE(made)};

	if (JB_ROOT_COUNT(made) > 0)
		reader->current->attributes = (Jsonb *) span_reader_keep(reader, bytes).data;
}
