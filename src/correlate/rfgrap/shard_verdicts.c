/*
 * The coordinator's half of verifying reference rules on shards.
 *
 * 1. The coordinator has each shard's values, so it finds those that cross (crossings.h). It
 *    compares ids of one dictionary, and no hash decides anything.
 *
 * 2. It sends each shard the rules, and the crossing values that the shard itself holds.
 *
 * 3. For each rule it adds up the shards' counts, and joins the crossing values by their links. The
 *    rule's instances are those that lie wholly on a shard, and the components of those values.
 *
 * A shard keeps nothing between two queries, and may read its rows in another order each time. That
 * is why the values travel as text, and not as numbers of the first summary.
 */
#include "postgres.h"

#include "base/containers/union_find.h"
#include "base/memory/subtransaction.h"
#include "correlate/rfgrap/crossings.h"
#include "correlate/rfgrap/shard_verdicts.h"
#include "engine/exec/shard_reader.h"

/*
 * The requests are constants in one query, of which the parser and postgres_fdw make many copies,
 * and neither can be cancelled within a constant.
 */
#define REQUESTS_IN_MEMORY 32
#define MAX_REQUEST_BYTES ((Size) 32 * 1024 * 1024)

/* A byte that is sent costs the coordinator about three times what one that it receives does. */
#define REQUEST_COST 3
#define NEGLIGIBLE_REQUEST_BYTES ((Size) 1024 * 1024)

/* Before compression. A value takes these besides its text. */
#define BYTES_PER_VALUE 3
#define BYTES_PER_RULE 4
#define BYTES_PER_CELL 3

#define SEVERAL PG_UINT32_MAX

typedef struct ShardPart
{
	uint32 value_count;
	uint32 *values; /* the crossing values that it holds, as the whole table numbers them */

	const ShardAnswer *answer; /* NULL if it has no rows */
	PieceReader reader;
	uint32 *cells; /* by attribute */
} ShardPart;

typedef struct Inquiry
{
	const FilteredShards *filtered;
	Budget *budget;
	Crossings crossings;
	const Column **columns; /* by attribute of the crossings */
	uint32 *ids;            /* of the crossing values */
	uint64 *on_shard;       /* for each shard, a bit set of them */
	uint64 *shared;         /* room for those of one rule */
	int shard_count;
	ShardPart *parts;
	const char *obstacle; /* or NULL */
} Inquiry;

void
shard_verdicts_refuse_other_rows(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the shards gave other rows when they were read again"),
			errhint("A foreign table must not be over a view whose rows change by themselves."));
}

/* The reference rules come last among the candidates, and keep their order here. */
static void
take_reference_rules(Inquiry *inquiry, const Candidates *candidates)
{
	const FilteredShards *filtered = inquiry->filtered;
	Crossings *crossings = &inquiry->crossings;
	AttributeNumber *renumbered =
		budget_array(inquiry->budget, AttributeNumber, filtered->set->column_count);

	inquiry->columns =
		budget_array(inquiry->budget, const Column *, bms_num_members(filtered->needed));
	for (int i = -1; (i = bms_next_member(filtered->needed, i)) >= 0;)
	{
		renumbered[i] = (AttributeNumber) crossings->attribute_count;
		inquiry->columns[crossings->attribute_count++] = &filtered->set->columns[i]->cells;
	}
	crossings->rules = budget_array(inquiry->budget, Candidate, candidates->count);
	for (Size i = 0; i < candidates->count; i++)
	{
		Candidate rule = candidates->rules[i];

		allow_cancel(i);
		if (rule.a != rule.b)
			crossings->rules[crossings->rule_count++] = (Candidate){
				.a = renumbered[rule.a], .b = renumbered[rule.b], .values = rule.values};
	}
}

/* Goes through the stripes of the attributes. Each holds values of one shard. */
typedef struct StripeWalk
{
	int attribute;
	int shard;
	Size next;
	const uint32 *ids;
	uint32 count;
} StripeWalk;

static bool
walk_on(const Inquiry *inquiry, StripeWalk *walk)
{
	const List *shards = inquiry->filtered->shards;

	CHECK_FOR_INTERRUPTS();
	while (walk->next == inquiry->columns[walk->attribute]->stripe_count)
	{
		*walk = (StripeWalk){.attribute = walk->attribute + 1};
		if (walk->attribute == inquiry->crossings.attribute_count)
			return false;
	}

	Stripe *stripe = inquiry->columns[walk->attribute]->stripes[walk->next++];

	while (stripe->number * STRIPE_EVENTS >= ((Shard *) list_nth(shards, walk->shard))->end_event)
		walk->shard++;
	walk->ids = stripe_ids(stripe);
	walk->count = stripe->cells;
	return true;
}

