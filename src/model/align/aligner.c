/*
 * Finds an optimal alignment of a trace with a Petri net: the cheapest way to explain the trace by
 * a run of the net, where an event may match a transition or be unexpected, and a transition may be
 * missing from the trace.
 *
 * A net that only puts steps in order, as a pipeline does, needs no search and goes to
 * order_aligner.h. For any other, the search is A*, over states that are a marking and a position
 * in the trace. If steps in an order share an activity, either method can take exponential time
 * where the other is quick, so they take turns until one has finished. Parallel branches that are
 * wholly alike trouble neither, since the costed net has them in order (twin_branches.h).
 *
 * aligner_create() runs once for a net:
 *
 * 1. s_components_find() looks for S-components. If they cover the net, it is bounded. Otherwise
 *    bounded_check() tries to show that it is not, so that the error comes before any row
 *    is read.
 * 2. estimate_create() makes an automaton of each S-component.
 * 3. A search with the empty trace finds the net's cheapest run, which fitness is measured against.
 *    A net with no run at all is refused.
 *
 * align_by_search() then runs once for each variant:
 *
 * 1. Events whose activity the net lacks are set aside, since they can only be unexpected.
 * 2. fits_at_once() tries for a moment to match every event, which for most cases is all there is
 *    to do.
 * 3. estimate_prepare() aligns the trace with each automaton, backwards. The sum of those costs is
 *    the heuristic. It is consistent, so no state needs to be visited twice.
 * 4. search() takes the state with the least bound from the frontier, and expand() offers its
 *    successors. Only a stubborn set of transitions is fired (successors.h), so the orders of
 *    independent transitions are not all tried. The free ways to match the next event are taken in
 *    one step (shortcuts.h). All the other ways wait in the frontier as one state, which must
 *    deviate and so has a higher bound. Most are never looked at.
 * 5. list_moves() follows the visited states back from the last, and puts in the events that were
 *    set aside.
 *
 * An open trace is one that has not finished. That is the same problem, with every transition free
 * once the last event is past. The stubborn sets and the forced matches still hold, because they
 * only put transitions off until later, where none costs more. The estimate makes the way to the
 * end free too. The search does not walk that way, but asks endings.h whether there is one.
 *
 * All that grows lies in a part of the net's budget, which aligner_shrink() replaces. The frontier
 * and the visited states grow with one search, and are reused by the next. Markings and their
 * successors do not depend on the trace, so they are kept for later variants until they take half
 * of the memory that was free. A search that outgrows the budget is an error: it cannot go on in
 * temporary files.
 */
#include "postgres.h"

#include <math.h>

#include "model/align/aligner.h"
#include "model/align/bounded_check.h"
#include "model/align/endings.h"
#include "model/align/order_aligner.h"
#include "model/align/shortcuts.h"

#define NO_STEP PG_UINT32_MAX

/* Bounds fits_at_once(), which has no estimate and may try one state many times. */
#define TRIES_PER_EVENT 4

/* A flow has a claim for each event and each transition of its activity. */
#define MAX_CLAIMS_FOR_TURNS 1600000

/* If an activity has more transitions than this, a flow counts as one for each of them. */
#define FEW_COPIES 16

#define LEAST_FLOWS_IN_TURN 8

#define NO_LIMIT PG_UINT64_MAX

/* The cheapest way to a state that has been visited. */
typedef struct CheapestWay
{
	uint32 before;
	uint32 position;
	uint32 transition; /* that fired, or NO_TRANSITION */
} CheapestWay;

struct Aligner
{
	const CostedNet *net;
	const StepOrder *order; /* or NULL if the net is none */
	SComponents components;
	Estimate *estimate; /* or NULL if the net needs no search */
	double cheapest_run;

	Budget *budget; /* a part of the net's, which holds all the rest */
	Size room;      /* what was left of the whole when the part was new */
	Successors *successors;
	Shortcuts shortcuts;
	Endings endings;
	uint32 *trace; /* without the activities that the net lacks */
	uint32 length;
	bool is_open;
	Frontier frontier;
	pairs_hash *visited;
	CheapestWay *steps;
	uint32 step_count;
	ShortcutList *untried; /* by position, in fits_at_once() */
	Size untried_capacity;
	Move *moves;
	Size trace_capacity;
	Size step_capacity;
	Size move_capacity;
};

static pg_attribute_always_inline void
offer(Aligner *aligner, SearchState state)
{
	double rest = estimate_rest(
		aligner->estimate, successors_states(aligner->successors, state.marking), state.position);

	Assert(state.position <= aligner->length);
	state.bound = state.cost + (state.must_deviate ? Max(rest, aligner->net->least_cost) : rest);
	if (!isinf(state.bound))
		frontier_push(&aligner->frontier, state);
}

