#include "postgres.h"

#include "common/hashfn.h"

#include "base/containers/number_order.h"
#include "correlate/suggest/sample.h"
#include "engine/exec/row_comparison.h"

/* An instance is huge if the sample would hold fewer than so many that are about as large. */
#define ENOUGH_OF_A_SIZE 8

/* A huge instance gives runs of so many events, which keep most of their successions. */
#define RUN_EVENTS 16

/* Marks above the number of an instance in the sample. */
#define IS_TAKEN 0x80000000
#define IS_HUGE 0x40000000

static inline uint32
hash_event(uint32 event)
{
	return murmurhash32(event + 1);
}

/* Counts the instances by the number of binary digits in their sizes, less one. */
static uint32 *
count_sizes(Budget *budget, const Labelling *labelling, uint32 by_digits[32])
{
	uint32 *sizes = budget_array0(budget, uint32, labelling->instances);

	for (uint32 i = 0, count = labelling->count; i < count; i++)
	{
		allow_cancel(i);
		sizes[labelling->labels[i]]++;
	}
	for (uint32 instance = 0; instance < labelling->instances; instance++)
		by_digits[pg_leftmost_one_pos32(sizes[instance])]++;
	return sizes;
}

static uint64
least_huge_size(const uint32 by_digits[32], double share_taken)
{
	int digit = 31;

	for (double larger = 0; digit > 0; digit--)
		if ((larger += by_digits[digit]) * share_taken >= ENOUGH_OF_A_SIZE)
			break;
	return (uint64) 2 << digit;
}

typedef struct Sampler
{
	Budget *budget;
	Sample sample;
	uint64 threshold; /* for the hashes that are taken */
	Size event_capacity;
	Size instance_capacity;
	uint32 *steps; /* by instance: the hash of its first event, plus the events met so far */
	Size step_capacity;
} Sampler;

/* Returns the instance's mark. */
static uint32
take_instance(Sampler *sampler, uint32 first_event, bool is_huge)
{
	uint32 instance = sampler->sample.instance_count++;

	budget_reserve(sampler->budget, sampler->steps, sampler->step_capacity, instance + 1);
	sampler->steps[instance] = hash_event(first_event);
	return IS_TAKEN | (is_huge ? IS_HUGE : 0) | instance;
}

static inline void
offer_event(Sampler *sampler, uint32 event, uint32 mark)
{
	Sample *sample = &sampler->sample;
	uint32 instance = mark & ~(IS_TAKEN | IS_HUGE);
	uint32 run = sampler->steps[instance]++ / RUN_EVENTS;

	if (mark & IS_HUGE && hash_event(run) >= sampler->threshold)
		return;
	budget_reserve(sampler->budget, sample->events, sampler->event_capacity, sample->count + 1);
	budget_reserve(sampler->budget, sample->instance, sampler->instance_capacity,
				   sample->count + 1);
	sample->events[sample->count] = event;
	sample->instance[sample->count++] = instance;
}

Sample
sample_take(Budget *budget, const Labelling *labelling, uint32 wanted)
{
	uint32 by_digits[32] = {0};
	uint32 *marks = count_sizes(budget, labelling, by_digits);
	Groups groups = {labelling->instances - by_digits[0], labelling->count - by_digits[0]};
	uint64 threshold = ((uint64) wanted << 32) / Max(groups.events, 1);
	uint64 huge_size = least_huge_size(by_digits, (double) wanted / Max(groups.events, 1));
	Sampler sampler = {
		.budget = budget, .sample = {.wanted = wanted, .groups = groups}, .threshold = threshold};
	const uint32 *labels = labelling->labels;
	const uint32 *events = labelling->events;

	sampler.steps = budget_grow(budget, NULL, sizeof(uint32), &sampler.step_capacity, 1);
	for (uint32 i = 0, met = 0, count = labelling->count; i < count; i++)
	{
		allow_cancel(i);

		/* At an instance's first event, its size in `marks` is replaced by its mark. */
		if (labels[i] == met)
		{
			bool is_huge = marks[met] >= huge_size;
			bool is_taken = (is_huge | (hash_event(events[i]) < threshold)) & (marks[met] > 1);

			marks[met++] = unlikely(is_taken) ? take_instance(&sampler, events[i], is_huge) : 0;
		}
		if (unlikely(marks[labels[i]] != 0))
			offer_event(&sampler, events[i], marks[labels[i]]);
	}
	budget_free(budget, marks);
	budget_free(budget, sampler.steps);
	sampler.sample.weight = (double) groups.events / Max(sampler.sample.count, 1);
	return sampler.sample;
}

