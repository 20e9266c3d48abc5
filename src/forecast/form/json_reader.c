#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "base/containers/name_set.h"
#include "base/datum/json_input.h"
#include "base/datum/json_scalar.h"
#include "forecast/form/forecast_json.h"

#define MAX_WEIGHT 1000000000

/* Rounding can take a time past MAX_DURATION. */
#define MAX_STORED_TIME (2 * MAX_DURATION)

typedef enum TreeRole
{
	FOR_STEPS,
	FOR_TIMES,
	FOR_STATES
} TreeRole;

typedef struct JsonReader
{
	Forecast *forecast;
	Budget *budget;
	MemoryContext per_context;
	Datum zero; /* as a numeric, like the next */
	Datum greatest;
	NameSet names;

	/* By step or state: the last list of successors that had it, from 1. */
	uint32 *listed_in;
	uint32 lists;

	uint32 context;
	uint32 states_read;
} JsonReader;

static int64
read_whole(const JsonReader *reader, const JsonInput *input, int64 least, int64 most)
{
	Datum number = NumericGetDatum(json_input_number(input));
	bool fits = DatumGetBool(DirectFunctionCall2(numeric_ge, number, reader->zero)) &&
				DatumGetBool(DirectFunctionCall2(numeric_le, number, reader->greatest)) &&
				(DatumGetInt32(DirectFunctionCall1(numeric_scale, number)) == 0 ||
				 DatumGetInt32(DirectFunctionCall1(numeric_min_scale, number)) == 0);
	int64 whole = fits ? DatumGetInt64(DirectFunctionCall1(numeric_int8, number)) : -1;

	if (whole < least || whole > most)
		json_input_refuse(input, psprintf("must be a whole number from %lld to %lld",
										  (long long) least, (long long) most));
	return whole;
}

static int64
read_member(const JsonReader *reader, const JsonInput *object, const char *key, int64 least,
			int64 most)
{
	JsonInput member = json_input_require(object, key);

	return read_whole(reader, &member, least, most);
}

static JsonInput
next_element(JsonInput *array)
{
	JsonInput element;

	if (!json_input_next_element(array, &element))
		json_input_refuse(&element, "is missing");
	return element;
}

static int64
next_whole(const JsonReader *reader, JsonInput *array, int64 least, int64 most)
{
	JsonInput element = next_element(array);

	return read_whole(reader, &element, least, most);
}

static void
expect_end(JsonInput *array)
{
	JsonInput element;

	if (json_input_next_element(array, &element))
		json_input_refuse(&element, "is one element too many");
}

static uint32
count_elements(const JsonInput *array, uint32 least, uint32 most)
{
	uint32 count = json_input_length(array);

	if (count < least || count > most)
		json_input_refuse(array, psprintf("must have from %u to %u elements", least, most));
	return count;
}

static NextCounts
read_next_counts(JsonReader *reader, JsonInput list, uint32 greatest)
{
	NextCounts successors = {.count = count_elements(&list, 1, greatest + 1)};

	successors.items = budget_array(reader->budget, NextCount, successors.count);
	reader->lists++;
	for (NextCount *item = successors.items; item < successors.items + successors.count; item++)
	{
		JsonInput pair = next_element(&list);

		item->number = (uint32) next_whole(reader, &pair, 0, greatest);
		item->count = (uint32) next_whole(reader, &pair, 1, PG_UINT32_MAX);
		expect_end(&pair);
		if (reader->listed_in[item->number] == reader->lists)
			json_input_refuse(&pair, psprintf("repeats %u", item->number));
		reader->listed_in[item->number] = reader->lists;
	}
	return successors;
}

static void
read_quantiles(const JsonReader *reader, JsonInput *array, int64 *quantiles)
{
	int64 most = MAX_STORED_TIME / reader->forecast->contexts[reader->context].trees.unit;

	for (int level = 0; level < LEVELS; level++)
		quantiles[level] = next_whole(reader, array, level > 0 ? quantiles[level - 1] : 0, most);
}

static void
read_weights(const JsonReader *reader, JsonInput *node)
{
	int count = context_leaf_steps(&reader->forecast->contexts[reader->context]) + 1;
	int64 *weights = tree_add_node(&reader->forecast->trees, NODE_STEPS, count);
	int64 total = 0;

	for (int i = 0; i < count; i++)
		total += weights[i] = next_whole(reader, node, 0, MAX_WEIGHT);
	if (total == 0)
		json_input_refuse(node, "must have a weight that is not 0");
}