/*
 * Offers the states that are one move from another. The frontier takes the last of equal states
 * first, so matches are offered last. Returns true if the state ends an alignment.
 *
 * An event is not skipped after a silent transition, since that can as well be done before it.
 */
static bool
offer_moves(Aligner *aligner, const SearchState *from, uint32 step, uint32 event)
{
	SuccessorList next = successors_of(aligner->successors, from->marking, event);

	if (event != END_OF_TRACE && !next.must_match && !from->follows_silence)
		offer(aligner, (SearchState){.cost = from->cost + unexpected_cost(aligner->net, event),
									 .marking = from->marking,
									 .position = from->position + 1,
									 .before = step,
									 .transition = NO_TRANSITION});
	for (uint32 i = next.must_match ? 0 : next.count; i-- > 0;)
	{
		Successor fired = next.items[i];
		bool is_silent = fired.activity == SILENT;

		offer(aligner,
			  (SearchState){.cost = from->cost + missing_cost(aligner->net, fired.activity),
							.marking = fired.marking,
							.position = from->position,
							.before = step,
							.transition = fired.transition,
							.must_deviate = is_silent && from->must_deviate,
							.follows_silence = is_silent});
	}
	for (uint32 i = from->must_deviate ? 0 : next.count; i-- > 0;)
		if (next.items[i].activity == event)
			offer(aligner, (SearchState){.cost = from->cost,
										 .marking = next.items[i].marking,
										 .position = from->position + 1,
										 .before = step,
										 .transition = next.items[i].transition});
	return next.is_final;
}

static void
offer_shortcuts(Aligner *aligner, const SearchState *from, uint32 step, ShortcutList shortcuts)
{
	frontier_push(&aligner->frontier,
				  (SearchState){.bound = Max(from->bound, from->cost + aligner->net->least_cost),
								.cost = from->cost,
								.marking = from->marking,
								.position = from->position,
								.before = step,
								.transition = NO_TRANSITION,
								.must_deviate = true});
	for (uint32 i = shortcuts.count; i-- > 0;)
		offer(aligner, (SearchState){.cost = from->cost,
									 .marking = shortcuts.matches[i].marking,
									 .position = from->position + 1,
									 .before = step,
									 .transition = shortcuts.matches[i].transition});
}

/* Offers the states that follow one. Returns true if it ends an alignment. */
static bool
expand(Aligner *aligner, const SearchState *from, uint32 step)
{
	if (from->position == aligner->length)
		return aligner->is_open ? endings_can_end(&aligner->endings, from->marking)
								: offer_moves(aligner, from, step, END_OF_TRACE);

	uint32 event = aligner->trace[from->position];
	ShortcutList shortcuts = from->must_deviate || from->follows_silence
								 ? (ShortcutList){0}
								 : shortcuts_of(&aligner->shortcuts, from->marking, event);

	if (!shortcuts.is_complete)
		return offer_moves(aligner, from, step, event);
	offer_shortcuts(aligner, from, step, shortcuts);
	return false;
}

void
aligner_shrink(Aligner *aligner)
{
	if (aligner->budget)
		budget_destroy(aligner->budget);

	Budget *budget = budget_create_part(aligner->net->budget);

	*aligner = (Aligner){.net = aligner->net,
						 .order = aligner->order,
						 .components = aligner->components,
						 .estimate = aligner->estimate,
						 .cheapest_run = aligner->cheapest_run,
						 .budget = budget,
						 .frontier.budget = budget,
						 .visited = pair_table_create(budget)};
	if (aligner->estimate == NULL)
		return;
	estimate_use_budget(aligner->estimate, budget);
	aligner->successors = successors_create(aligner->net, aligner->estimate, budget);
	aligner->shortcuts = shortcuts_begin(aligner->successors);
	aligner->endings = endings_begin(aligner->successors);
	aligner->room = budget_remaining(budget);
}

static void
begin_search(Aligner *aligner)
{
	if (aligner->visited->size > 16 * Max(aligner->visited->members, FIRST_PAIRS))
	{
		pairs_destroy(aligner->visited);
		aligner->visited = pair_table_create(aligner->budget);
	}
	pairs_reset(aligner->visited);
	frontier_reset(&aligner->frontier);
	aligner->step_count = 0;
	estimate_prepare(aligner->estimate, aligner->trace, aligner->length, aligner->is_open);
	offer(aligner, (SearchState){
					   .marking = INITIAL_MARKING, .before = NO_STEP, .transition = NO_TRANSITION});
}

/*
 * Returns the cost of the alignment that ends with the last step, or infinity if there is none. It
 * also stops with infinity once it has visited `most_states`, and can then be called again.
 */
