#include "postgres.h"

#include "miscadmin.h"

#include "pattern/run/selection.h"

#define FEWEST_TO_FLUSH 64

/* A node that is still to be visited, and the rows that follow it in the match being built. */
typedef struct Visit
{
	BufferNode *node;
	Chain *rest;
} Visit;

Selection *
selection_create(const SelectionRequest *request, MatchBuffer *buffer)
{
	Selection *selection = budget_alloc(buffer->budget, sizeof(Selection));

	*selection = (Selection){.request = *request, .buffer = buffer};
	return selection;
}

static void
push(Selection *selection, BufferNode *node, Chain *rest)
{
	budget_reserve(selection->buffer->budget, selection->visits, selection->visit_capacity,
				   selection->visit_count + 1);
	selection->visits[selection->visit_count++] = (Visit){node, rest};
}

static void
keep(Selection *selection, Chain *chain, Moment time, bool is_complete)
{
	budget_reserve(selection->buffer->budget, selection->waiting, selection->waiting_capacity,
				   selection->waiting_count + 1);
	if (moment_compare(time, NO_MOMENT) == 0)
		time = chain->last->time;
	else if (moment_compare(time, LAST_MOMENT) == 0)
		time = clock_deadline(selection->request.clock, chain->row->time);
	selection->waiting[selection->waiting_count++] = (Match){chain, time, is_complete};
}

void
selection_begin_pass(Selection *selection, double most_given)
{
	Assert(selection->waiting_count == 0);
	selection->result_rows = 0;
	selection->most_given = Min(most_given, setting_max_result_rows);
}

void
selection_check_size(double result_rows)
{
	if (result_rows > setting_max_result_rows)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("the matches have more rows than eventmine.max_result_rows (%d)",
					   setting_max_result_rows),
				errhint("Add WITHIN, a key or AFTER MATCH SKIP, or use a stricter strategy. "
						"count_matches counts them without listing them."));
}

Numeric
selection_count(const Selection *selection)
{
	Assert(selection->request.give == NULL);
	return bindings_count(selection->buffer->only_counts ? selection->counted
														 : (Bindings){.count = selection->chosen});
}

/* Counts some matches and their rows, and returns whether they are to be given out. */
static bool
admit(Selection *selection, double matches, double rows)
{
	if (selection->request.give == NULL)
		return false;
	selection->result_rows += selection->request.gives_each_row ? rows : matches;
	return !selection_has_stopped(selection);
}

static void
list_all(Selection *selection, BufferNode *root, Moment time, bool are_complete)
{
	for (push(selection, root, NULL); selection->visit_count > 0;)
	{
		Visit visit = selection->visits[--selection->visit_count];
		BufferNode *node = visit.node;

		CHECK_FOR_INTERRUPTS();
		if (node->row)
			visit.rest = chain_prepend(selection->buffer, node, visit.rest);
		if (node->right)
			push(selection, node->right, chain_hold(visit.rest));
		if (node->left)
			push(selection, node->left, chain_hold(visit.rest));
		if (node->begins && visit.rest)
			keep(selection, visit.rest, time, are_complete);
		else
			chain_release(selection->buffer, visit.rest);
	}
}

static int64
rows_of_variable(const Chain *chain, int variable)
{
	int64 rows = 0;

	for (; chain; chain = chain->stretch_end->next)
		rows += chain->variable == variable ? (int64) chain_stretch_length(chain) : 0;
	return rows;
}

/*
 * Returns a negative number if GREEDY, and then the order of the output, prefer the first chain.
 * The same rows before both would not change the answer, so ends of matches can be compared alone.
 */
static int
compare_preference(const Pattern *pattern, const Chain *a, const Chain *b)
{
	int64 shorter =
		pattern->is_greedy ? (int64) (b ? b->length : 0) - (int64) (a ? a->length : 0) : 0;

	for (int variable = 0;
		 pattern->is_greedy && shorter == 0 && variable < list_length(pattern->variables);
		 variable++)
		if (pattern_variable(pattern, variable)->is_greedy)
			shorter = rows_of_variable(b, variable) - rows_of_variable(a, variable);
	return shorter != 0 ? (shorter > 0 ? 1 : -1) : chain_compare(a, b);
}