/* A holder is counted from 1, so that 0 says that the value has none yet. */
static inline void
note_holder(uint32 *holder, int number)
{
	*holder = *holder == 0 || *holder == (uint32) number + 1 ? (uint32) number + 1 : SEVERAL;
}

/* Returns for each id its number as a crossing value, or NO_VALUE. */
static uint32 *
number_crossing_values(Inquiry *inquiry)
{
	uint32 id_count = inquiry->filtered->set->dictionary.count;
	uint32 *attribute_of = budget_array0(inquiry->budget, uint32, id_count);
	uint32 *shard_of = budget_array0(inquiry->budget, uint32, id_count);
	uint32 *numbers = attribute_of;

	for (StripeWalk walk = {0}; walk_on(inquiry, &walk);)
		for (uint32 i = 0; i < walk.count; i++)
		{
			note_holder(&attribute_of[walk.ids[i]], walk.attribute);
			note_holder(&shard_of[walk.ids[i]], walk.shard);
		}
	for (uint32 id = 0; id < id_count; id++)
	{
		bool crosses = attribute_of[id] == SEVERAL && shard_of[id] == SEVERAL;

		allow_cancel(id);
		numbers[id] = crosses ? inquiry->crossings.value_count++ : NO_VALUE;
	}
	budget_free(inquiry->budget, shard_of);
	return numbers;
}

static inline uint64 *
values_on_shard(const Inquiry *inquiry, int shard)
{
	return inquiry->on_shard + (Size) shard * bit_set_words(inquiry->crossings.value_count);
}

static void
find_crossings(Inquiry *inquiry)
{
	Crossings *crossings = &inquiry->crossings;
	Budget *budget = inquiry->budget;
	uint32 *numbers = number_crossing_values(inquiry);
	Size words = bit_set_words(crossings->value_count);

	crossings->holdings =
		budget_array0(budget, uint64, mul_size(words, crossings->attribute_count));
	inquiry->on_shard = budget_array0(budget, uint64, mul_size(words, inquiry->shard_count));
	inquiry->shared = budget_array(budget, uint64, words);
	inquiry->ids = budget_array(budget, uint32, crossings->value_count);
	for (StripeWalk walk = {0}; walk_on(inquiry, &walk);)
		for (uint32 i = 0; i < walk.count; i++)
		{
			uint32 value = numbers[walk.ids[i]];

			if (value == NO_VALUE)
				continue;
			inquiry->ids[value] = walk.ids[i];
			bit_set_add(crossings_held_by(crossings, walk.attribute), value);
			bit_set_add(values_on_shard(inquiry, walk.shard), value);
		}
	budget_free(budget, numbers);
}

/* Returns about how many bytes the requests take, before they are compressed. */
static uint64
divide_among_shards(Inquiry *inquiry)
{
	const Crossings *crossings = &inquiry->crossings;
	const Dictionary *dictionary = &inquiry->filtered->set->dictionary;
	uint32 words = bit_set_words(crossings->value_count);
	uint64 bytes = 0;

	inquiry->parts = budget_array0(inquiry->budget, ShardPart, inquiry->shard_count);
	for (int shard = 0; shard < inquiry->shard_count; shard++)
	{
		const uint64 *held = values_on_shard(inquiry, shard);
		ShardPart *part = &inquiry->parts[shard];

		part->values = budget_array(inquiry->budget, uint32, bit_set_size(held, words));
		for_each_member(value, held, words)
		{
			allow_cancel(part->value_count);
			part->values[part->value_count++] = value;
			bytes += dictionary_value(dictionary, inquiry->ids[value]).length + BYTES_PER_VALUE;
		}
		bytes +=
			(uint64) crossings->rule_count * BYTES_PER_RULE +
			(uint64) crossings->attribute_count * bit_set_words(part->value_count) * sizeof(uint64);
	}
	return bytes;
}

static uint64
count_cells(const Inquiry *inquiry)
{
	uint64 cells = 0;

	for (int attribute = 0; attribute < inquiry->crossings.attribute_count; attribute++)
		cells += inquiry->columns[attribute]->cells;
	return cells;
}

/* Returns about how many bytes summaries of cells would take, which have all the values again. */
static uint64
measure_cells(const Inquiry *inquiry)
{
	const Dictionary *dictionary = &inquiry->filtered->set->dictionary;
	uint64 bytes = count_cells(inquiry) * BYTES_PER_CELL;

	for (StripeWalk walk = {0}; walk_on(inquiry, &walk);)
		for (uint32 i = 0; i < walk.count; i++)
			bytes += dictionary_value(dictionary, walk.ids[i]).length + BYTES_PER_VALUE;
	return bytes;
}

