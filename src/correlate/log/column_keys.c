#include "postgres.h"

#include "correlate/log/column_keys.h"
#include "correlate/log/value_kinds.h"

/* A column of times may have a stray value, such as "n/a", in one event of so many. */
#define EVENTS_PER_STRAY 10

/* The values that were read last, by the lowest bits of their ids. */
#define REMEMBERED_VALUES 256

/* A stripe has keys of numbers only if all its values are numbers. */
typedef enum KeyForm
{
	KEYS_OF_WHOLE_NUMBERS, /* which a double would not tell apart, if they count nanoseconds */
	KEYS_OF_FRACTIONS,
	KEYS_OF_INSTANTS,
	KEY_FORMS
} KeyForm;

/* The body of a row. After the keys comes a uint16 for each, which is its event in the stripe. */
typedef struct StripeKeys
{
	uint32 column;
	uint32 stripe;
	uint32 form;
	uint32 count;
	int64 keys[FLEXIBLE_ARRAY_MEMBER];
} StripeKeys;

typedef struct ReadValue
{
	uint32 id;
	TimeKind kind;
	Moment moment;
} ReadValue;

/* Gives the bits of the nearest double, turned so that they sort as an integer. */
static int64
key_of_fraction(Moment moment)
{
	double number = (double) moment.whole + (double) moment.fraction / FRACTION_UNITS;
	int64 key;

	memcpy(&key, &number, sizeof(key));
	return key ^ (key < 0 ? PG_INT64_MAX : 0);
}

static inline const ReadValue *
read_value(ColumnSet *set, uint32 id, ReadValue *remembered)
{
	ReadValue *value = &remembered[id % REMEMBERED_VALUES];
	NumberFit fit;

	if (value->id == id)
		return value;
	value->id = id;
	value->kind = value_read_as_time(set, id, &value->moment, &fit);
	if (fit == NUMBER_IS_TOO_LARGE)
		value->kind = TIME_NONE;
	return value;
}

static void
add_stripe(OwnRows *rows, ColumnSet *set, int column, Stripe *stripe, uint32 first_stripe,
		   ReadValue *remembered)
{
	StripeKeys found = {
		.column = column, .stripe = first_stripe + stripe->number, .form = KEYS_OF_WHOLE_NUMBERS};
	const uint32 *ids = stripe_ids(stripe);
	uint32 events[STRIPE_EVENTS] = {0};
	uint16 keyed[STRIPE_EVENTS];
	int64 keys[STRIPE_EVENTS];

	stripe_events(stripe, events);
	for (uint32 cell = 0; cell < stripe->cells; cell++)
	{
		const ReadValue *value = read_value(set, ids[cell], remembered);

		if (value->kind != TIME_NUMBER && found.form != KEYS_OF_INSTANTS)
		{
			found.form = KEYS_OF_INSTANTS;
			found.count = 0;
		}
		if (found.form == KEYS_OF_WHOLE_NUMBERS && value->moment.fraction != 0)
		{
			found.form = KEYS_OF_FRACTIONS;
			for (uint32 i = 0; i < found.count; i++)
				keys[i] = key_of_fraction((Moment){keys[i], 0});
		}
		if (found.form == KEYS_OF_INSTANTS && value->kind != TIME_INSTANT)
			continue;
		keys[found.count] = found.form == KEYS_OF_FRACTIONS
								? key_of_fraction(value->moment)
								: Min(value->moment.whole, NO_SORT_KEY - 1);
		keyed[found.count++] = events[cell] % STRIPE_EVENTS;
	}
	if (found.count == 0)
		return;

	Size bytes = ROW_ALIGN(sizeof(StripeKeys) + found.count * (sizeof(int64) + sizeof(uint16)));
	StripeKeys *body = memset(keyed_row_body(own_rows_add(rows, (Value){0}, bytes)), 0, bytes);

	*body = found;
	memcpy(body->keys, keys, found.count * sizeof(int64));
	memcpy(body->keys + found.count, keyed, found.count * sizeof(uint16));
}

void
column_keys_add(OwnRows *rows, ColumnSet *set, int column, uint32 first_stripe)
{
	const Column *cells = &set->columns[column]->cells;
	ReadValue remembered[REMEMBERED_VALUES];

	for (int i = 0; i < REMEMBERED_VALUES; i++)
		remembered[i] = (ReadValue){.id = NO_VALUE};
	for (Size s = 0; s < cells->stripe_count; s++)
	{
		CHECK_FOR_INTERRUPTS();
		add_stripe(rows, set, column, cells->stripes[s], first_stripe, remembered);
	}
}

static uint32
count_keyed_events(const LogColumn *column, const uint64 of_form[KEY_FORMS], uint64 cells,
				   uint32 events)
{
	if (!column_keys_are_wanted(column, cells, events))
		return 0;
	if (column->kind != VALUES_TIMES)
		return of_form[KEYS_OF_WHOLE_NUMBERS] + of_form[KEYS_OF_FRACTIONS] == cells ? cells : 0;
	return cells - of_form[KEYS_OF_INSTANTS] <= events / EVENTS_PER_STRAY
			   ? of_form[KEYS_OF_INSTANTS]
			   : 0;
}

static void
store_stripe(LogStore *store, int column, uint32 first_event, const StripeKeys *found,
			 bool has_fractions)
{
	const uint16 *keyed = (const uint16 *) (found->keys + found->count);
	uint32 events = keyed[found->count - 1] + 1;
	int64 *keys = log_store_add_keys(store, column, first_event, events);
	bool converts = has_fractions && found->form == KEYS_OF_WHOLE_NUMBERS;

	for (uint32 event = 0; event < events; event++)
		keys[event] = NO_SORT_KEY;
	for (uint32 i = 0; i < found->count; i++)
		keys[keyed[i]] = converts ? key_of_fraction((Moment){found->keys[i], 0}) : found->keys[i];
}

void
column_keys_store(OwnRows *rows, const EventSpans *spans, const int *number_of, EncodedLog *log)
{
	Budget *budget = log->workers->budget;
	Size counts = (Size) log->column_count * KEY_FORMS;
	uint64(*of_form)[KEY_FORMS] = budget_alloc0(budget, counts * sizeof(uint64));

	own_rows_rewind(rows, NULL);
	for (const KeyedRow *row; (row = own_rows_next(rows));)
	{
		const StripeKeys *found = keyed_row_body(row);

		of_form[number_of[found->column]][found->form] += found->count;
	}
	workers_sum(log->workers, (uint64 *) of_form, counts);
	for (int column = 0; column < log->column_count; column++)
		log->columns[column].keyed_events = count_keyed_events(
			&log->columns[column], of_form[column], log->profile.cells[column], log->rows);
	own_rows_rewind(rows, NULL);
	for (const KeyedRow *row; (row = own_rows_next(rows));)
	{
		const StripeKeys *found = keyed_row_body(row);
		int column = number_of[found->column];

		if (log->columns[column].keyed_events > 0 &&
			(found->form == KEYS_OF_INSTANTS) == (log->columns[column].kind == VALUES_TIMES))
			store_stripe(log->store, column, event_spans_first_of_stripe(spans, found->stripe),
						 found, of_form[column][KEYS_OF_FRACTIONS] > 0);
	}
	budget_free(budget, of_form);
}