static bool
is_open(const BufferNode *node)
{
	return node && !node->is_spent;
}

/* Keeps the better of this end and the node's best. Returns true once all its ends have come. */
static bool
offer_end(Selection *selection, BufferNode *node, Chain *rest)
{
	bool is_better =
		!node->has_best || compare_preference(selection->request.pattern, rest, node->best) < 0;

	chain_release(selection->buffer, is_better ? node->best : rest);
	if (is_better)
		node->best = rest;
	node->has_best = true;
	return --node->waiting == 0;
}

static bool
has_closed(const Selection *selection, const Row *first, Moment time)
{
	const Clock *clock = selection->request.clock;

	return clock->has_window && !moment_is_before(time, clock_deadline(clock, first->time));
}

static void
add_candidate(Selection *selection, Chain *chain, Moment time, Size first_candidate)
{
	const SelectionRequest *request = &selection->request;

	if (row_is_passed(chain->row) || has_closed(selection, chain->row, chain->last->time))
		return;

	/* With no delay, all the candidates end on one row, so the earliest skips past the others. */
	if (request->pattern->after_match == SKIP_PAST_LAST && !request->is_delayed &&
		selection->waiting_count > first_candidate &&
		chain->row->position <
			selection->waiting[selection->waiting_count - 1].chain->row->position)
		chain_release(selection->buffer, selection->waiting[--selection->waiting_count].chain);
	keep(selection, chain_hold(chain), time, true);
}

/*
 * Finds the best match for each first row, by dynamic programming from the last row backward. So
 * each node is visited once for each edge into it, however many matches go through it.
 */
static void
list_best_of_each_start(Selection *selection, BufferNode *root, Moment time)
{
	Size first_candidate = selection->waiting_count;

	bindings_count_ways_in(selection->buffer, root, false);
	for (push(selection, root, NULL); selection->visit_count > 0;)
	{
		Visit visit = selection->visits[--selection->visit_count];
		BufferNode *node = visit.node;

		CHECK_FOR_INTERRUPTS();
		if (!offer_end(selection, node, visit.rest))
			continue;

		Chain *best = node->row ? chain_prepend(selection->buffer, node, node->best) : node->best;

		node->best = NULL;
		node->has_best = false;
		node->is_spent = true;
		if (is_open(node->right))
			push(selection, node->right, chain_hold(best));
		if (is_open(node->left))
			push(selection, node->left, chain_hold(best));
		if (node->begins && best)
			add_candidate(selection, best, time, first_candidate);
		chain_release(selection->buffer, best);
	}
}

static int
compare_starts(const void *first, const void *second, void *pattern)
{
	const Chain *a = ((const Match *) first)->chain;
	const Chain *b = ((const Match *) second)->chain;

	if (a->row != b->row)
		return a->row->position < b->row->position ? -1 : 1;
	return compare_preference(pattern, a, b);
}

/* Returns the row at which the next match may begin, by SKIP TO FIRST or SKIP TO LAST. */
static const Row *
skip_target(const Pattern *pattern, const Chain *match)
{
	const char *name = pattern_variable(pattern, pattern->skip_variable)->name;
	const Row *target = NULL;

	for (const Chain *cell = match; cell; cell = cell->stretch_end->next)
		if (cell->variable == pattern->skip_variable && pattern->after_match == SKIP_TO_LAST)
			target = cell->stretch_end->row;
		else if (cell->variable == pattern->skip_variable && target == NULL)
			target = cell->row;
	if (target == NULL)
		pattern_refuse(pattern->text, pattern->skip_place, ERRCODE_DATA_EXCEPTION,
					   psprintf("cannot skip to \"%s\", which has no row in a match", name),
					   "Skip to a variable that every match binds, or PAST LAST EVENT.");
	if (target == match->row)
		pattern_refuse(pattern->text, pattern->skip_place, ERRCODE_DATA_EXCEPTION,
					   psprintf("cannot skip to \"%s\", which is the first row of a match", name),
					   "Skip to a later variable, or TO NEXT.");
	return target;
}

