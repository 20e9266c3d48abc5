/*
 * Finds the attributes that could order events, from their values.
 */
#ifndef EVENTMINE_TIME_KEYS_H
#define EVENTMINE_TIME_KEYS_H

#include "core/event_log.h"
#include "core/event_order.h"

typedef enum ValueKind
{
	KIND_TIME, /* a date or timestamp, or text that begins with one in ISO form */
	KIND_NUMBER,
	KIND_LABEL
} ValueKind;

/* Judges by the column's first values. */
extern ValueKind time_keys_kind(const EventLog *log, int column);

/*
 * Returns a key for each event that sorts as the attribute would as ts, or NULL if the numbers do
 * not allow that. Among times, a value such as "n/a" counts as null.
 */
extern int64 *time_keys_read(const EventLog *log, int column, ValueKind kind);

/* The key of a null. */
#define NO_TIME PG_INT64_MAX

#endif
