/*
 * How a chance is worked out.
 *
 * The forecast's Markov chain is run forward together with a count of the activities that have come
 * so far, as in "Event Forecasting with Pattern Markov Chains" (Alevizos, Artikis and Paliouras,
 * 2017). That count never falls, so the product is solved one activity at a time, from the last:
 * each state's chance that the rest will come is a linear system, which Gauss-Seidel sweeps solve.
 * This is done once for each list.
 *
 * A case takes its first step by the trees that next_activities() uses, and only then follows the
 * chain. So an activity's chance is never less than its probability as the next step.
 */
#include "postgres.h"

#include "forecast/still_to_come.h"

/* The sweeps end once no state has more than this share of its cases still undecided. */
#define TOLERANCE 1e-10

/* In moves of the chain that are followed, for one activity. It takes a few seconds. */
#define MAX_WORK 2e9

/* Of a state's cases, the shares that are known so far to succeed, and to succeed or fail. */
typedef struct StateOutcome
{
	double succeeds;
	double is_decided;
} StateOutcome;

void
chances_init(Chances *chances, Forecaster *forecaster)
{
	*chances = (Chances){.forecaster = forecaster};
	name_set_init(&chances->lists, forecaster->budget);
}

/* A state from which the activity cannot be reached has failed already, even if it never ends. */
static bool *
states_that_reach(const Forecast *forecast, uint32 activity, Budget *budget)
{
	bool *reaches = budget_array0(budget, bool, forecast->state_count);

	for (bool has_grown = true; has_grown;)
	{
		CHECK_FOR_INTERRUPTS();
		has_grown = false;
		for (uint32 state = 1; state < forecast->state_count; state++)
			for (uint32 i = 0; !reaches[state] && i < forecast->chain[state].count; i++)
			{
				uint32 to = forecast->chain[state].items[i].number;

				reaches[state] = reaches[to] || forecast->activity_of_state[to] == activity;
				has_grown |= reaches[state];
			}
	}
	return reaches;
}

/* A move from a state to itself only puts off the others, so it is left out. */
static StateOutcome
outcome_of(const Forecast *forecast, uint32 state, uint32 activity, const double *rest,
		   const StateOutcome *outcomes)
{
	const NextCounts *moves = &forecast->chain[state];
	StateOutcome sum = {0};
	double total = 0;

	for (const NextCount *move = moves->items; move < moves->items + moves->count; move++)
	{
		bool has_come = forecast->activity_of_state[move->number] == activity;
		StateOutcome then =
			has_come ? (StateOutcome){rest[move->number], 1} : outcomes[move->number];
		double count = has_come || move->number != state ? move->count : 0;

		sum.succeeds += count * then.succeeds;
		sum.is_decided += count * then.is_decided;
		total += count;
	}
	return (StateOutcome){sum.succeeds / total, sum.is_decided / total};
}

static void
refuse_work(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the cases of this forecast are too long to work out a chance"),
			errhint("Train it on cases of fewer events, and check that case_id tells them apart."));
}

/*
 * Gives each state its chance that the activity comes, followed by the rest of the list. `rest` has
 * each state's chance of that rest alone.
 */
static void
solve(const Forecast *forecast, uint32 activity, const double *rest, double *chances,
	  Budget *budget)
{
	bool *reaches = states_that_reach(forecast, activity, budget);
	StateOutcome *outcomes = budget_array(budget, StateOutcome, forecast->state_count);
	double work = 0;

	for (uint32 state = 0; state < forecast->state_count; state++)
		outcomes[state] = (StateOutcome){.is_decided = !reaches[state]};
	for (double least_decided = 0; least_decided < 1 - TOLERANCE;)
	{
		CHECK_FOR_INTERRUPTS();
		least_decided = 1;
		for (uint32 state = 1; state < forecast->state_count; state++)
		{
			work++;
			if (!reaches[state])
				continue;
			outcomes[state] = outcome_of(forecast, state, activity, rest, outcomes);
			least_decided = Min(least_decided, outcomes[state].is_decided);
			work += forecast->chain[state].count;
		}
		if (work > MAX_WORK)
			refuse_work();
	}
	for (uint32 state = 0; state < forecast->state_count; state++)
		chances[state] = outcomes[state].succeeds / outcomes[state].is_decided;
	budget_free(budget, outcomes);
	budget_free(budget, reaches);
}

/* Returns each state's chance of the whole list, and then of the list without its first. */
static const double *
chances_by_state(Chances *chances, const uint32 *activities, int count)
{
	const Forecast *forecast = chances->forecaster->forecast;
	Budget *budget = chances->forecaster->budget;
	uint32 states = forecast->state_count;
	uint32 known = name_set_count(&chances->lists);
	uint32 list = name_set_add(&chances->lists, (Value){.data = (const char *) activities,
														.length = count * sizeof(uint32)});

	if (list < known)
		return chances->by_list[list];

	double *whole = budget_array(budget, double, 2 * (Size) states);
	double *rest = whole + states;

	for (uint32 state = 0; state < states; state++)
		whole[state] = 1;
	for (int place = count - 1; place >= 0; place--)
	{
		memcpy(rest, whole, states * sizeof(double));
		solve(forecast, activities[place], rest, whole, budget);
	}
	budget_reserve(budget, chances->by_list, chances->capacity, list + 1);
	return chances->by_list[list] = whole;
}

/* The state in which this activity would leave the case. */
static uint32
state_after(const Forecast *forecast, Situation situation, uint32 activity)
{
	int64 saved[FEATURE_EVENTS + 1];

	memcpy(saved, situation.features, sizeof(saved));
	situation_add_activity(&situation, activity);

	uint32 state = forecast_state(forecast, &situation);

	situation.features[FEATURE_COUNT + activity]--;
	memcpy(situation.features, saved, sizeof(saved));
	return state;
}

double
chance_of(Chances *chances, const Value *activities, int count)
{
	Forecaster *forecaster = chances->forecaster;
	const Forecast *forecast = forecaster->forecast;
	uint32 *numbers = palloc(count * sizeof(uint32));
	double chance = 0;

	if (count == 0)
		return 1;
	for (int place = 0; place < count; place++)
	{
		allow_cancel(place + 1);
		numbers[place] = forecaster_activity(forecaster, activities[place]);
	}

	const double *whole = chances_by_state(chances, numbers, count);
	const double *steps = forecaster_steps(forecaster);

	for (uint32 activity = 1; activity <= forecast->activity_count; activity++)
	{
		const double *wanted = activity == numbers[0] ? whole + forecast->state_count : whole;

		if (steps[activity] > 0)
			chance +=
				steps[activity] * wanted[state_after(forecast, forecaster->situation, activity)];
	}
	return Min(chance, 1);
}