static double
search(Aligner *aligner, uint64 most_states, Progress *progress)
{
	SearchState state;
	bool is_visited;

	while (aligner->step_count < most_states && frontier_pop(&aligner->frontier, &state))
	{
		pairs_insert(aligner->visited,
					 pair_key(2 * state.marking + state.must_deviate, state.position), &is_visited);
		CHECK_FOR_INTERRUPTS();
		if (is_visited)
			continue;

		uint32 step = aligner->step_count++;

		if (step % 65536 == 65535)
			progress_advance(progress, 0);
		budget_reserve(aligner->budget, aligner->steps, aligner->step_capacity, step + 1);
		aligner->steps[step] = (CheapestWay){state.before, state.position, state.transition};
		if (expand(aligner, &state, step))
			return state.cost;
	}
	return INFINITY;
}

static void
prepare_estimate(Aligner *aligner)
{
	const CostedNet *net = aligner->net;

	aligner->components = s_components_find(net);
	if (!aligner->components.cover_the_net && aligner->order == NULL)
		bounded_check(net->net, &net->consumers);
	aligner->estimate = estimate_create(net, &aligner->components);
}

static void
find_cheapest_run(Aligner *aligner)
{
	Progress *progress = progress_create();

	progress_phase(progress, "finding a run of the model", "runs");
	begin_search(aligner);
	aligner->cheapest_run = search(aligner, NO_LIMIT, progress);
	if (isinf(aligner->cheapest_run))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the model cannot reach its end"),
				errdetail("No series of transitions leads from its initial marking to exactly a "
						  "final one."),
				errhint("Look for a join that waits for ever, or a token that is left behind. "
						"model_map draws the net."));
}

Aligner *
aligner_create(const CostedNet *net)
{
	Aligner *aligner = budget_alloc(net->budget, sizeof(Aligner));

	*aligner = (Aligner){.net = net, .order = step_order_find(net)};
	if (aligner->order == NULL || aligner->order->most_copies > 1)
		prepare_estimate(aligner);
	aligner_shrink(aligner);
	if (aligner->order == NULL)
		find_cheapest_run(aligner);
	else
		for (uint32 step = 0; step < aligner->order->count; step++)
			aligner->cheapest_run += step_missing_cost(aligner->order, step);
	return aligner;
}

static bool
ends_for_nothing(Aligner *aligner, uint32 marking)
{
	return aligner->is_open ? endings_can_end(&aligner->endings, marking)
							: shortcuts_of(&aligner->shortcuts, marking, END_OF_TRACE).reaches_end;
}

/* Goes depth first by shortcuts alone. If it gives up, the trace may still fit. */
static bool
fits_at_once(Aligner *aligner)
{
	uint32 marking = INITIAL_MARKING;
	uint32 position = 0;

	for (uint64 tries = 0; tries <= (uint64) TRIES_PER_EVENT * aligner->length; tries++)
	{
		allow_cancel(tries);
		if (position < aligner->length)
		{
			budget_reserve(aligner->budget, aligner->untried, aligner->untried_capacity,
						   position + 1);
			aligner->untried[position] =
				shortcuts_of(&aligner->shortcuts, marking, aligner->trace[position]);
			position++;
		}
		else if (ends_for_nothing(aligner, marking))
			return true;
		while (position > 0 && aligner->untried[position - 1].count == 0)
			position--;
		if (position == 0)
			return false;
		aligner->untried[position - 1].count--;
		marking = (aligner->untried[position - 1].matches++)->marking;
	}
	return false;
}

static bool
is_in_net(const Aligner *aligner, uint32 activity)
{
	return activity < aligner->net->net_activities;
}

/* Each position's match is the last that fits_at_once() took from its list. */
static Alignment
list_matches(Aligner *aligner, const uint32 *trace, uint32 length)
{
	budget_reserve(aligner->budget, aligner->moves, aligner->move_capacity, length);
	for (uint32 i = 0, position = 0; i < length; i++)
		aligner->moves[i] =
			event_move(trace[i], is_in_net(aligner, trace[i])
									 ? aligner->untried[position++].matches[-1].transition
									 : NO_TRANSITION);
	return (Alignment){.moves = aligner->moves, .move_count = length};
}

