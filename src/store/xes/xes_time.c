#include "postgres.h"

#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "store/xes/xes_time.h"

/* Days from 2000-01-01 to 0001-01-01, and to 10000-01-01. */
#define FIRST_DAY (-730119)
#define END_DAY 2921940

bool
xes_can_spell_time(TimestampTz time)
{
	return time >= FIRST_DAY * USECS_PER_DAY && time < END_DAY * USECS_PER_DAY;
}

static char *
put_digits(char *out, int value, int digits, char after)
{
	for (int i = digits - 1; i >= 0; i--, value /= 10)
		out[i] = (char) ('0' + value % 10);
	out[digits] = after;
	return out + digits + 1;
}

/* Always with milliseconds, which some readers of XES insist on. */
int
xes_spell_time(TimestampTz time, char out[XES_TIME_BYTES])
{
	struct pg_tm tm;
	fsec_t fraction;
	char *end = out;

	if (!xes_can_spell_time(time) || timestamp2tm(time, NULL, &tm, &fraction, NULL, NULL) != 0)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("an XES date must be within the years 1 to 9999"));
	end = put_digits(end, tm.tm_year, 4, '-');
	end = put_digits(end, tm.tm_mon, 2, '-');
	end = put_digits(end, tm.tm_mday, 2, 'T');
	end = put_digits(end, tm.tm_hour, 2, ':');
	end = put_digits(end, tm.tm_min, 2, ':');
	end = put_digits(end, tm.tm_sec, 2, '.');
	end = fraction % 1000 == 0 ? put_digits(end, fraction / 1000, 3, '+')
							   : put_digits(end, fraction, 6, '+');
	memcpy(end, "00:00", sizeof("00:00"));
	return (int) (end - out + strlen("00:00"));
}

bool
xes_has_spelling_with_offset(TimestampTz time)
{
	const int64 reach = MAX_TZDISP_HOUR * USECS_PER_HOUR;

	return time >= FIRST_DAY * USECS_PER_DAY - reach && time < END_DAY * USECS_PER_DAY + reach;
}

int
xes_spell_time_with_offset(TimestampTz time, char out[XES_TIME_BYTES])
{
	int64 step = time < 0 ? USECS_PER_HOUR : -USECS_PER_HOUR;
	int hours = 0;

	while (hours < MAX_TZDISP_HOUR && !xes_can_spell_time(time + hours * step))
		hours++;

	int length = xes_spell_time(time + hours * step, out);
	char *offset = out + length - strlen("+00:00");

	*offset = hours > 0 && step < 0 ? '-' : '+';
	put_digits(offset + 1, hours, 2, ':');
	return length;
}
