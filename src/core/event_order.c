#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "core/attribute.h"
#include "core/event_order.h"
#include "core/progress.h"
#include "core/text_order.h"

#define MIN_SORT_KB 64

typedef struct IntegerKey
{
	int64 key;
	uint32 is_null;
	uint32 event;
} IntegerKey;

typedef struct IntegerKeys
{
	IntegerKey *by_event;
	Size capacity;
	int field;
	int16 bytes;
} IntegerKeys;

struct EventOrder
{
	Budget *budget;
	const List *key_fields;
	int key_count;
	uint32 events;

	/* A key that is an integer or a time, as most are, needs no tuples. Nor does its tie-breaker.
	 */
	IntegerKeys first;
	IntegerKeys second;

	Tuplesortstate *sort;       /* NULL for those */
	TupleTableSlot *sorted_row; /* the keys, and then the event's number */
	TextOrder *texts;           /* for each key */
	int sort_kb;
	uint32 null_events;
};

static inline int
compare_one_key(const IntegerKey *a, const IntegerKey *b)
{
	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (int) a->is_null - (int) b->is_null;
}

/* `second` has the second keys by event, or is NULL. */
static inline int
compare_integer_keys(const IntegerKey *a, const IntegerKey *b, const IntegerKey *second)
{
	int order = compare_one_key(a, b);

	if (order == 0 && second)
		order = compare_one_key(&second[a->event], &second[b->event]);
	return order != 0 ? order : (a->event > b->event) - (a->event < b->event);
}

#define ST_SORT sort_integer_keys
#define ST_ELEMENT_TYPE IntegerKey
#define ST_COMPARE_ARG_TYPE const IntegerKey
#define ST_COMPARE(a, b, second) compare_integer_keys(a, b, second)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
sorts_as_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == DATEOID ||
		   type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

Oid
event_order_operator(const Source *source, const Attribute *key, Oid type)
{
	Oid less = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;

	if (!OidIsValid(less))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("attribute \"%s\" in %s cannot order events", attribute_name(source, key),
					   key->argument),
				errdetail("Its type, %s, has no order.", format_type_be(type)),
				errhint("Name another, or cast it in a source query."));
	return less;
}

static void
begin_tuplesort(EventOrder *order, const Source *source, const List *keys, TupleDesc fields)
{
	int count = order->key_count + 1;
	TupleDesc sorted = CreateTemplateTupleDesc(count);
	AttrNumber *numbers = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc0(count * sizeof(Oid));
	bool *nulls_first = palloc0(count * sizeof(bool));

	for (int i = 0; i < count; i++)
		numbers[i] = (AttrNumber) (i + 1);
	order->texts = palloc(order->key_count * sizeof(TextOrder));
	for (int i = 0; i < order->key_count; i++)
	{
		int number = list_nth_int(order->key_fields, i);
		Form_pg_attribute field = TupleDescAttr(fields, number);

		TupleDescCopyEntry(sorted, numbers[i], fields, (AttrNumber) (number + 1));
		operators[i] = event_order_operator(source, list_nth(keys, i), field->atttypid);
		collations[i] = field->attcollation;
		order->texts[i] = text_order_begin(source, list_nth(keys, i), field->atttypid);
	}
	TupleDescInitEntry(sorted, (AttrNumber) count, NULL, INT4OID, -1, 0);
	operators[count - 1] = Int4LessOperator;

	order->sort_kb = (int) Max(budget_remaining(order->budget) / 4 / 1024, MIN_SORT_KB);
	budget_charge(order->budget, (Size) order->sort_kb * 1024);
	order->sort = tuplesort_begin_heap(sorted, count, numbers, operators, collations, nulls_first,
									   order->sort_kb, NULL, TUPLESORT_NONE);
	order->sorted_row = MakeSingleTupleTableSlot(sorted, &TTSOpsMinimalTuple);
}

static bool
begin_integers(IntegerKeys *keys, TupleDesc fields, int field)
{
	*keys = (IntegerKeys){.field = field, .bytes = TupleDescAttr(fields, field)->attlen};
	return sorts_as_integer(getBaseType(TupleDescAttr(fields, field)->atttypid));
}

EventOrder *
event_order_begin(const Source *source, const List *keys, TupleDesc fields, const List *key_fields,
				  Budget *budget)
{
	EventOrder *order = palloc(sizeof(EventOrder));

	*order =
		(EventOrder){.budget = budget, .key_fields = key_fields, .key_count = list_length(keys)};
	if (!begin_integers(&order->first, fields, linitial_int(key_fields)) || order->key_count > 2 ||
		!begin_integers(&order->second, fields, llast_int(key_fields)))
		begin_tuplesort(order, source, keys, fields);
	return order;
}

static int64
integer_of(Datum datum, int16 bytes)
{
	return bytes == sizeof(int64)   ? DatumGetInt64(datum)
		   : bytes == sizeof(int32) ? DatumGetInt32(datum)
									: DatumGetInt16(datum);
}

