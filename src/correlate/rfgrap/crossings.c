#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/builtins.h"

#include "correlate/rfgrap/crossings.h"

uint32
crossings_shared(const Crossings *crossings, const Candidate *rule, uint64 *shared)
{
	const uint64 *a = crossings_held_by(crossings, rule->a);
	const uint64 *b = crossings_held_by(crossings, rule->b);
	uint32 words = bit_set_words(crossings->value_count);

	CHECK_FOR_INTERRUPTS();
	for (uint32 word = 0; word < words; word++)
		shared[word] = a[word] & b[word];
	return bit_set_size(shared, words);
}

/* The crossings are framed as a summary of one piece, which compresses them. */
void
crossings_write(const Crossings *crossings, const Dictionary *dictionary, const uint32 *ids,
				Size memory, SummaryRequest *request, Budget *budget)
{
	PieceWriter writer = pieces_begin(SUMMARY_OF_INSTANCES, budget, MAX_SUMMARY_BYTES);
	Size words = (Size) crossings->attribute_count * bit_set_words(crossings->value_count);
	StringInfoData piece;

	initStringInfo(&piece);
	summary_append_number(&piece, (uint32) (memory / 1024));
	summary_append_number(&piece, crossings->rule_count);
	for (uint32 i = 0; i < crossings->rule_count; i++)
	{
		summary_append_number(&piece, crossings->rules[i].a);
		summary_append_number(&piece, crossings->rules[i].b);
	}
	summary_append_values(&piece, dictionary, ids, crossings->value_count);
	for (Size word = 0; word < words; word++)
		pq_sendint64(&piece, crossings->holdings[word]);
	pieces_append(&writer, &piece);
	pfree(piece.data);

	bytea *framed = pieces_finish(&writer);

	request->more =
		(StringInfoData){.data = VARDATA(framed), .len = (int) VARSIZE(framed) - VARHDRSZ};
}

static void
read_rules(Crossings *crossings, StringInfo in, Budget *budget)
{
	uint64 previous = 0;

	crossings->rule_count = summary_get_count(in);
	if (crossings->rule_count == 0)
		summary_refuse("It has no rule.");
	crossings->rules = budget_array(budget, Candidate, crossings->rule_count + 1);
	for (uint32 i = 0; i < crossings->rule_count; i++)
	{
		uint32 a = summary_get_number(in);
		uint32 b = summary_get_number(in);
		uint64 pair = (uint64) a << 32 | b;

		allow_cancel(i);
		if (a >= b || b >= (uint32) crossings->attribute_count || pair <= previous)
			summary_refuse("A rule is out of place.");
		crossings->rules[i] = (Candidate){.a = (AttributeNumber) a, .b = (AttributeNumber) b};
		previous = pair;
	}
}

static void
read_holdings(Crossings *crossings, StringInfo in, Budget *budget)
{
	uint32 words = bit_set_words(crossings->value_count);
	uint64 all_words = (uint64) crossings->attribute_count * words;

	if (all_words * sizeof(uint64) != (uint64) (in->len - in->cursor))
		summary_refuse("Its values do not match its attributes.");
	crossings->holdings = budget_array(budget, uint64, all_words);
	for (int attribute = 0; attribute < crossings->attribute_count; attribute++)
	{
		uint64 *held = crossings_held_by(crossings, attribute);

		CHECK_FOR_INTERRUPTS();
		for (uint32 word = 0; word < words; word++)
			held[word] = pq_getmsgint64(in);
		if (bit_set_next(held, words, crossings->value_count) != NO_MEMBER)
			summary_refuse("An attribute holds a value that is not there.");
	}
}

ReceivedCrossings
crossings_read(const SummaryRequest *request, Budget *budget)
{
	const bytea *framed = cstring_to_text_with_len(request->more.data, request->more.len);
	ReceivedCrossings received = {.crossings.attribute_count =
									  list_length(request->spec.attributes),
								  .reader = pieces_open(framed, SUMMARY_OF_INSTANCES, budget)};
	StringInfo in = &received.reader.piece;

	if (received.crossings.attribute_count >= PG_UINT16_MAX)
		summary_refuse("It has too many attributes.");
	if (!pieces_next(&received.reader))
		summary_refuse("It is cut short.");
	received.memory = (Size) summary_get_number(in) * 1024;
	read_rules(&received.crossings, in, budget);
	received.values = value_list_open(in, budget);
	received.crossings.value_count = received.values.count;
	read_holdings(&received.crossings, in, budget);
	return received;
}
