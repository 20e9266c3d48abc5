/*
 * The values and times of OCEL, from their text.
 */
#ifndef EVENTMINE_OCEL_VALUE_H
#define EVENTMINE_OCEL_VALUE_H

#include "pgtime.h"

#include "base/datum/instant.h"
#include "base/datum/json_scalar.h"
#include "store/xes/xes_time.h"

/* The time of a first value: the start of 1970 in UTC. */
#define OCEL_EPOCH ((TimestampTz) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

typedef enum OcelValueType
{
	OCEL_UNTYPED,
	OCEL_STRING,
	OCEL_TIME,
	OCEL_INTEGER,
	OCEL_FLOAT,
	OCEL_BOOLEAN,
	OCEL_JSONB /* not text, but a whole jsonb datum */
} OcelValueType;

/* Takes OCEL's names, other tools' and SQL's. Any other is a string. An empty one is untyped. */
extern OcelValueType ocel_value_type_named(Value name);

/* For the five types that OCEL has. */
extern const char *ocel_value_type_name(OcelValueType type);

/*
 * Text that does not read as its type stays a string. NaN is null, and so is blank text of any type
 * but string. Returns the type that the value has in the end, which for null, arrays and objects is
 * OCEL_UNTYPED. The value may point into the text, and into the current context.
 */
extern OcelValueType ocel_value_read(Value written, OcelValueType type, pg_tz *zone,
									 JsonbValue *value);

/* Returns false if the text is no time that an export can write again. */
extern bool ocel_time_read(Value written, pg_tz *zone, TimestampTz *time);

#endif
