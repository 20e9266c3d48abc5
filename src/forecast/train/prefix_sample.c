#include "postgres.h"

#include "port/pg_bitutils.h"

#include "base/containers/number_order.h"
#include "base/containers/pair_table.h"
#include "forecast/train/kept_cases.h"
#include "forecast/train/prefix_sample.h"

/* In prefixes. One context's limit falls from the largest to the smallest until the whole fits. */
#define WHOLE_SAMPLE 200000
#define LARGEST_SAMPLE 16384
#define SMALLEST_SAMPLE 256

/* So many events in a row are drawn by one random number, so most cases need no second look. */
#define DRAWN_TOGETHER 16

/* A longer case counts as several, so that trees can learn even from one case alone. */
#define SHARING_A_START 1024

#define GRADED_COUNTS 256

typedef struct PrefixSampler
{
	const SamplePlan *plan;
	Batches *prefixes;
	Situation situation;
	uint64 *bars;       /* by context: a prefix is drawn if its 32 random bits are below this */
	uint32 *counted_as; /* by activity: its place among the counted, or MAX_COUNTED */
	uint8 grades[GRADED_COUNTS + 1];
} PrefixSampler;

int64
greatest_count_of_grade(int grade)
{
	Assert(grade < COUNT_GRADES);
	return grade < 8 ? grade : ((5 + grade % 4) << (grade / 4 - 1)) - 1;
}

static uint64
sample_size(const uint32 *prefixes, uint32 contexts, uint32 most)
{
	uint64 size = 0;

	for (uint32 context = 0; context < contexts; context++)
		size += Min(prefixes[context], most);
	return size;
}

SamplePlan
sample_plan(const Forecast *forecast, Budget *budget)
{
	uint32 contexts = forecast_unseen(forecast);
	SamplePlan plan = {.sizes = budget_array(budget, uint32, contexts),
					   .counted_count = (int) Min(forecast->activity_count, MAX_COUNTED)};
	uint32 most = LARGEST_SAMPLE;

	for (uint32 context = 0; context < contexts; context++)
		plan.sizes[context] = (uint32) next_counts_total(&forecast->contexts[context].next);

	uint32 *commonest = numbers_by_count(forecast->activity_count, plan.sizes + 1, budget);

	for (int i = 0; i < plan.counted_count; i++)
		plan.counted[i] = (uint16) (commonest[i] + 1);
	budget_free(budget, commonest);
	while (most > SMALLEST_SAMPLE && sample_size(plan.sizes + 1, contexts - 1, most) > WHOLE_SAMPLE)
		most -= most / 16;
	for (uint32 context = 0; context < contexts; context++)
		plan.size += plan.sizes[context] = Min(plan.sizes[context], most);
	return plan;
}

static inline uint32
random_bits(const TrainingCase *one, uint32 place)
{
	return pair_hash(one->hash + place / DRAWN_TOGETHER);
}

static inline uint8
grade_of(const PrefixSampler *sampler, int64 count)
{
	return sampler->grades[Min(count, GRADED_COUNTS)];
}

static DrawnPrefix *
add_prefix(PrefixSampler *sampler, uint64 context)
{
	Value key = {.data = (const char *) &context, .length = sizeof(context)};

	StaticAssertStmt(sizeof(DrawnPrefix) == ROW_ALIGN(sizeof(DrawnPrefix)),
					 "a body is whole words");
	return memset(keyed_row_body(batches_add(sampler->prefixes, key, sizeof(DrawnPrefix), 0)), 0,
				  sizeof(DrawnPrefix));
}

/* `totals` says how often the whole case has each counted activity. */
static void
draw_prefix(PrefixSampler *sampler, const TrainingCase *one, uint32 place, const uint32 *totals)
{
	const int64 *features = sampler->situation.features;
	DrawnPrefix *prefix = add_prefix(sampler, one->activities[place]);

	situation_read_clock(&sampler->situation);
	prefix->remaining = time_from_to(one->ends[place], one->latest);
	prefix->elapsed = features[FEATURE_ELAPSED];
	prefix->wait = features[FEATURE_WAIT];
	prefix->start = one->began ^ (uint16) pair_hash(~one->hash + place / SHARING_A_START);
	for (int i = 0; i < BEFORE_FEATURES; i++)
		prefix->before[i] = (uint16) features[FEATURE_BEFORE_1 + i];
	prefix->next = one->activities[place + 1];
	prefix->events = grade_of(sampler, features[FEATURE_EVENTS]);
	prefix->weekday = (uint8) Max(features[FEATURE_WEEKDAY], 0);
	prefix->hour = (uint8) Max(features[FEATURE_HOUR], 0);

	uint64 future = 0;

	for (int i = 0, counted = sampler->plan->counted_count; i < counted; i++)
	{
		int64 count = features[FEATURE_COUNT + sampler->plan->counted[i]];

		prefix->counts[i] = grade_of(sampler, count);
		future |= ((uint64) (totals[i] > count) | (uint64) (totals[i] > count + 1) << MAX_COUNTED)
				  << i;
	}
	prefix->future = future;
}

static inline bool
is_drawn(const PrefixSampler *sampler, const TrainingCase *one, uint32 place)
{
	return random_bits(one, place) < sampler->bars[one->activities[place]];
}

static void
draw_from_case(const TrainingCase *one, void *state)
{
	PrefixSampler *sampler = state;
	Situation *situation = &sampler->situation;
	uint32 totals[MAX_COUNTED + 1] = {0};
	uint32 length = one->length;

	if (length > 0 && random_bits(one, 0) < sampler->bars[BOUNDARY])
		add_prefix(sampler, BOUNDARY)->remaining = time_from_to(one->began, one->latest);
	while (length > 0 && !is_drawn(sampler, one, length - 1))
		length--;
	if (length == 0)
		return;
	for (uint32 place = 0; place < one->length; place++)
		totals[sampler->counted_as[one->activities[place]]]++;
	situation_begin_case(situation);
	for (uint32 place = 0; place < length; place++)
	{
		allow_cancel(place + 1);
		situation_add_activity(situation, one->activities[place]);
		situation_add_times(situation, one->began, one->ends[place]);
		if (is_drawn(sampler, one, place))
			draw_prefix(sampler, one, place, totals);
	}
}

void
sample_draw(const Traces *traces, const Forecast *forecast, const SamplePlan *plan,
			BatchQueue *cases, Batches *prefixes)
{
	Budget *budget = budget_create_part(traces->budget);
	uint32 contexts = forecast_unseen(forecast);
	PrefixSampler sampler = {plan, prefixes, situation_create(forecast->activity_count, budget),
							 .bars = budget_array(budget, uint64, contexts),
							 .counted_as = budget_array(budget, uint32, contexts)};

	for (uint32 context = 0; context < contexts; context++)
	{
		sampler.bars[context] = ((uint64) plan->sizes[context] << 32) /
								(uint64) next_counts_total(&forecast->contexts[context].next);
		sampler.counted_as[context] = MAX_COUNTED;
	}
	for (int i = 0; i < plan->counted_count; i++)
		sampler.counted_as[plan->counted[i]] = i;
	for (int count = 0, grade = 0; count <= GRADED_COUNTS; count++)
	{
		grade += count > greatest_count_of_grade(grade);
		sampler.grades[count] = (uint8) grade;
	}
	workers_phase(traces->workers, "drawing a sample", "cases");
	kept_cases_read(cases, traces->progress, draw_from_case, &sampler);
	budget_destroy(budget);
}