static bool
is_chosen(const Pattern *pattern, const Chain *chain)
{
	Row *first = chain->row;

	if (row_is_passed(first))
		return false;
	first->starts_a_match = true;
	if (pattern_passes_rows(pattern))
		first->partition->passed = pattern->after_match == SKIP_PAST_LAST
									   ? chain->last->position
									   : skip_target(pattern, chain)->position - 1;
	return true;
}

static void
choose(Selection *selection, BufferNode *root, Moment time, bool is_wanted)
{
	const Pattern *pattern = selection->request.pattern;
	Size kept = selection->waiting_count;

	if (root->is_spent)
		return;
	list_best_of_each_start(selection, root, time);

	Size end = selection->waiting_count;

	if (end > kept)
		qsort_interruptible(selection->waiting + kept, end - kept, sizeof(Match), compare_starts,
							unconstify(Pattern *, pattern));
	for (Size i = kept; i < end; i++)
	{
		Match match = selection->waiting[i];
		bool is_counted = is_chosen(pattern, match.chain) && is_wanted;

		selection->chosen += is_counted;
		if (is_counted && admit(selection, 1, (double) match.chain->length))
			selection->waiting[kept++] = match;
		else
			chain_release(selection->buffer, match.chain);
	}
	selection->waiting_count = kept;
}

void
selection_decide(Selection *selection, Bindings matches, Moment time, bool are_complete)
{
	const SelectionRequest *request = &selection->request;
	bool is_wanted = selection_wants(selection, time);
	BufferNode *root = matches.shared;

	if (bindings_are_empty(matches))
		return;
	if (selection->buffer->only_counts)
	{
		if (is_wanted)
			selection->counted = bindings_join(selection->buffer, selection->counted,
											   bindings_hold(selection->buffer, matches));
	}
	else if (are_complete && pattern_chooses_matches(request->pattern))
		choose(selection, root, time, is_wanted);
	else if (is_wanted && admit(selection, root->bindings, root->rows))
		list_all(selection, root, time, are_complete);
	bindings_release(selection->buffer, matches);
	if (!request->is_delayed)
		selection_flush(selection, LAST_MOMENT);
}

/* Nothing is decided after this, so a node that has been visited is marked as spent. */
void
selection_leave_open(Selection *selection, Bindings open, Moment time)
{
	const SelectionRequest *request = &selection->request;

	/* A call that is bound to fail drops all its windows, also those that are long over. */
	if (request->note_open_start == NULL || selection_is_too_large(selection))
		return;
	for (push(selection, open.shared, NULL); selection->visit_count > 0;)
	{
		BufferNode *node = selection->visits[--selection->visit_count].node;

		CHECK_FOR_INTERRUPTS();
		if (!is_open(node))
			continue;
		node->is_spent = true;
		push(selection, node->left, NULL);
		push(selection, node->right, NULL);
		if (node->begins && node->row && !row_is_passed(node->row) &&
			!has_closed(selection, node->row, time))
			request->note_open_start(request->open_state, node->row->position);
	}
}

static int
compare_matches(const void *a, const void *b, void *unused)
{
	return chain_compare(((const Match *) a)->chain, ((const Match *) b)->chain);
}

void
selection_flush(Selection *selection, Moment time)
{
	bool gives_all = moment_compare(time, LAST_MOMENT) == 0;
	Match *waiting = selection->waiting;
	Size given = 0;

	if (selection->waiting_count == 0 ||
		(!gives_all && selection->waiting_count < selection->next_flush))
		return;
	qsort_interruptible(waiting, selection->waiting_count, sizeof(Match), compare_matches, NULL);
	for (; given < selection->waiting_count; given++)
	{
		Moment last = waiting[given].chain->last->time;

		if (!gives_all && moment_compare(clock_deadline(selection->request.clock, last), time) > 0)
			break;
		selection->request.give(selection->request.state, &waiting[given]);
		chain_release(selection->buffer, waiting[given].chain);
	}
	selection->waiting_count -= given;
	memmove(waiting, waiting + given, selection->waiting_count * sizeof(Match));
	selection->next_flush = 2 * selection->waiting_count + FEWEST_TO_FLUSH;
}