static void
read_state(JsonReader *reader, JsonInput *node)
{
	Forecast *forecast = reader->forecast;
	uint32 state = ++reader->states_read;

	if (state == forecast->state_count)
		json_input_refuse(node, "is a state that the chain does not have");
	*tree_add_node(&forecast->trees, NODE_STATE, 1) = next_whole(reader, node, state, state);
	forecast->activity_of_state[state] = reader->context;
}

static bool
is_word(const JsonInput *input, const char *word)
{
	const JsonbValue *value = &input->value;

	return value->type == jbvString && value_is(json_scalar_text(value), word);
}

/* Returns false if the node is no leaf of such a tree. */
static bool
read_leaf(JsonReader *reader, JsonInput *node, const JsonInput *word, TreeRole role)
{
	TreeWords *trees = &reader->forecast->trees;

	if (role == FOR_STEPS && is_word(word, leaf_words[NODE_STEPS]))
		read_weights(reader, node);
	else if (role == FOR_STATES && is_word(word, leaf_words[NODE_STATE]))
		read_state(reader, node);
	else if (role == FOR_TIMES && is_word(word, leaf_words[NODE_REMAINING]))
		read_quantiles(reader, node, tree_add_node(trees, NODE_REMAINING, LEVELS));
	else
		return false;
	return true;
}

static Size
read_question(const JsonReader *reader, JsonInput *node, const JsonInput *word, TreeRole role)
{
	Forecast *forecast = reader->forecast;
	uint32 feature = 0;

	while (feature <= FEATURE_COUNT && !is_word(word, feature_words[feature]))
		feature++;
	if (feature > FEATURE_COUNT || (role == FOR_STATES && feature_is_time(feature)))
		json_input_refuse(word, "must name a question or a leaf that this tree can have");
	if (feature == FEATURE_COUNT)
		feature += (uint32) next_whole(reader, node, 1, forecast->activity_count);
	return tree_add_split(
		&forecast->trees, feature,
		next_whole(reader, node, 0,
				   feature < BEFORE_FEATURES ? forecast->activity_count : MAX_DURATION));
}

/* Returns the place of its root. */
static uint32
read_tree(JsonReader *reader, JsonInput node, TreeRole role)
{
	TreeWords *trees = &reader->forecast->trees;
	uint32 root = (uint32) trees->count;
	JsonInput word = next_element(&node);

	check_stack_depth();
	if (!read_leaf(reader, &node, &word, role))
	{
		Size split = read_question(reader, &node, &word, role);

		(void) read_tree(reader, next_element(&node), role);
		tree_begin_no(trees, split);
		(void) read_tree(reader, next_element(&node), role);
	}
	expect_end(&node);
	return root;
}

static void
read_forest(JsonReader *reader, const JsonInput *object, TreeRole role, Forest *forest)
{
	JsonInput list = json_input_require(object, "trees");

	forest->count = count_elements(&list, 0, MAX_FOREST_TREES);
	for (uint32 i = 0; i < forest->count; i++)
		forest->roots[i] = read_tree(reader, next_element(&list), role);
}

static void
read_times(JsonReader *reader, JsonInput object, Context *context)
{
	static const char *const keys[] = {"baseline", "unit", "remaining", "trees", NULL};
	JsonInput remaining = json_input_require(&object, "remaining");

	json_input_allow_only(&object, keys);
	context->baseline = read_member(reader, &object, "baseline", 0, MAX_STORED_TIME);
	context->trees.unit = read_member(reader, &object, "unit", 1, USECS_PER_DAY);
	read_quantiles(reader, &remaining, context->trees.remaining);
	expect_end(&remaining);
	read_forest(reader, &object, FOR_TIMES, &context->trees.times);
}

static Value
read_name(JsonReader *reader, JsonInput input)
{
	Value name = {0};

	if (input.value.type != jbvNull)
	{
		name = value_of_string(json_input_string(&input));
		name.data = memcpy(budget_alloc(reader->budget, name.length + 1), name.data, name.length);
	}
	if (name_set_add(&reader->names, name) + 1 < reader->context)
		json_input_refuse(&input, "repeats an earlier activity");
	return name;
}

