#include "postgres.h"

#include "base/text/blank.h"
#include "base/text/excerpt.h"
#include "store/ocel/ocel_record.h"

char *
ocel_part_pack(char *to, const OcelPart *part)
{
	*to++ = (char) part->kind;
	if (part->kind == OCEL_VALUE)
	{
		*to++ = (char) part->type;
		memcpy(to, &part->ts, sizeof(TimestampTz));
		to += sizeof(TimestampTz);
	}
	return value_pack(value_pack(to, part->name), part->written);
}

const char *
ocel_part_unpack(const char *from, OcelPart *part)
{
	part->kind = (OcelPartKind) *from++;
	if (part->kind == OCEL_VALUE)
	{
		part->type = (OcelValueType) *from++;
		part->ts = (TimestampTz) load_word(from);
		from += sizeof(TimestampTz);
	}
	return value_unpack(value_unpack(from, &part->name), &part->written);
}

const char *
ocel_kind_word(OcelKind kind)
{
	return kind == OCEL_EVENT ? "event" : "object";
}

const char *
ocel_place_text(OcelPlace place)
{
	unsigned long long number = place.number;

	if (number == 0)
		return "";
	if (place.table == NULL)
		return psprintf(" on line %llu", number);
	return psprintf(" in row %llu of %s", number, place.table);
}

const char *
ocel_head_text(const OcelHead *head)
{
	const char *kind = ocel_kind_word(head->kind);
	const char *place = ocel_place_text(head->place);

	return head->id.data ? psprintf("%s %s%s", kind, excerpt_quoted(head->id), place)
						 : psprintf("an %s%s", kind, place);
}

void
ocel_refuse(const OcelHead *head, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("%s %s", ocel_head_text(head), problem),
			errhint("%s", hint ? hint : "Correct the file at that place."));
}

void
ocel_refuse_size(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s takes more than %d MB", what, (int) (OCEL_MAX_RECORD_BYTES >> 20)),
			errhint("That is the limit for an event or an object, with its values and links."));
}

static TimestampTz
read_time(const OcelHead *head, Value written, pg_tz *zone)
{
	TimestampTz time;

	if (!ocel_time_read(written, zone, &time))
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("%s has the time %s, which is not valid", ocel_head_text(head),
					   excerpt_quoted(written)),
				errhint("Write times as in ISO 8601, such as 2024-03-02T09:20:00+01:00."));
	return time;
}

TimestampTz
ocel_event_time(const OcelHead *head, Value written, pg_tz *zone)
{
	if (value_is_blank(written))
		ocel_refuse(head, "has no time", "In OCEL every event has an id, a type and a time.");
	return read_time(head, written, zone);
}

TimestampTz
ocel_value_time(const OcelHead *head, Value written, pg_tz *zone)
{
	/* NaT is what pandas prints for a missing time. */
	if (value_is_blank(written) || value_is_in_any_case(blank_trim(written), "0") ||
		value_is_in_any_case(written, "NaT"))
		return OCEL_EPOCH;
	return read_time(head, written, zone);
}