/* Walks back from the last step. An event that the net lacks goes right after the one before it. */
static Alignment
list_moves(Aligner *aligner, const uint32 *trace, uint32 length)
{
	const uint32 *activity_of = aligner->net->activity_of;
	Size room = (Size) length + aligner->step_count;

	budget_reserve(aligner->budget, aligner->moves, aligner->move_capacity, room);

	Move *move = aligner->moves + room;

	for (const CheapestWay *step = &aligner->steps[aligner->step_count - 1];;
		 step = &aligner->steps[step->before])
	{
		bool is_first = step->before == NO_STEP;

		CHECK_FOR_INTERRUPTS();
		if (!is_first && aligner->steps[step->before].position == step->position)
		{
			if (step->transition != NO_TRANSITION && activity_of[step->transition] != SILENT)
				*--move = (Move){activity_of[step->transition], MOVE_MISSING, step->transition};
			continue;
		}
		while (length > 0 && !is_in_net(aligner, trace[length - 1]))
			*--move = event_move(trace[--length], NO_TRANSITION);

		/* Every event has exactly one move. */
		Assert(is_first == (length == 0));
		if (is_first)
			return (Alignment){.moves = move, .move_count = aligner->moves + room - move};
		*--move = event_move(trace[--length], step->transition);
	}
}

static Alignment
align_by_order(Aligner *aligner, const uint32 *trace, uint32 length, bool is_open,
			   uint64 most_flows, Progress *progress)
{
	budget_reserve(aligner->budget, aligner->moves, aligner->move_capacity,
				   (Size) length + aligner->order->count);
	return order_align(aligner->order, trace, length, is_open, most_flows, aligner->moves,
					   progress);
}

/*
 * Each turn is twice as long as the last. A state takes longer with more S-components, and a flow
 * with more events and transitions, so the two methods get about the same time.
 *
 * Returns the cost that the search found, unless order_align() was first to set `by_order`.
 */
static double
take_turns(Aligner *aligner, const uint32 *trace, uint32 length, Alignment *by_order,
		   Progress *progress)
{
	uint64 flows = Max(aligner->components.count, LEAST_FLOWS_IN_TURN);
	uint64 states = (uint64) length + aligner->net->net->transition_count;
	uint32 weight = aligner->order->most_copies > FEW_COPIES ? aligner->order->most_copies : 1;
	double cost = INFINITY;

	for (uint64 turn = 1; isinf(cost); turn *= 2)
	{
		*by_order = align_by_order(aligner, trace, length, aligner->is_open, turn * flows / weight,
								   progress);
		if (by_order->moves)
			break;
		if (turn == 1)
			begin_search(aligner);
		cost = search(aligner, turn * states, progress);
		progress_advance(progress, 0);
	}
	return cost;
}

static Alignment
align_by_search(Aligner *aligner, const uint32 *trace, uint32 length, bool is_open,
				Progress *progress)
{
	double skipping_strangers = 0;

	if (budget_remaining(aligner->budget) < aligner->room / 2)
		aligner_shrink(aligner);
	budget_reserve(aligner->budget, aligner->trace, aligner->trace_capacity, length);
	aligner->length = 0;
	aligner->is_open = is_open;
	for (uint32 i = 0; i < length; i++)
		if (is_in_net(aligner, trace[i]))
			aligner->trace[aligner->length++] = trace[i];
		else
			skipping_strangers += unexpected_cost(aligner->net, trace[i]);

	bool fits = fits_at_once(aligner);
	Alignment alignment = {0};
	double cost = 0;

	if (!fits && aligner->order &&
		(uint64) length * aligner->order->most_copies <= MAX_CLAIMS_FOR_TURNS)
		cost = take_turns(aligner, trace, length, &alignment, progress);
	else if (!fits)
	{
		begin_search(aligner);
		cost = search(aligner, NO_LIMIT, progress);
	}
	if (alignment.moves)
		return alignment;
	alignment = fits ? list_matches(aligner, trace, length) : list_moves(aligner, trace, length);
	alignment.cost = cost + skipping_strangers;
	return alignment;
}

static void
name_variant(void *length)
{
	errcontext("aligning a variant of %u events", *(const uint32 *) length);
}

Alignment
aligner_align(Aligner *aligner, const uint32 *trace, uint32 length, bool is_open,
			  Progress *progress)
{
	Budget *whole = aligner->net->budget;
	const char *usual_hint = whole->hint;
	ErrorContextCallback context = {error_context_stack, name_variant, &length};

	whole->hint = "Raise eventmine.max_memory, leave out the cases that are far from the model, or "
				  "check one part of the model at a time.";
	error_context_stack = &context;

	Alignment alignment = aligner->estimate
							  ? align_by_search(aligner, trace, length, is_open, progress)
							  : align_by_order(aligner, trace, length, is_open, NO_LIMIT, progress);
	double skipping_all = 0;

	error_context_stack = context.previous;
	whole->hint = usual_hint;
	for (uint32 i = 0; i < length; i++)
		skipping_all += unexpected_cost(aligner->net, trace[i]);
	alignment.worst_cost = skipping_all + (is_open ? 0 : aligner->cheapest_run);
	return alignment;
}
