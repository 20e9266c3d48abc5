/*
 * A shard filters and verifies its rows as one process does a whole table's, past its memory too.
 *
 * 1. Before the rows, it adds a stand-in event for each crossing value (crossings.h), with that
 *    value in every attribute that holds it anywhere. A rule's attributes then share a value here
 *    exactly if they do in the whole table. A stand-in joins its value to no other, and is taken
 *    out of the counts again. One more column has just the stand-ins, and so tells their ids.
 *
 * 2. It verifies each rule. An instance with no crossing value lies wholly on this shard, and is
 *    only counted. For the others it sends links, each of which joins a crossing value to the one
 *    before it in the same instance.
 *
 * The summary has each attribute's count of cells. Then each rule has its counts of shared values
 * that do not cross, of whole instances, of correlated events and of events that are not null, and
 * its links. A link is the step from the last link's value and the way back to the value that it
 * joins, and a step of 0 ends them.
 */
#include "postgres.h"

#include "correlate/rfgrap/crossings.h"
#include "correlate/rfgrap/shard_verifier.h"
#include "correlate/rfgrap/shuffle.h"
#include "correlate/rfgrap/spill.h"
#include "engine/source/attribute.h"

#define LEAST_MEMORY ((Size) 512 * 1024)

/* The coordinator holds a piece from every shard at once. A rule is never split. */
#define PIECE_BYTES (32 * 1024)

struct ShardVerifier
{
	Budget budget;
	Driver driver;
	Crossings crossings;
	Encoder *encoder;
	Spill *spill;
};

typedef struct LinkWriter
{
	Verifier *verifier;
	uint32 *ids;         /* of the crossing values */
	uint64 *shared;      /* the crossing values that the rule's attributes share */
	uint32 *last_member; /* by an instance's root: its last crossing value so far, plus one */
	StringInfoData links;
} LinkWriter;

/* Sorting the columns must leave them as the request numbers them. */
static void
add_column_of_stand_ins(ColumnSet *set, const List *attributes)
{
	ListCell *cell;

	foreach(cell, attributes)
	{
		const Attribute *attribute = lfirst(cell);

		if (attribute->expands || attribute->column < 0)
			summary_refuse("An attribute is not one column or path.");
	}
	column_set_add_column(set, PG_INT32_MAX, NIL);
	if (set->column_count != list_length(attributes) + 1)
		summary_refuse("An attribute is there twice.");
	for (int i = 1; i < set->column_count; i++)
		if (attribute_compare(&set->columns[i - 1]->attribute, &set->columns[i]->attribute) >= 0)
			summary_refuse("Its attributes are out of order.");
}

static void
add_stand_ins(ColumnSet *set, const Crossings *crossings, ValueList *values)
{
	Value batch[DICTIONARY_BATCH];
	uint32 number = 0;

	for (int count; (count = value_list_next(values, batch)) > 0;)
	{
		for (int i = 0; i < count; i++, number++)
		{
			for (int attribute = 0; attribute < crossings->attribute_count; attribute++)
				if (bit_set_has(crossings_held_by(crossings, attribute), number))
					column_set_put(set, set->columns[attribute], batch[i]);
			column_set_put(set, set->columns[crossings->attribute_count], batch[i]);
			column_set_end_event(set);
		}

		/* The next batch takes the place of these texts. */
		column_set_flush(set);
	}
}

ShardVerifier *
shard_verifier_create(const SummaryRequest *request, TupleDesc fields)
{
	ShardVerifier *shard = palloc0(sizeof(ShardVerifier));
	Progress *progress = palloc0(sizeof(Progress));
	Budget *budget = &shard->budget;

	budget_init(budget, CurrentMemoryContext);
	budget->hint = "Raise eventmine.max_memory on the shard, or split its partition.";

	ReceivedCrossings received = crossings_read(request, budget);

	shard->crossings = received.crossings;
	shard->driver =
		(Driver){.workers = workers_alone(budget, progress),
				 .memory = Min(Max(received.memory, LEAST_MEMORY), budget_remaining(budget)),
				 .used_before = budget->used};
	shard->encoder = encoder_create(&request->spec, fields, budget, progress);
	add_column_of_stand_ins(shard->encoder->set, request->spec.attributes);
	shard->spill = spill_watch(&shard->driver, shard->encoder->set, GOAL_VERIFIED_RULES);
	add_stand_ins(shard->encoder->set, &shard->crossings, &received.values);
	if (pieces_next(&received.reader))
		summary_refuse("It has the wrong number of pieces.");
	return shard;
}

void
shard_verifier_add(ShardVerifier *shard, TupleTableSlot *row)
{
	(void) encoder_add_row(row, shard->encoder);
}

static uint32
count_stand_ins(const Crossings *crossings, int attribute)
{
	return bit_set_size(crossings_held_by(crossings, attribute),
						bit_set_words(crossings->value_count));
}

