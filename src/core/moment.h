/*
 * Times and numbers as points on one exact line.
 */
#ifndef EVENTMINE_MOMENT_H
#define EVENTMINE_MOMENT_H

#include "core/canonical.h"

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

/* Takes a type without its domains. JSON counts, since it may hold numbers. */
extern bool moment_is_number_type(Oid type);

/*
 * Reads a time or a number. Returns false for a value that is on no line, such as infinity. For
 * one that is neither, the error says that `purpose` needs it.
 */
extern bool moment_read(CanonicalType *type, Datum datum, Scratch *scratch, const char *purpose,
						Moment *moment);

/* Says whether the text has only what a number may have, and so no unit. */
extern bool moment_looks_like_number(const char *written);

/*
 * A length of time, as intervals compare: a day is 24 hours, and a month 30 days. Both return false
 * if it is too long, and leave bad syntax to PostgreSQL's own error.
 */
extern bool moment_from_interval(const char *written, Moment *length);
extern bool moment_from_number(const char *written, Scratch *scratch, Moment *length);

static inline int
moment_compare(Moment a, Moment b)
{
	if (a.whole != b.whole)
		return a.whole < b.whole ? -1 : 1;
	return (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

static inline bool
moment_is_before(Moment a, Moment b)
{
	return a.whole < b.whole || (a.whole == b.whole && a.fraction < b.fraction);
}

/* The length must not be negative. A sum past the end of the line is LAST_MOMENT. */
static inline Moment
moment_add(Moment start, Moment length)
{
	int64 fraction = start.fraction + length.fraction;
	int64 carry = fraction >= FRACTION_UNITS;

	if (start.whole > PG_INT64_MAX - length.whole - carry)
		return LAST_MOMENT;
	return (Moment){start.whole + length.whole + carry, fraction - carry * FRACTION_UNITS};
}

#endif
