#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"

#include "base/dates/date_text.h"
#include "base/datum/json_scalar.h"
#include "base/text/ascii.h"
#include "base/text/excerpt.h"
#include "engine/source/attribute.h"
#include "engine/source/order_key.h"

int
order_place_of(const List *order_by, const Attribute *ts)
{
	for (int i = 0; ts && i < list_length(order_by); i++)
		if (attribute_compare(list_nth(order_by, i), ts) == 0)
			return i;
	return NOT_IN_ORDER;
}

List *
order_keys_with_ties(const Source *source, const List *order_by)
{
	List *keys = list_copy(order_by);
	ListCell *tie;

	foreach(tie, source->tie_breakers)
		if (order_place_of(order_by, lfirst(tie)) == NOT_IN_ORDER)
			keys = lappend(keys, lfirst(tie));
	return keys;
}

static bool
sorts_as_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == TIMEOID ||
		   instant_is_type(type);
}

static void
sort_by(OrderKey *key, Oid type, Oid less, Oid collation, bool nulls_first)
{
	key->sort_type = type;
	key->less = less;
	key->support = (SortSupportData){.ssup_cxt = CurrentMemoryContext,
									 .ssup_collation = collation,
									 .ssup_nulls_first = nulls_first};
	PrepareSortSupportFromOrderingOp(less, &key->support);
}

static Oid
default_less(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
}

static void
begin_key(OrderKey *key, const Source *source, const Attribute *attribute, Budget *budget)
{
	const SortGroupClause *clause = attribute->sort_clause;
	Oid type = key->type->atttypid;
	Oid less = clause ? clause->sortop : default_less(type);
	bool nulls_first = clause && clause->nulls_first;

	if (!OidIsValid(less))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("attribute \"%s\" in %s cannot order events",
					   attribute_name(source, attribute), attribute->argument),
				errdetail("Its type, %s, has no order.", format_type_be(type)),
				errhint("Name another, or cast it in a source query."));
	sort_by(key, type, less, key->type->attcollation, nulls_first);
	time_reader_init(&key->time, source, attribute, type, budget);
	key->time.refuses_text = key->is_ts;

	/* A query's ORDER BY means just what it does in SQL. */
	key->time.is_written &= clause == NULL;
	if (sorts_as_integer(key->time.type.base_type) && less == default_less(type) && !nulls_first)
		key->integer_bytes = key->type->attlen;
}

OrderKey *
order_keys_begin(const Source *source, const List *attributes, int ts_place, TupleDesc fields,
				 const List *numbers, Budget *budget)
{
	OrderKey *keys = budget_array0(budget, OrderKey, list_length(attributes));

	for (int i = 0; i < list_length(attributes); i++)
	{
		keys[i].field = list_nth_int(numbers, i);
		keys[i].type = TupleDescAttr(fields, keys[i].field);
		keys[i].is_ts = i == ts_place;
		begin_key(&keys[i], source, list_nth(attributes, i), budget);
	}
	return keys;
}

/* Only values with a digit count, or many placeholders such as "n/a" would outvote the dates. */
static bool
has_digit(Value written)
{
	for (uint32 i = 0; i < written.length; i++)
		if (ascii_is_digit(written.data[i]))
			return true;
	return false;
}

/* Notes a value of a key that has turned out not to be all times or all numbers. */
static void
judge(OrderKey *key, Datum datum)
{
	Value written;
	Moment unused;
	NumberFit fit;

	(void) time_written_value(&key->time, datum, &written);

	TimeKind kind = time_from_text(written, &key->time.scratch, &unused, &fit);
	bool is_like_time =
		kind != TIME_NUMBER && date_text_looks_like_time(written.data, (int) written.length);

	key->with_digits += has_digit(written);
	key->has_instant |= kind == TIME_INSTANT;
	if (key->example[0] == '\0' || (is_like_time && kind != TIME_INSTANT && key->like_times == 0))
		time_keep_example(key->example, written);
	key->like_times += is_like_time;
}

Moment
order_key_read_slowly(OrderKey *key, Datum datum)
{
	Moment moment = {0};

	if (!key->time.is_written)
		return key->is_ts && !time_is_finite(&key->time, datum) ? LAST_MOMENT : moment;
	if (!time_read_slowly(&key->time, datum, &moment))
		return LAST_MOMENT;
	if (key->time.kind == TIME_INSTANT)
		key->has_instant = true;
	else if (key->time.kind == TIME_NUMBER)
		key->with_digits++;
	else
		judge(key, datum);
	return moment;
}

void
order_key_merge(OrderKey *key, const OrderKey *other)
{
	time_reader_merge(&key->time, &other->time);
	if (other->example[0] != '\0' &&
		(key->example[0] == '\0' || (other->like_times > 0 && key->like_times == 0)))
		strlcpy(key->example, other->example, sizeof(key->example));
	key->with_digits += other->with_digits;
	key->like_times += other->like_times;
	key->has_instant |= other->has_instant;
}

void
order_key_finish(OrderKey *key)
{
	if (!key->time.is_written)
		return;
	if (key->time.kind != TIME_NONE)
		sort_by(key, NUMERICOID, default_less(NUMERICOID), InvalidOid, false);
	else if (key->has_instant || key->like_times > key->with_digits / 2)
		time_refuse_text(
			&key->time,
			value_of_string(key->example[0] != '\0' ? key->example : key->time.first_value));
}

Datum
order_key_sortable(OrderKey *key, Datum datum, bool *is_null)
{
	Value written;
	Moment time;

	if (*is_null || !key->time.is_written || key->time.kind == TIME_NONE)
		return datum;
	if (key->time.kind == TIME_NUMBER)
	{
		*is_null = !time_written_value(&key->time, datum, &written);
		return *is_null ? 0 : numeric_of_text(pnstrdup(written.data, written.length));
	}
	*is_null = !time_read(&key->time, datum, &time);

	Datum whole = NumericGetDatum(int64_to_numeric(time.whole));

	if (time.fraction == 0)
		return whole;
	return DirectFunctionCall2(
		numeric_add, whole,
		NumericGetDatum(int64_div_fast_to_numeric(time.fraction, FRACTION_DIGITS)));
}

bool
order_rows_are_same(TupleDesc fields, int count, const Datum *a, const bool *a_nulls,
					const Datum *b, const bool *b_nulls)
{
	for (int i = 0; i < count; i++)
	{
		Form_pg_attribute type = TupleDescAttr(fields, i);

		if (a_nulls[i] != b_nulls[i] ||
			(!a_nulls[i] && !datum_image_eq(a[i], b[i], type->attbyval, type->attlen)))
			return false;
	}
	return true;
}

void
order_refuse_tie(const char *first, const char *second, const char *place, const char *cure)
{
	ereport(
		ERROR, errcode(ERRCODE_DATA_EXCEPTION),
		errmsg("the events %s and %s%s tie, and nothing says which came first", first, second,
			   place),
		errdetail("The source has no order of its own, as with a join, a window query or a "
				  "foreign table."),
		errhint("%s, or give the source an ORDER BY, or an integer column named _line, seq or id.",
				cure));
}