/* The rules are in the order of the tally. */
static void
count_shared_values(Crossings *crossings, const Tally *tally)
{
	Candidate *rule = crossings->rules;
	const Candidate *end = rule + crossings->rule_count;

	for (Size i = 0; i < tally->count; i++)
	{
		Overlap overlap = tally->overlaps[i];

		allow_cancel(i);
		while (rule < end && (rule->a != overlap.a ? rule->a < overlap.a : rule->b < overlap.b))
			rule++;
		if (rule < end && rule->a == overlap.a && rule->b == overlap.b)
			rule->values = overlap.values;
	}
}

/* Only the attributes of rules are gathered, so an extra rule names the column of stand-ins. */
static GroupCells
gather_cells(ShardVerifier *shard, const Share *share)
{
	Crossings *crossings = &shard->crossings;
	Size count = crossings->rule_count + 1;

	crossings->rules[count - 1] = (Candidate){.b = (AttributeNumber) crossings->attribute_count};
	if (share->is_spilled)
		return spill_cells(shard->spill, crossings->rules, count);
	return (GroupCells){.id_count = share->id_count,
						.columns =
							shuffle_cells(shard->driver.workers, share,
										  crossings->attribute_count + 1, crossings->rules, count)};
}

/* Returns how many of the last rule's instances hold a crossing value. */
static uint32
link_crossing_values(LinkWriter *linking, uint32 value_count)
{
	uint32 words = bit_set_words(value_count);
	uint32 instances = 0;
	uint32 linked = 0;

	resetStringInfo(&linking->links);
	for_each_member(value, linking->shared, words)
	{
		uint32 *last = &linking->last_member[verifier_root(linking->verifier, linking->ids[value])];

		CHECK_FOR_INTERRUPTS();
		if (*last == 0)
			instances++;
		else
		{
			summary_append_number(&linking->links, value - linked);
			summary_append_number(&linking->links, value - (*last - 1));
			linked = value;
		}
		*last = value + 1;
	}
	summary_append_number(&linking->links, 0);
	for_each_member(value, linking->shared, words)
		linking->last_member[verifier_root(linking->verifier, linking->ids[value])] = 0;
	return instances;
}

static void
append_verdict(StringInfo out, const Crossings *crossings, LinkWriter *linking, Candidate rule)
{
	uint32 crossing = crossings_shared(crossings, &rule, linking->shared);
	uint32 stand_ins =
		count_stand_ins(crossings, rule.a) + count_stand_ins(crossings, rule.b) - crossing;

	verifier_count(linking->verifier, &rule);
	summary_append_number(out, rule.values - crossing);
	summary_append_number(out,
						  rule.instances - link_crossing_values(linking, crossings->value_count));
	summary_append_number(out, rule.correlated_events - crossing);
	summary_append_number(out, rule.non_null_events - stand_ins);
	appendBinaryStringInfo(out, linking->links.data, linking->links.len);
}

static bytea *
write_summary(const Crossings *crossings, const Profile *profile, const GroupCells *cells,
			  Budget *budget)
{
	PieceWriter writer = pieces_begin(SUMMARY_OF_INSTANCES, budget, MAX_SUMMARY_BYTES);
	LinkWriter linking = {.verifier = verifier_create(cells, budget),
						  .ids = budget_array(budget, uint32, crossings->value_count),
						  .shared =
							  budget_array(budget, uint64, bit_set_words(crossings->value_count)),
						  .last_member = budget_array0(budget, uint32, cells->id_count)};
	StringInfoData piece;

	/* A link is two numbers, and those of one rule are in two strings. */
	budget_charge(budget, (Size) crossings->value_count * 2 * 2 * MAX_NUMBER_BYTES);
	initStringInfo(&linking.links);
	initStringInfo(&piece);
	verifier_list_ids(linking.verifier, crossings->attribute_count, linking.ids);
	for (int attribute = 0; attribute < crossings->attribute_count; attribute++)
		summary_append_number(&piece,
							  profile->cells[attribute] - count_stand_ins(crossings, attribute));
	for (uint32 i = 0; i < crossings->rule_count; i++)
	{
		if (piece.len >= PIECE_BYTES)
		{
			pieces_append(&writer, &piece);
			resetStringInfo(&piece);
		}
		append_verdict(&piece, crossings, &linking, crossings->rules[i]);
	}
	pieces_append(&writer, &piece);
	verifier_free(linking.verifier);
	return pieces_finish(&writer);
}

bytea *
shard_verifier_finish(ShardVerifier *shard)
{
	Crossings *crossings = &shard->crossings;
	Share share =
		filter_take_census(shard->driver.workers, shard->encoder, spill_has_begun(shard->spill));
	Profile profile = spill_profile(shard->spill, &share);

	if (profile.distinct[crossings->attribute_count] != crossings->value_count)
		summary_refuse("A value is null, or is there twice.");
	count_shared_values(crossings, &profile.tally);

	GroupCells cells = gather_cells(shard, &share);
	bytea *summary = write_summary(crossings, &profile, &cells, &shard->budget);

	if (cells.tapes)
		tape_set_free(cells.tapes);
	return summary;
}
