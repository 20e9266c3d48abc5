/*
 * Sorts events by some of their fields: ascending, nulls last, and ties in source order.
 */
#ifndef EVENTMINE_EVENT_ORDER_H
#define EVENTMINE_EVENT_ORDER_H

#include "executor/tuptable.h"

#include "core/budget.h"
#include "core/source.h"

typedef struct EventOrder EventOrder;

/* `key_fields` says, as integers, which of the rows' fields each key is. */
extern EventOrder *event_order_begin(const Source *source, const List *keys, TupleDesc fields,
									 const List *key_fields, Budget *budget);

/* The row must be deformed as far as the keys. Returns false if its first key is null. */
extern bool event_order_add(EventOrder *order, const TupleTableSlot *row);

/* Returns the events' numbers, from 0, in order. */
extern uint32 *event_order_finish(EventOrder *order);

/* The same, for a key for each event that is at hand already. */
extern uint32 *event_order_by_keys(Budget *budget, const int64 *keys, uint32 events);

/* In place of event_order_finish(), for the three below. It keeps 16 or 32 bytes an event. */
extern EventOrder *event_order_keep(EventOrder *order);

/* Takes linear time if they are in order already. */
extern void event_order_sort(const EventOrder *order, uint32 *events, uint32 count);

/* Says whether the event's first key is null. */
extern bool event_order_is_null(const EventOrder *order, uint32 event);

extern void event_order_free(EventOrder *order);

/* The less-than of a key's type. One that has none is an error. */
extern Oid event_order_operator(const Source *source, const Attribute *key, Oid type);

#endif