/* Links are sent for each rule, and cells for each attribute, of which there may be far fewer. */
static bool
may_links_outnumber_cells(const Inquiry *inquiry)
{
	const Crossings *crossings = &inquiry->crossings;
	uint64 cells = count_cells(inquiry);
	uint64 links = 0;

	for (uint32 i = 0; i < crossings->rule_count && links <= cells; i++)
		links += crossings_shared(crossings, &crossings->rules[i], inquiry->shared);
	return links > cells;
}

/* A shard is told of no value but those that it holds. */
static void
write_crossings_of(const Inquiry *inquiry, const ShardPart *part, SummaryRequest *request)
{
	const Crossings *all = &inquiry->crossings;
	Budget *budget = inquiry->budget;
	Crossings own = *all;
	uint32 *ids = budget_array(budget, uint32, part->value_count);

	own.value_count = part->value_count;
	own.holdings =
		budget_array0(budget, uint64, (Size) all->attribute_count * bit_set_words(own.value_count));
	for (uint32 i = 0; i < part->value_count; i++)
		ids[i] = inquiry->ids[part->values[i]];
	for (int attribute = 0; attribute < all->attribute_count; attribute++)
	{
		const uint64 *held = crossings_held_by(all, attribute);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < part->value_count; i++)
			if (bit_set_has(held, part->values[i]))
				bit_set_add(crossings_held_by(&own, attribute), i);
	}

	/* A local partition is verified here, while the other half holds the answers. */
	crossings_write(&own, &inquiry->filtered->set->dictionary, ids, inquiry->filtered->memory / 2,
					request, budget);
	budget_free(budget, own.holdings);
	budget_free(budget, ids);
}

static void
ask_shards(Inquiry *inquiry)
{
	const FilteredShards *filtered = inquiry->filtered;
	const SummaryRequest *common =
		shards_request(filtered->spec, filtered->fields, 0, SUMMARY_OF_INSTANCES, inquiry->budget);
	List *requests = NIL;
	ListCell *cell;

	for (int shard = 0; shard < inquiry->shard_count; shard++)
	{
		SummaryRequest *request = budget_alloc(inquiry->budget, sizeof(SummaryRequest));

		*request = *common;
		write_crossings_of(inquiry, &inquiry->parts[shard], request);
		requests = lappend(requests, request);
	}
	column_set_restart(filtered->set);

	List *answers = shards_ask_each(filtered->shards, filtered->source, requests, inquiry->budget,
									filtered->memory / 4);

	foreach(cell, answers)
		inquiry->parts[((ShardAnswer *) lfirst(cell))->shard->place].answer = lfirst(cell);
}

/* Sets the inquiry's obstacle, or else gets its answers. */
static void
inquire(void *state)
{
	Inquiry *inquiry = state;

	find_crossings(inquiry);

	uint64 bytes = divide_among_shards(inquiry);

	if (bytes > Min(inquiry->filtered->memory / REQUESTS_IN_MEMORY, MAX_REQUEST_BYTES))
		inquiry->obstacle = "too many values cross them";
	else if (bytes > NEGLIGIBLE_REQUEST_BYTES && bytes * REQUEST_COST > measure_cells(inquiry))
		inquiry->obstacle = "sending the crossing values would cost more";
	else if (may_links_outnumber_cells(inquiry))
		inquiry->obstacle = "their links might outnumber those";
	else
		ask_shards(inquiry);
}

/* Returns the piece that has the shard's next record. */
static StringInfo
next_record(ShardPart *part)
{
	StringInfo piece = &part->reader.piece;

	if (piece->cursor == piece->len && !pieces_next(&part->reader))
		summary_refuse("It is cut short.");
	return piece;
}

/* The shards' counts for one rule so far. */
typedef struct Verdict
{
	const Candidate *rule;
	uint64 values;
	uint64 instances;
	uint64 correlated_events;
	uint64 non_null_events;
	uint32 *forest; /* over the crossing values */
} Verdict;

typedef void (*PartReader)(const Inquiry *inquiry, ShardPart *part, void *state);

static void
read_each_answer(const Inquiry *inquiry, PartReader read, void *state)
{
	for (ShardPart *part = inquiry->parts; part < inquiry->parts + inquiry->shard_count; part++)
	{
		ErrorContextCallback context = {error_context_stack, shards_name_answer,
										unconstify(ShardAnswer *, part->answer)};

		if (part->answer == NULL)
			continue;
		error_context_stack = &context;
		read(inquiry, part, state);
		error_context_stack = context.previous;
	}
}

static void
read_cells(const Inquiry *inquiry, ShardPart *part, void *state)
{
	uint64 *sums = state;

	part->reader = pieces_open(part->answer->summary, SUMMARY_OF_INSTANCES, inquiry->budget);
	part->cells = budget_array(inquiry->budget, uint32, inquiry->crossings.attribute_count);

	StringInfo in = next_record(part);

	for (int attribute = 0; attribute < inquiry->crossings.attribute_count; attribute++)
	{
		part->cells[attribute] = summary_get_number(in);
		sums[attribute] += part->cells[attribute];
	}
}

