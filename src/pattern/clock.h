/*
 * The values of ts as points on one exact line, and the window along it.
 */
#ifndef EVENTMINE_CLOCK_H
#define EVENTMINE_CLOCK_H

#include "core/canonical.h"
#include "pattern/syntax.h"

#define FRACTION_DIGITS 18
#define FRACTION_UNITS INT64CONST(1000000000000000000)

/* Microseconds for a time. Other numbers are cut off after FRACTION_DIGITS decimals. */
typedef struct Moment
{
	int64 whole;
	int64 fraction; /* never negative */
} Moment;

#define NO_MOMENT ((Moment){PG_INT64_MIN, 0})
#define LAST_MOMENT ((Moment){PG_INT64_MAX, FRACTION_UNITS})

typedef struct Clock
{
	CanonicalType type;
	bool is_time;
	bool has_window;
	Moment window;
	Scratch scratch;
} Clock;

/* `type` is invalid if there is no ts. Refuses a window that does not suit it. */
extern Clock *clock_create(const Pattern *pattern, Oid type, Budget *budget);

/* Returns false for a value that is on no line, such as infinity. */
extern bool clock_read(Clock *clock, Datum ts, Moment *moment);

static inline int
moment_compare(Moment a, Moment b)
{
	if (a.whole != b.whole)
		return a.whole < b.whole ? -1 : 1;
	return (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

/* The first moment that is outside the window from `start`. */
static inline Moment
clock_deadline(const Clock *clock, Moment start)
{
	int64 fraction = start.fraction + clock->window.fraction;
	int64 carry = fraction >= FRACTION_UNITS;

	if (start.whole > PG_INT64_MAX - clock->window.whole - carry)
		return LAST_MOMENT;
	return (Moment){start.whole + clock->window.whole + carry, fraction - carry * FRACTION_UNITS};
}

#endif
