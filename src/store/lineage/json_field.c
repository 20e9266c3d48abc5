#include "postgres.h"

#include "base/dates/date_text.h"
#include "base/text/excerpt.h"
#include "store/lineage/json_field.h"
#include "store/xes/xes_time.h"

bool
json_field_find(const JsonInput *object, const char *key, JsonInput *member)
{
	return json_input_find(object, key, member) && member->value.type != jbvNull;
}

const char *
json_field_string(const JsonInput *object, const char *key)
{
	JsonInput member;

	return json_field_find(object, key, &member) ? json_input_string(&member) : NULL;
}

TimestampTz
json_field_time(const JsonInput *input)
{
	Value written = value_of_string(json_input_string(input));
	DateText date;

	if (!date_text_read(&date, written.data, (int) written.length) || !date.is_iso || !date.fits)
		json_input_refuse(input,
						  psprintf("must be an ISO 8601 time, not %s", excerpt_quoted(written)));

	TimestampTz time = date_text_value(&date, YEAR_FIRST, date_text_utc()) - date.is_rounded_up;

	if (!xes_can_spell_time(time))
		json_input_refuse(input, "must be in the years 1 to 9999");
	return time;
}
