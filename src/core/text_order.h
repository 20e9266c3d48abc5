/*
 * Warns when events are ordered by text that was meant to be a date or a number.
 */
#ifndef EVENTMINE_TEXT_ORDER_H
#define EVENTMINE_TEXT_ORDER_H

#include "executor/tuptable.h"

#include "core/source.h"

typedef struct TextOrder
{
	const Source *source;
	const Attribute *key; /* NULL once there is nothing more to look for */
	bool is_json;
	uint32 digits; /* in each of the values so far, if they are whole numbers */
} TextOrder;

/* The key may be of any type. */
extern TextOrder text_order_begin(const Source *source, const Attribute *key, Oid type);

extern void text_order_examine(TextOrder *order, Datum key);

/* Give it each row, deformed as far as the key's field. It warns at most once. */
static inline void
text_order_watch(TextOrder *order, const TupleTableSlot *row, int field)
{
	if (unlikely(order->key) && !row->tts_isnull[field])
		text_order_examine(order, row->tts_values[field]);
}

#endif