void
sample_free(Budget *budget, Sample *sample)
{
	budget_free(budget, sample->events);
	budget_free(budget, sample->instance);
}

/* The row's number has its place in the timeline so far, above its place in the sample. */
typedef struct TimedRow
{
	KeyedRow row;
	int64 key;
} TimedRow;

/* The keys are by place in the sample. Ties stay as they are. */
static void
sort_timeline(Budget *budget, Timeline *timeline, const int64 *keys)
{
	uint32 *places = timeline->places;
	uint32 sorted = 1;

	while (sorted < timeline->count && keys[places[sorted - 1]] <= keys[places[sorted]])
		sorted++;
	if (sorted >= timeline->count)
		return;

	TimedRow *timed = budget_array(budget, TimedRow, timeline->count);
	const KeyedRow **rows = budget_array(budget, const KeyedRow *, timeline->count);

	for (uint32 i = 0; i < timeline->count; i++)
	{
		timed[i] = (TimedRow){{sizeof(TimedRow), 0, (uint64) i << 32 | places[i]}, keys[places[i]]};
		rows[i] = &timed[i].row;
	}
	rows_sort(&(RowComparison){.has_lead = true}, rows, timeline->count, budget);
	for (uint32 i = 0; i < timeline->count; i++)
		places[i] = (uint32) rows[i]->number;
	budget_free(budget, timed);
	budget_free(budget, rows);
}

Timeline
sample_timeline(const EncodedLog *log, const Sample *sample, int column)
{
	Budget *budget = log->workers->budget;
	int64 *keys = budget_array(budget, int64, sample->count);
	Timeline timeline = {sample->count, budget_array(budget, uint32, sample->count)};

	for (uint32 place = 0; place < sample->count; place++)
		timeline.places[place] = place;
	encoded_log_sort_keys(log, REQUESTED_ORDER, sample->events, sample->count, keys);
	sort_timeline(budget, &timeline, keys);
	if (column != REQUESTED_ORDER)
	{
		encoded_log_sort_keys(log, column, sample->events, sample->count, keys);
		sort_timeline(budget, &timeline, keys);
	}
	while (timeline.count > 0 && keys[timeline.places[timeline.count - 1]] == NO_SORT_KEY)
		timeline.count--;
	budget_free(budget, keys);
	return timeline;
}

static void
number_by_frequency(Budget *budget, uint32 *numbers, uint32 count, uint32 values)
{
	uint32 *of_value = budget_array0(budget, uint32, values);

	for (uint32 place = 0; place < count; place++)
		if (numbers[place] != NO_VALUE)
			of_value[numbers[place]]++;

	uint32 *ranked = numbers_by_count(values, of_value, budget);

	for (uint32 rank = 0; rank < values; rank++)
		of_value[ranked[rank]] = rank;
	for (uint32 place = 0; place < count; place++)
		if (numbers[place] != NO_VALUE)
			numbers[place] = of_value[numbers[place]];
	budget_free(budget, of_value);
	budget_free(budget, ranked);
}

Activities
sample_activities(Labeller *labeller, const Sample *sample, int column)
{
	uint32 *numbers = budget_array(labeller->budget, uint32, sample->count + 1);

	encoded_log_ids(labeller->log, column, sample->events, sample->count, numbers);

	uint32 values = labeller_renumber(labeller, numbers, sample->count);
	uint32 last = Min(values, MAX_SCORED_ACTIVITIES - 1);

	if (values > last)
		number_by_frequency(labeller->budget, numbers, sample->count, values);
	for (uint32 place = 0; place < sample->count; place++)
		numbers[place] = Min(numbers[place], last);
	numbers[sample->count] = last + 1;
	return (Activities){last + 1, numbers};
}
