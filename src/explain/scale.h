/*
 * The types that have an order: numbers, times and lengths of time. A value of any of them becomes
 * a key, which is an int64 that sorts as the value does in SQL.
 *
 * A numeric keeps 15 significant digits, and whether it had more. So its key is on the right side
 * of every cut point of up to 15 digits, and equal to that of a literal only if the value is.
 */
#ifndef EVENTMINE_SCALE_H
#define EVENTMINE_SCALE_H

#include <math.h>

#include "base/memory/scratch.h"

typedef enum KeyScale
{
	SCALE_NONE,
	SCALE_INTEGER,
	SCALE_REAL,
	SCALE_DOUBLE,
	SCALE_DECIMAL,
	SCALE_DATE,      /* in days */
	SCALE_TIMESTAMP, /* the rest are in microseconds */
	SCALE_TIME,
	SCALE_INTERVAL
} KeyScale;

/* Of a type that is no domain. */
extern KeyScale scale_of(Oid type);

/* NaN is above everything and the two zeros are equal, as in SQL. */
static inline int64
key_of_double(double number)
{
	int64 bits;

	if (unlikely(isnan(number)))
		return PG_INT64_MAX;
	memcpy(&bits, &number, sizeof(bits));
	return bits < 0 ? -(bits & PG_INT64_MAX) : bits;
}

static inline double
key_as_double(int64 key)
{
	int64 bits = key < 0 ? -key : key;
	double size;

	memcpy(&size, &bits, sizeof(size));
	return key < 0 ? -size : size;
}

/* Of a numeric's canonical text. */
extern int64 key_of_decimal(Value digits);

/* It is 0 for a type with no scale. */
extern int64 key_of_datum(Datum datum, Oid type, Scratch *scratch);

/* Writes a floating key as a number. Returns NULL if none selects just the values with that key. */
extern char *key_digits(KeyScale scale, int64 key);

/* Says whether the key stands for one value, which can be written down. */
extern bool key_is_exact(KeyScale scale, int64 key);

#endif
