#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"

#include "base/dates/date_text.h"
#include "base/datum/json_input.h"
#include "process/calendar/calendar.h"

#define CALENDAR_VERSION 1
#define DIGITS "0123456789"
#define YEAR_DIGITS 4

void
calendar_set_zone(Calendar *calendar, const char *name)
{
	/* A stored calendar must mean the same on every server. */
	if (pg_strcasecmp(name, "localtime") == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_zone \"%s\" depends on the server's machine", name),
				errhint("Give a name such as Europe/Berlin."));
	calendar->zone = date_text_zone(name);
	calendar->zone_name = name;
}

void
calendar_add_day(Calendar *calendar, int iso_day)
{
	if (iso_day < 1 || iso_day > WEEK_DAYS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%d in days is not a day of the week", iso_day),
				errhint("Days go from 1 for Monday to 7 for Sunday."));
	calendar->works_on[iso_day - 1] = true;
}

void
calendar_add_holiday(Calendar *calendar, DateADT holiday)
{
	if (DATE_NOT_FINITE(holiday))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a date in holidays must not be infinite"));
	budget_reserve(calendar->budget, calendar->holidays, calendar->holiday_capacity,
				   calendar->holiday_count + 1);
	calendar->holidays[calendar->holiday_count++] = holiday;
}

static int
compare_dates(const void *a, const void *b, void *unused)
{
	return (*(const DateADT *) a > *(const DateADT *) b) -
		   (*(const DateADT *) a < *(const DateADT *) b);
}

void
calendar_finish(Calendar *calendar)
{
	if (calendar->holiday_count == 0)
		return;
	qsort_interruptible(calendar->holidays, calendar->holiday_count, sizeof(DateADT), compare_dates,
						NULL);
	calendar->holiday_count = qunique_arg(calendar->holidays, calendar->holiday_count,
										  sizeof(DateADT), compare_dates, NULL);
}

static void
append_iso(StringInfo out, const char *before, Datum value, Oid type)
{
	char written[MAXDATELEN + 1];

	CHECK_FOR_INTERRUPTS();
	appendStringInfo(out, "%s\"%s\"", before, JsonEncodeDateTime(written, value, type, NULL));
}

Jsonb *
calendar_to_json(const Calendar *calendar)
{
	StringInfo out = makeStringInfo();
	int days = 0;

	appendStringInfo(out, "{\"version\": %d, \"time_zone\": ", CALENDAR_VERSION);
	escape_json(out, calendar->zone_name);
	append_iso(out, ", \"opens\": ", TimeADTGetDatum(calendar->opens), TIMEOID);
	append_iso(out, ", \"closes\": ", TimeADTGetDatum(calendar->closes), TIMEOID);
	appendStringInfoString(out, ", \"days\": [");
	for (int day = 0; day < WEEK_DAYS; day++)
		if (calendar->works_on[day])
			appendStringInfo(out, "%s%d", days++ > 0 ? ", " : "", day + 1);
	appendStringInfoString(out, "], \"holidays\": [");
	for (Size i = 0; i < calendar->holiday_count; i++)
		append_iso(out, i > 0 ? ", " : "", DateADTGetDatum(calendar->holidays[i]), DATEOID);
	appendStringInfoString(out, "]}");
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(out->data)));
}

static int
read_integer(const JsonInput *input)
{
	Datum number = NumericGetDatum(json_input_number(input));
	Datum whole = DirectFunctionCall1(numeric_int4, number);

	if (!DatumGetBool(
			DirectFunctionCall2(numeric_eq, number, DirectFunctionCall1(int4_numeric, whole))))
		json_input_refuse(input, "must be a whole number");
	return DatumGetInt32(whole);
}

/* PostgreSQL's input would also take "now", and forms whose meaning depends on DateStyle. */
static TimeADT
read_time(const JsonInput *calendar, const char *key)
{
	JsonInput input = json_input_require(calendar, key);
	const char *written = json_input_string(&input);

	if (written[strspn(written, DIGITS ":.")] != '\0' || strchr(written, ':') == NULL)
		json_input_refuse(&input, "must be a time of day, such as 09:00");
	return DatumGetTimeADT(DirectFunctionCall3(time_in, CStringGetDatum(written),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

static DateADT
read_date(const JsonInput *input)
{
	const char *written = json_input_string(input);
	const char *era = written + strspn(written, DIGITS "-");

	if (strspn(written, DIGITS) < YEAR_DIGITS || (*era != '\0' && strcmp(era, " BC") != 0))
		json_input_refuse(input, "must be a date, such as 2024-12-25");
	return DatumGetDateADT(DirectFunctionCall1(date_in, CStringGetDatum(written)));
}

Calendar *
calendar_from_json(Jsonb *json, Budget *budget)
{
	static const char *const keys[] = {"version", "time_zone", "opens", "closes",
									   "days",    "holidays",  NULL};
	JsonInput input = json_input(json, "calendar", "Make a calendar with calendar().");
	JsonInput version = json_input_require(&input, "version");
	Calendar *calendar = budget_alloc(budget, sizeof(Calendar));

	if (read_integer(&version) != CALENDAR_VERSION)
		json_input_refuse(&version, "must be 1");
	json_input_allow_only(&input, keys);

	JsonInput zone = json_input_require(&input, "time_zone");
	JsonInput days = json_input_require(&input, "days");
	JsonInput holidays = json_input_require(&input, "holidays");

	*calendar = (Calendar){.budget = budget, .opens = read_time(&input, "opens")};
	calendar->closes = read_time(&input, "closes");
	calendar_set_zone(calendar, json_input_string(&zone));
	for (JsonInput day; json_input_next_element(&days, &day);)
		calendar_add_day(calendar, read_integer(&day));
	for (JsonInput holiday; json_input_next_element(&holidays, &holiday);)
		calendar_add_holiday(calendar, read_date(&holiday));
	calendar_finish(calendar);
	return calendar;
}
