#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "base/datum/json_scalar.h"
#include "store/pipeline/field_value.h"
#include "store/xes/xes_value.h"

#define DIGITS "0123456789"
#define SPACES " \t\r\n"

/* Within these, no number overflows a numeric. */
#define MAX_NUMBER_BYTES 1000
#define MAX_EXPONENT_DIGITS 3

static bool
is_marked_literal(const XesNode *node)
{
	const XesNode *mark = node->children;

	return mark && mark->type == XES_BOOLEAN && mark->key && mark->value && mark->as.truth &&
		   class_key_is(mark->key, KEY_LITERAL);
}

const char *
field_value_text(const XesNode *node)
{
	if (node == NULL || !xes_is_scalar(node->type) || node->value == NULL || node->tag)
		return NULL;
	if (node->value[0] == '\0' || strcmp(node->value, NULL_WORD) == 0)
		return is_marked_literal(node) ? node->value : NULL;
	return node->value;
}

/* Reads a number that is not negative, and moves past it and the spaces around it. */
static Numeric
read_number(const char **at)
{
	const char *start = *at + strspn(*at, SPACES);
	const char *end = start + (*start == '+');
	Size digits = strspn(end, DIGITS);

	end += digits;
	if (*end == '.')
	{
		Size decimals = strspn(end + 1, DIGITS);

		digits += decimals;
		end += 1 + decimals;
	}
	if (*end == 'e' || *end == 'E')
	{
		const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
		Size length = strspn(exponent, DIGITS);

		if (length == 0 || length > MAX_EXPONENT_DIGITS)
			return NULL;
		end = exponent + length;
	}
	if (digits == 0 || end - start > MAX_NUMBER_BYTES)
		return NULL;
	*at = end + strspn(end, SPACES);
	return DatumGetNumeric(numeric_of_text(pnstrdup(start, end - start)));
}

static bool
is_at_most(Numeric number, int64 bound)
{
	return DatumGetBool(DirectFunctionCall2(numeric_le, NumericGetDatum(number),
											NumericGetDatum(int64_to_numeric(bound))));
}

/* As pg_size_bytes(), which has no way to refuse but an error. */
static const char *
canonical_volume(const char *written)
{
	static const struct
	{
		const char *name;
		int bits;
	} units[] = {{"bytes", 0}, {"B", 0},   {"kB", 10}, {"MB", 20},
				 {"GB", 30},   {"TB", 40}, {"PB", 50}};
	Numeric number = read_number(&written);

	if (number == NULL)
		return NULL;
	if (*written == '\0')
		return numeric_normalize(number);
	for (Size i = 0; i < lengthof(units); i++)
		if (class_key_is(written, units[i].name))
		{
			Numeric unit = int64_to_numeric(INT64CONST(1) << units[i].bits);
			Datum product =
				DirectFunctionCall2(numeric_mul, NumericGetDatum(number), NumericGetDatum(unit));
			Numeric bytes =
				DatumGetNumeric(DirectFunctionCall2(numeric_round, product, Int32GetDatum(0)));

			return is_at_most(bytes, PG_INT64_MAX) ? numeric_normalize(bytes) : NULL;
		}
	return NULL;
}

static const char *
canonical_cores(const char *written)
{
	Numeric number = read_number(&written);

	if (number == NULL || *written != '\0' || !is_at_most(number, PG_INT32_MAX))
		return NULL;

	const char *digits = numeric_normalize(number);

	return strchr(digits, '.') ? NULL : digits;
}

static const char *
canonical_layer(const char *written)
{
	static const char *const layers[] = {"Edge", "Fog", "Cloud"};

	for (Size i = 0; i < lengthof(layers); i++)
		if (class_key_is(written, layers[i]))
			return layers[i];
	return NULL;
}

const char *
field_value_canonical(FieldKind kind, const char *written)
{
	switch (kind)
	{
		case FIELD_LAYER:
			return canonical_layer(written);
		case FIELD_VOLUME:
			return canonical_volume(written);
		case FIELD_CORES:
			return canonical_cores(written);
		default:
			return written;
	}
}

const char *
field_value_use_name(int use)
{
	static const char *const names[] = {
		[USE_READS] = "Input", [USE_WRITES] = "Output", [USE_READS | USE_WRITES] = "Both"};

	return use == (USE_WRITES | USE_UNKNOWN) ? NULL : names[use & ~USE_UNKNOWN];
}

int
field_value_read_use(const char *written)
{
	for (int use = USE_READS; use <= (USE_READS | USE_WRITES); use++)
		if (class_key_is(written, field_value_use_name(use)))
			return use;
	return class_key_is(written, "IO") ? USE_READS | USE_WRITES : 0;
}

bool
field_value_read_outcome(const char *written, bool *outcome)
{
	if (xes_read_boolean(written, outcome))
		return true;
	*outcome = class_key_is(written, "success");
	return *outcome || class_key_is(written, "failure");
}