static void
read_context(JsonReader *reader, JsonInput object, uint32 number)
{
	static const char *const keys[] = {"activity", "states", "next", "trees", "time", NULL};
	Forecast *forecast = reader->forecast;
	Context *context = &forecast->contexts[number];
	bool is_activity = number != BOUNDARY && number != forecast_unseen(forecast);
	MemoryContext caller = MemoryContextSwitchTo(reader->per_context);
	JsonInput times;

	reader->context = number;
	json_input_allow_only(&object, is_activity ? keys : keys + 2);
	if (is_activity)
	{
		context->activity = read_name(reader, json_input_require(&object, "activity"));
		context->trees.states =
			read_tree(reader, json_input_require(&object, "states"), FOR_STATES);
	}
	context->next =
		read_next_counts(reader, json_input_require(&object, "next"), forecast->activity_count);
	read_forest(reader, &object, FOR_STEPS, &context->trees.steps);

	bool has_times = json_input_find(&object, "time", &times);

	if (number == BOUNDARY)
		forecast->has_times = has_times;
	if (has_times != forecast->has_times)
		json_input_refuse(&times, "must be in every context or in none");
	if (has_times)
		read_times(reader, times, context);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(reader->per_context);
}

static void
read_chain(JsonReader *reader, JsonInput list)
{
	Forecast *forecast = reader->forecast;

	if (reader->states_read + 1 < forecast->state_count)
		json_input_refuse(&list, "has more states than the trees have");
	forecast->chain = budget_array0(reader->budget, NextCounts, forecast->state_count);
	for (uint32 state = 1; state < forecast->state_count; state++)
		forecast->chain[state] =
			read_next_counts(reader, next_element(&list), forecast->state_count - 1);
}

static void
check_version(const JsonReader *reader, const JsonInput *object)
{
	int64 version = read_member(reader, object, "version", 1, PG_INT32_MAX);

	if (version > FORECAST_VERSION)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("forecast.version is %d, but this release of eventmine reads only version %d",
				   (int) version, FORECAST_VERSION),
			errhint("Upgrade eventmine, or train the forecast again."));
}

static void
read_forecast(JsonReader *reader, const JsonInput *object)
{
	static const char *const keys[] = {"version", "cases",      "events", "start",
									   "unseen",  "activities", "chain",  NULL};
	Forecast *forecast = reader->forecast;

	check_version(reader, object);
	json_input_allow_only(object, keys);
	forecast->cases = (uint32) read_member(reader, object, "cases", 0, PG_UINT32_MAX);
	forecast->events = (uint32) read_member(reader, object, "events", 0, PG_UINT32_MAX);

	JsonInput activities = json_input_require(object, "activities");
	JsonInput chain = json_input_require(object, "chain");

	forecast->activity_count = count_elements(&activities, 1, MAX_FORECAST_ACTIVITIES);
	forecast->state_count = json_input_length(&chain) + 1;
	forecast->contexts = budget_array0(reader->budget, Context, forecast_unseen(forecast) + 1);
	forecast->activity_of_state = budget_array0(reader->budget, uint32, forecast->state_count);
	reader->listed_in = budget_array0(reader->budget, uint32,
									  Max(forecast->state_count, forecast->activity_count + 1));
	read_context(reader, json_input_require(object, "start"), BOUNDARY);
	read_context(reader, json_input_require(object, "unseen"), forecast_unseen(forecast));
	for (uint32 activity = 1; activity <= forecast->activity_count; activity++)
		read_context(reader, next_element(&activities), activity);
	read_chain(reader, chain);
	budget_free(reader->budget, reader->listed_in);
}

Forecast *
forecast_from_json(Jsonb *json, Budget *budget)
{
	MemoryContext reading =
		AllocSetContextCreate(CurrentMemoryContext, "eventmine forecast", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(reading);
	JsonInput object = json_input(json, "forecast", "A forecast comes from train_forecast.");
	JsonReader reader = {
		.forecast = budget_alloc0(budget, sizeof(Forecast)),
		.budget = budget,
		.per_context = AllocSetContextCreate(reading, "eventmine context", ALLOCSET_DEFAULT_SIZES),
		.zero = NumericGetDatum(int64_to_numeric(0)),
		.greatest = NumericGetDatum(int64_to_numeric(PG_INT64_MAX))};

	reader.forecast->trees.budget = budget;
	name_set_init(&reader.names, budget);
	read_forecast(&reader, &object);
	name_set_free(&reader.names);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(reading);
	return reader.forecast;
}
