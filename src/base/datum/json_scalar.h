/*
 * The scalars of jsonb, to and from their text. These allocate in the current context.
 */
#ifndef EVENTMINE_JSON_SCALAR_H
#define EVENTMINE_JSON_SCALAR_H

#include "utils/fmgrprotos.h"

#include "base/datum/json_string.h"
#include "base/memory/value.h"

/* Does not copy the text. */
static inline JsonbValue
json_word(const char *word)
{
	return json_string(word, strlen(word));
}

/* The text must be a number that fits. */
static inline Datum
numeric_of_text(const char *number)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(number), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

static inline JsonbValue
json_number(const char *number)
{
	return (JsonbValue){.type = jbvNumeric,
						.val.numeric = DatumGetNumeric(numeric_of_text(number))};
}

/* With the zeros that end its decimals. */
static inline char *
text_of_numeric(Datum numeric)
{
	return DatumGetCString(DirectFunctionCall1(numeric_out, numeric));
}

/* The text of a number or a boolean ends with a NUL. Null, an array and an object have no data. */
static inline Value
json_scalar_text(const JsonbValue *value)
{
	if (value->type == jbvString)
		return (Value){.data = value->val.string.val, .length = value->val.string.len};
	if (value->type == jbvNumeric)
		return value_of_string(text_of_numeric(NumericGetDatum(value->val.numeric)));
	if (value->type == jbvBool)
		return value_of_string(value->val.boolean ? "true" : "false");
	return (Value){0};
}

/* A document as its scalar, or else as its array or object. */
static inline JsonbValue
json_value_of(Jsonb *whole)
{
	JsonbValue value;

	if (!JsonbExtractScalar(&whole->root, &value))
		value = (JsonbValue){.type = jbvBinary,
							 .val.binary = {(int) VARSIZE_ANY_EXHDR(whole), &whole->root}};
	return value;
}

#endif