static void
read_links(const Inquiry *inquiry, const ShardPart *part, StringInfo in, Verdict *verdict)
{
	uint64 later = 0;

	for (uint32 step; (step = summary_get_number(in)) != 0;)
	{
		uint32 back = summary_get_number(in);

		CHECK_FOR_INTERRUPTS();
		later += step;
		if (later >= part->value_count || back == 0 || back > later)
			summary_refuse("A link is to a value that is not there.");

		uint32 x = part->values[later];
		uint32 y = part->values[later - back];

		if (!bit_set_has(inquiry->shared, x) || !bit_set_has(inquiry->shared, y))
			summary_refuse("A link is to a value that its rule does not share.");
		verdict->instances -= union_find_join(verdict->forest, x, y) != 0;
	}
}

static void
read_verdict(const Inquiry *inquiry, ShardPart *part, void *state)
{
	Verdict *verdict = state;
	StringInfo in = next_record(part);
	uint64 a_cells = part->cells[verdict->rule->a];
	uint64 b_cells = part->cells[verdict->rule->b];
	uint32 values = summary_get_number(in);
	uint32 instances = summary_get_number(in);
	uint32 correlated = summary_get_number(in);
	uint32 non_null = summary_get_number(in);

	if (instances > values || values > correlated || correlated > non_null ||
		non_null < Max(a_cells, b_cells) || non_null > a_cells + b_cells)
		summary_refuse("A rule's counts do not agree.");
	verdict->values += values;
	verdict->instances += instances;
	verdict->correlated_events += correlated;
	verdict->non_null_events += non_null;
	read_links(inquiry, part, in, verdict);
}

static void
read_end(const Inquiry *inquiry, ShardPart *part, void *state)
{
	if (pieces_next(&part->reader))
		summary_refuse("It has more rules than were asked for.");
}

static void
check_cells(const Inquiry *inquiry)
{
	const FilteredShards *filtered = inquiry->filtered;
	uint64 *sums = budget_array0(inquiry->budget, uint64, inquiry->crossings.attribute_count);
	int attribute = 0;

	read_each_answer(inquiry, read_cells, sums);
	for (int i = -1; (i = bms_next_member(filtered->needed, i)) >= 0;)
		if (sums[attribute++] != filtered->profile->cells[i])
			shard_verdicts_refuse_other_rows();
}

static void
merge_verdicts(const Inquiry *inquiry, Candidate *results)
{
	const Crossings *crossings = &inquiry->crossings;
	uint32 *forest = budget_array(inquiry->budget, uint32, crossings->value_count);

	check_cells(inquiry);
	for (uint32 i = 0; i < crossings->rule_count; i++)
	{
		const Candidate *rule = &crossings->rules[i];
		uint32 crossing = crossings_shared(crossings, rule, inquiry->shared);
		Verdict verdict = {rule, .values = crossing, .instances = crossing, .forest = forest};

		memset(forest, 0, crossings->value_count * sizeof(uint32));
		read_each_answer(inquiry, read_verdict, &verdict);
		if (verdict.values != rule->values || verdict.instances == 0)
			shard_verdicts_refuse_other_rows();
		results[i].instances = (uint32) verdict.instances;
		results[i].correlated_events = (uint32) verdict.correlated_events;
		results[i].non_null_events = (uint32) verdict.non_null_events;
	}
	read_each_answer(inquiry, read_end, NULL);
}

/* Summaries of cells are made and merged a piece at a time, so they may fit where this did not. */
static bool
is_lack_of_room(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category == ERRCODE_INSUFFICIENT_RESOURCES || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

bool
shard_verdicts_collect(const FilteredShards *filtered, Candidates *candidates)
{
	Inquiry inquiry = {.filtered = filtered,
					   .budget = budget_create_part(filtered->set->budget),
					   .shard_count = list_length(filtered->shards)};

	Assert(list_length(filtered->spec->columns) <= MAX_SUMMARY_COLUMNS);
	take_reference_rules(&inquiry, candidates);

	ErrorData *error = subtransaction_try(inquire, &inquiry, inquiry.budget->context);

	if (error && !is_lack_of_room(error))
		ReThrowError(error);
	if (error)
		inquiry.obstacle = error->message;
	if (inquiry.obstacle)
		ereport(DEBUG1, errmsg("the shards send their cells: %s", inquiry.obstacle));
	else
		merge_verdicts(&inquiry,
					   candidates->rules + candidates->count - inquiry.crossings.rule_count);
	budget_destroy(inquiry.budget);
	return inquiry.obstacle == NULL;
}
