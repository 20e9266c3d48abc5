#include "postgres.h"

#include "base/text/ascii.h"
#include "base/text/blank.h"
#include "store/ocel/ocel_value.h"
#include "store/xes/xes_value.h"

/* What a numeric can hold before and after its point, and more than a double's exponent. */
#define MAX_WHOLE_DIGITS 131072
#define MAX_DECIMALS 16383
#define MAX_EXPONENT 999

/* A bigint holds any number of so many digits. */
#define INTEGER_DIGITS 18

OcelValueType
ocel_value_type_named(Value name)
{
	/* SQLite finds a column's type by parts of its name too. */
	static const struct
	{
		const char *part;
		OcelValueType type;
	} parts[] = {{"bool", OCEL_BOOLEAN}, {"time", OCEL_TIME},    {"date", OCEL_TIME},
				 {"int", OCEL_INTEGER},  {"long", OCEL_INTEGER}, {"float", OCEL_FLOAT},
				 {"double", OCEL_FLOAT}, {"real", OCEL_FLOAT},   {"num", OCEL_FLOAT},
				 {"decimal", OCEL_FLOAT}};
	char lower[NAMEDATALEN] = {0};

	for (Size i = 0; i < Min(name.length, sizeof(lower) - 1); i++)
		lower[i] = ascii_to_lower(name.data[i]);
	if (strstr(lower, "text") || strstr(lower, "char") || strstr(lower, "enum"))
		return OCEL_STRING;
	for (Size i = 0; i < lengthof(parts); i++)
		if (strstr(lower, parts[i].part))
			return parts[i].type;
	return name.length > 0 ? OCEL_STRING : OCEL_UNTYPED;
}

const char *
ocel_value_type_name(OcelValueType type)
{
	static const char *const names[] = {[OCEL_STRING] = "string",
										[OCEL_TIME] = "time",
										[OCEL_INTEGER] = "integer",
										[OCEL_FLOAT] = "float",
										[OCEL_BOOLEAN] = "boolean"};

	Assert(type >= OCEL_STRING && type <= OCEL_BOOLEAN);
	return names[type];
}

bool
ocel_time_read(Value written, pg_tz *zone, TimestampTz *time)
{
	return xes_read_time(blank_trim(written), zone, time) && xes_has_spelling_with_offset(*time);
}

static int
skip_digits(const char **c)
{
	int count = 0;

	for (; ascii_is_digit(**c); (*c)++)
		count++;
	return count;
}

/* Returns OCEL_STRING if the text is not a decimal number that fits a numeric. */
static OcelValueType
number_type(const char *c, bool *is_whole)
{
	int decimals = 0;
	long exponent = 0;

	c += *c == '-' || *c == '+';

	int whole_digits = skip_digits(&c);
	bool is_integer = *c == '\0' && whole_digits <= INTEGER_DIGITS;

	*is_whole = *c == '\0' || (*c == '.' && c[1 + strspn(c + 1, "0")] == '\0');
	if (*c == '.')
	{
		c++;
		decimals = skip_digits(&c);
	}
	if (*c == 'e' || *c == 'E')
	{
		exponent = strtol(c + 1, NULL, 10);
		c += 1 + (c[1] == '-' || c[1] == '+');
		if (skip_digits(&c) == 0 || exponent > MAX_EXPONENT || exponent < -MAX_EXPONENT)
			return OCEL_STRING;
	}
	if (*c != '\0' || whole_digits + decimals == 0 || whole_digits + exponent > MAX_WHOLE_DIGITS ||
		decimals - exponent > MAX_DECIMALS)
		return OCEL_STRING;
	return is_integer ? OCEL_INTEGER : OCEL_FLOAT;
}

static OcelValueType
read_number(Value trimmed, OcelValueType wanted, JsonbValue *value)
{
	char *digits = pnstrdup(trimmed.data, trimmed.length);
	bool is_whole;
	OcelValueType type = number_type(digits, &is_whole);

	/* pandas writes the integers of a column that has gaps as 2.0. */
	if (type == OCEL_STRING || (wanted == OCEL_INTEGER && !is_whole))
		return OCEL_STRING;
	*value = json_number(digits);
	return type;
}

static OcelValueType
read_jsonb(Value datum, JsonbValue *value)
{
	bool is_whole;

	*value = json_value_of(memcpy(palloc(datum.length), datum.data, datum.length));
	if (value->type != jbvNumeric)
		return value->type == jbvBool ? OCEL_BOOLEAN : OCEL_UNTYPED;

	char *digits = text_of_numeric(NumericGetDatum(value->val.numeric));
	OcelValueType type = number_type(digits, &is_whole);

	pfree(digits);
	return type;
}

OcelValueType
ocel_value_read(Value written, OcelValueType type, pg_tz *zone, JsonbValue *value)
{
	if (type == OCEL_JSONB)
		return read_jsonb(written, value);
	*value = json_string(written.data, written.length);
	if (type == OCEL_UNTYPED || type == OCEL_STRING)
		return OCEL_STRING;

	Value trimmed = blank_trim(written);
	TimestampTz time;
	bool truth;

	if (trimmed.length == 0 || value_is_in_any_case(trimmed, "NaN"))
	{
		value->type = jbvNull;
		return OCEL_UNTYPED;
	}
	if (type == OCEL_INTEGER || type == OCEL_FLOAT)
		return read_number(trimmed, type, value);
	if (type == OCEL_BOOLEAN && xes_read_boolean(pnstrdup(trimmed.data, trimmed.length), &truth))
	{
		*value = (JsonbValue){.type = jbvBool, .val.boolean = truth};
		return OCEL_BOOLEAN;
	}
	if (type != OCEL_TIME || !ocel_time_read(trimmed, zone, &time))
		return OCEL_STRING;

	char *spelled = palloc(XES_TIME_BYTES);

	*value = json_string(spelled, xes_spell_time_with_offset(time, spelled));
	return OCEL_TIME;
}