static inline void
add_integer(const EventOrder *order, IntegerKeys *keys, const TupleTableSlot *row)
{
	bool is_null = row->tts_isnull[keys->field];

	budget_reserve(order->budget, keys->by_event, keys->capacity, order->events + 1);
	keys->by_event[order->events] = (IntegerKey){
		.key = is_null ? PG_INT64_MAX : integer_of(row->tts_values[keys->field], keys->bytes),
		.is_null = is_null,
		.event = order->events};
}

bool
event_order_add(EventOrder *order, const TupleTableSlot *row)
{
	bool is_null = row->tts_isnull[order->first.field];

	if (order->sort == NULL)
	{
		add_integer(order, &order->first, row);
		if (order->key_count == 2)
			add_integer(order, &order->second, row);
	}
	else
	{
		TupleTableSlot *slot = ExecClearTuple(order->sorted_row);

		for (int i = 0; i < order->key_count; i++)
		{
			int field = list_nth_int(order->key_fields, i);

			slot->tts_values[i] = row->tts_values[field];
			slot->tts_isnull[i] = row->tts_isnull[field];
			text_order_watch(&order->texts[i], row, field);
		}
		slot->tts_values[order->key_count] = Int32GetDatum((int32) order->events);
		slot->tts_isnull[order->key_count] = false;
		tuplesort_puttupleslot(order->sort, ExecStoreVirtualTuple(slot));
	}
	order->events++;
	order->null_events += is_null;
	return !is_null;
}

/* Frees the keys. */
static uint32 *
order_of_integers(Budget *budget, IntegerKey *keys, IntegerKey *second, uint32 count)
{
	uint32 *events = budget_array(budget, uint32, count);

	if (count > 0)
		sort_integer_keys(keys, count, second);
	budget_free(budget, second);
	for (uint32 i = 0; i < count; i++)
		events[i] = keys[i].event;
	budget_free(budget, keys);
	return events;
}

uint32 *
event_order_by_keys(Budget *budget, const int64 *keys, uint32 events)
{
	IntegerKey *integers = budget_array(budget, IntegerKey, events);

	for (uint32 event = 0; event < events; event++)
		integers[event] = (IntegerKey){.key = keys[event], .event = event};
	return order_of_integers(budget, integers, NULL, events);
}

uint32 *
event_order_finish(EventOrder *order)
{
	if (order->sort == NULL)
		return order_of_integers(order->budget, order->first.by_event, order->second.by_event,
								 order->events);

	uint32 *events = budget_array(order->budget, uint32, order->events);
	bool is_null;

	tuplesort_performsort(order->sort);
	for (uint32 i = 0; tuplesort_gettupleslot(order->sort, true, false, order->sorted_row, NULL);
		 i++)
	{
		CHECK_FOR_INTERRUPTS();
		events[i] = DatumGetInt32(slot_getattr(order->sorted_row, order->key_count + 1, &is_null));
	}
	ExecDropSingleTupleTableSlot(order->sorted_row);
	tuplesort_end(order->sort);
	budget_refund(order->budget, (Size) order->sort_kb * 1024);
	return events;
}

EventOrder *
event_order_keep(EventOrder *order)
{
	if (order->sort == NULL)
		return order;

	/* An event's rank stands for keys of any other kind. */
	uint32 *events = event_order_finish(order);

	order->first.by_event = budget_array(order->budget, IntegerKey, order->events);
	for (uint32 rank = 0; rank < order->events; rank++)
	{
		allow_cancel(rank);
		order->first.by_event[events[rank]] =
			(IntegerKey){.key = rank,
						 .is_null = rank >= order->events - order->null_events,
						 .event = events[rank]};
	}
	budget_free(order->budget, events);
	return order;
}

static bool
are_in_order(const EventOrder *order, const uint32 *events, uint32 count)
{
	for (uint32 i = 1; i < count; i++)
	{
		allow_cancel(i);
		if (compare_integer_keys(&order->first.by_event[events[i - 1]],
								 &order->first.by_event[events[i]], order->second.by_event) > 0)
			return false;
	}
	return true;
}

void
event_order_sort(const EventOrder *order, uint32 *events, uint32 count)
{
	if (are_in_order(order, events, count))
		return;

	IntegerKey *keys = budget_array(order->budget, IntegerKey, count);

	for (uint32 i = 0; i < count; i++)
	{
		allow_cancel(i);
		keys[i] = order->first.by_event[events[i]];
	}
	sort_integer_keys(keys, count, order->second.by_event);
	for (uint32 i = 0; i < count; i++)
		events[i] = keys[i].event;
	budget_free(order->budget, keys);
}

bool
event_order_is_null(const EventOrder *order, uint32 event)
{
	return order->first.by_event[event].is_null;
}

void
event_order_free(EventOrder *order)
{
	budget_free(order->budget, order->first.by_event);
	budget_free(order->budget, order->second.by_event);
	pfree(order);
}
