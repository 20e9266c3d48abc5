#include "postgres.h"

#include "correlate/log/value_samples.h"

/* The ids that were hashed last, by their lowest bits. */
#define REMEMBERED_IDS 256

/*
 * The values are sorted by their hashes. Until the events are numbered, a value's `column` holds
 * its stripe, and its `event` its place in that stripe.
 */
typedef struct ColumnSample
{
	SampledValue *values;
	Size count;
	Size capacity;
} ColumnSample;

/* Returns room for a value that belongs in the sample and is not there yet, or NULL. */
static SampledValue *
make_room(ColumnSample *sample, uint64 hash, Budget *budget)
{
	Size place = sample->count;

	while (place > 0 && sample->values[place - 1].hash > hash)
		place--;
	if (place == SAMPLED_VALUES || (place > 0 && sample->values[place - 1].hash == hash))
		return NULL;
	sample->count = Min(sample->count + 1, SAMPLED_VALUES);
	budget_reserve(budget, sample->values, sample->capacity, sample->count);
	memmove(sample->values + place + 1, sample->values + place,
			(sample->count - place - 1) * sizeof(SampledValue));
	return &sample->values[place];
}

static void
add_column(ColumnSample *sample, ColumnSet *set, const Column *cells, uint32 first_stripe)
{
	uint32 remembered[REMEMBERED_IDS];
	uint32 events[STRIPE_EVENTS] = {0};

	memset(remembered, 0xFF, sizeof(remembered));
	for (Size s = 0; s < cells->stripe_count; s++)
	{
		Stripe *stripe = cells->stripes[s];
		const uint32 *ids = stripe_ids(stripe);

		CHECK_FOR_INTERRUPTS();
		stripe_events_from(stripe, 0, events);
		for (uint32 cell = 0; cell < stripe->cells; cell++)
		{
			if (remembered[ids[cell] % REMEMBERED_IDS] == ids[cell])
				continue;
			remembered[ids[cell] % REMEMBERED_IDS] = ids[cell];

			Value value = dictionary_value(&set->dictionary, ids[cell]);
			uint64 hash = XXH3_64bits(value.data, value.length);
			SampledValue *room = make_room(sample, hash, set->budget);

			if (room)
				*room = (SampledValue){hash, first_stripe + stripe->number, events[cell],
									   value_form(value)};
		}
	}
}

void
value_samples_add_run(ValueSamples *samples, ColumnSet *set, uint32 first_stripe)
{
	budget_reserve(set->budget, samples->columns, samples->capacity, set->column_count);
	while (samples->column_count < set->column_count)
		samples->columns[samples->column_count++] = (ColumnSample){0};
	for (int column = 0; column < set->column_count; column++)
		add_column(&samples->columns[column], set, &set->columns[column]->cells, first_stripe);
}

Size
value_samples_growth(const ValueSamples *samples, const ColumnSet *set)
{
	return (Size) (set->column_count - samples->column_count) * Min(set->events, SAMPLED_VALUES) *
		   sizeof(SampledValue);
}

static int
compare_values(const void *x, const void *y, void *unused)
{
	const SampledValue *a = x;
	const SampledValue *b = y;

	if (a->column != b->column)
		return a->column < b->column ? -1 : 1;
	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return (a->event > b->event) - (a->event < b->event);
}

/* Returns this process's values end to end, with their columns and events as the log has them. */
static SampledValue *
take_values(ValueSamples *samples, const EventSpans *spans, const int *number_of, Budget *budget,
			Size *count)
{
	*count = 0;
	for (int column = 0; column < samples->column_count; column++)
		*count += samples->columns[column].count;

	SampledValue *values = budget_array(budget, SampledValue, *count);
	SampledValue *next = values;

	for (int column = 0; column < samples->column_count; column++)
	{
		const ColumnSample *sample = &samples->columns[column];

		for (Size i = 0; i < sample->count; i++, next++)
		{
			*next = sample->values[i];
			next->event += event_spans_first_of_stripe(spans, next->column);
			next->column = number_of[column];
		}
		budget_free(budget, sample->values);
	}
	budget_free(budget, samples->columns);
	return values;
}

void
value_samples_merge(ValueSamples *samples, const EventSpans *spans, const int *number_of,
					LogColumn *columns, Workers *workers)
{
	Budget *budget = workers->budget;
	Size count;
	Size bytes;
	SampledValue *own = take_values(samples, spans, number_of, budget, &count);
	SampledValue *all = workers_concatenate(workers, own, count * sizeof(SampledValue), &bytes);
	SampledValue *kept = all;

	budget_free(budget, own);
	if (workers->own != LEADER)
	{
		budget_free(budget, all);
		return;
	}
	qsort_interruptible(all, bytes / sizeof(SampledValue), sizeof(SampledValue), compare_values,
						NULL);
	for (const SampledValue *value = all; value < all + bytes / sizeof(SampledValue); value++)
	{
		LogColumn *column = &columns[value->column];

		if (column->sample_size == 0)
			column->sample = kept;
		else if (column->sample_size == SAMPLED_VALUES || kept[-1].hash == value->hash)
			continue;
		column->sample_size++;
		*kept++ = *value;
	}
}
