#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"

#include "pattern/run/buffer.h"

/* A numeric takes two bytes for four digits, and a header. */
#define MAX_COUNT_BYTES (MAX_COUNT_DIGITS / 2 + 8)

MatchBuffer *
buffer_create(Partitions *partitions, bool only_counts)
{
	MatchBuffer *buffer = budget_alloc(partitions->budget, sizeof(MatchBuffer));

	*buffer = (MatchBuffer){
		.budget = partitions->budget, .partitions = partitions, .only_counts = only_counts};
	pool_init(&buffer->nodes, buffer->budget, sizeof(BufferNode));
	pool_init(&buffer->chains, buffer->budget, sizeof(Chain));
	pool_init(&buffer->seeds, buffer->budget, sizeof(Seed));
	buffer->greedy_variable = -1;
	return buffer;
}

/* Of two greedy variables the second is not in `greed`, and it counts before the last row does. */
void
buffer_set_preference(MatchBuffer *buffer, const Pattern *pattern)
{
	int greedy_variables = 0;

	for (int variable = list_length(pattern->variables) - 1; variable >= 0; variable--)
		if (pattern_variable(pattern, variable)->is_greedy)
		{
			buffer->greedy_variable = variable;
			greedy_variables++;
		}
	buffer->greed_of_row = pattern->is_greedy ? UINT64CONST(1) << 32 : 0;
	buffer->prefers_earlier_end = greedy_variables <= 1;
}

Bindings
bindings_extend(MatchBuffer *buffer, Bindings set, Row *row, int variable)
{
	bindings_hold(buffer, set);
	if (buffer->only_counts)
		return set;

	Assert(row != NULL && !bindings_are_empty(set));

	BufferNode *node = pool_take(&buffer->nodes);
	BufferNode *before = set.shared;

	/* In a long burst the spare nodes come to lie all over the pool. */
	__builtin_prefetch(buffer->nodes.spare, 1);
	*node = (BufferNode){.left = before,
						 .row = row_hold(row),
						 .bindings = before ? before->bindings : 1,
						 .rows = before ? before->rows + before->bindings : 1,
						 .holders = 1,
						 .variable = (int16) variable,
						 .begins = before == NULL};
	return (Bindings){.shared = node,
					  .greed = (before ? set.greed : 0) + buffer->greed_of_row +
							   (variable == buffer->greedy_variable)};
}

Bindings
bindings_blank(MatchBuffer *buffer)
{
	if (buffer->only_counts)
		return EMPTY_BINDING;

	BufferNode *node = pool_take(&buffer->nodes);

	*node = (BufferNode){.bindings = 1, .holders = 1, .begins = true};
	return (Bindings){.shared = node};
}

BufferNode *
bindings_seed(MatchBuffer *buffer, Moment start, Bindings count)
{
	BufferNode *node = pool_take(&buffer->nodes);

	*node = (BufferNode){
		.seed = pool_take(&buffer->seeds), .holders = 1, .begins = true, .is_seed = true};
	*node->seed = (Seed){start, count};
	return node;
}

void
bindings_count_ways_in(MatchBuffer *buffer, BufferNode *root, bool with_spent)
{
	Size depth = 0;

	for (BufferNode *node = root; node || depth > 0;)
	{
		CHECK_FOR_INTERRUPTS();
		if (node == NULL)
			node = buffer->stack[--depth];
		if ((node->is_spent && !with_spent) || node->waiting++ > 0)
			node = NULL;
		else if (node->right)
		{
			budget_reserve(buffer->budget, buffer->stack, buffer->stack_capacity, depth + 1);
			buffer->stack[depth++] = node->left;
			node = node->right;
		}
		else
			node = node->left;
	}
}

Numeric
bindings_count(Bindings set)
{
	return set.shared ? set.shared : int64_to_numeric((int64) set.count);
}

static Numeric
checked_count(Numeric count)
{
	if (VARSIZE(count) > MAX_COUNT_BYTES)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the number of the pattern's runs has more than %d digits", MAX_COUNT_DIGITS),
			errhint("Add WITHIN or a key, or use a stricter strategy."));
	return count;
}

Numeric
bindings_add_counts(Numeric a, Numeric b)
{
	return checked_count(numeric_add_opt_error(a, b, NULL));
}

static Bindings
combine_large_counts(MatchBuffer *buffer, Bindings a, Bindings b,
					 Numeric (*operation)(Numeric, Numeric, bool *))
{
	Numeric first = bindings_count(a);
	Numeric second = bindings_count(b);
	Numeric result = checked_count(operation(first, second, NULL));
	Bindings boxed = {.shared = DatumGetPointer(box_copy(buffer->budget, result, VARSIZE(result)))};

	pfree(result);
	if (a.shared == NULL)
		pfree(first);
	if (b.shared == NULL)
		pfree(second);
	return boxed;
}

static Bindings
join_counts(MatchBuffer *buffer, Bindings a, Bindings b)
{
	if (a.shared == NULL && b.shared == NULL && a.count + b.count <= PG_INT64_MAX)
		return (Bindings){.count = a.count + b.count};

	Bindings total = combine_large_counts(buffer, a, b, numeric_add_opt_error);

	bindings_release(buffer, a);
	bindings_release(buffer, b);
	return total;
}

Bindings
bindings_multiply(MatchBuffer *buffer, Bindings a, Bindings b)
{
	int64 product;

	if (a.shared == NULL && b.shared == NULL &&
		!pg_mul_s64_overflow((int64) a.count, (int64) b.count, &product))
		return (Bindings){.count = product};
	return combine_large_counts(buffer, a, b, numeric_mul_opt_error);
}

static BufferNode *
unite(MatchBuffer *buffer, BufferNode *left, BufferNode *right)
{
	if (left == NULL || right == NULL)
		return left ? left : right;

	BufferNode *node = pool_take(&buffer->nodes);

	*node = (BufferNode){.left = left, .right = right, .holders = 1};
	if (!left->is_seed && !right->is_seed)
	{
		node->bindings = left->bindings + right->bindings;
		node->rows = left->rows + right->rows;
	}
	return node;
}

static inline bool
can_be_one(const BufferNode *a, const BufferNode *b)
{
	return a && b && a->row && a->row == b->row && a->variable == b->variable && a->holders == 1 &&
		   b->holders == 1 && !a->is_spent && !b->is_spent;
}

/*
 * As far back as two sets bind the same rows, and nothing else holds them, they become one list of
 * nodes. So all the starts of a loop share a single node for each row.
 */
Bindings
bindings_join(MatchBuffer *buffer, Bindings a, Bindings b)
{
	if (bindings_are_empty(a) || bindings_are_empty(b))
		return bindings_are_empty(a) ? b : a;
	if (buffer->only_counts)
		return join_counts(buffer, a, b);

	BufferNode *root = a.shared;
	BufferNode **kept = &root;
	BufferNode *other = b.shared;

	for (; can_be_one(*kept, other); kept = &(*kept)->left)
	{
		BufferNode *freed = other;

		CHECK_FOR_INTERRUPTS();
		(*kept)->bindings += freed->bindings;
		(*kept)->rows += freed->rows;
		(*kept)->begins |= freed->begins;
		other = freed->left;
		row_release(buffer->partitions, freed->row);
		pool_give(&buffer->nodes, freed);
	}
	*kept = unite(buffer, *kept, other);
	return (Bindings){.shared = root, .greed = Max(a.greed, b.greed)};
}

static void
free_seed(MatchBuffer *buffer, Seed *seed)
{
	if (seed->count.shared)
		box_release(buffer->budget, PointerGetDatum(seed->count.shared));
	pool_give(&buffer->seeds, seed);
}

/*
 * The graph may be millions of nodes deep, so this does not recurse. A dead node whose right side
 * is still to be released waits in a list, which is linked through `left`.
 */
void
bindings_free_nodes(MatchBuffer *buffer, BufferNode *root)
{
	BufferNode *node = root;
	BufferNode *unfinished = NULL;

	while (node || unfinished)
	{
		BufferNode *freed = node;

		CHECK_FOR_INTERRUPTS();
		if (node == NULL)
		{
			freed = unfinished;
			node = freed->right;
			unfinished = freed->left;
			pool_give(&buffer->nodes, freed);
		}
		else if (--node->holders > 0)
			node = NULL;
		else
		{
			node = freed->left;
			if (freed->row)
				row_release(buffer->partitions, freed->row);
			else if (freed->is_seed)
				free_seed(buffer, freed->seed);
			if (freed->right == NULL)
				pool_give(&buffer->nodes, freed);
			else
			{
				freed->left = unfinished;
				unfinished = freed;
			}
		}
	}
}

Chain *
chain_prepend(MatchBuffer *buffer, const BufferNode *node, Chain *next)
{
	Assert(node->row && (next == NULL || node->row->position < next->row->position));

	Chain *chain = pool_take(&buffer->chains);

	*chain =
		(Chain){.next = next,
				.row = row_hold(node->row),
				.last = next ? next->last : node->row,
				.stretch_end = next && next->variable == node->variable ? next->stretch_end : chain,
				.length = next ? next->length + 1 : 1,
				.holders = 1,
				.variable = node->variable};
	return chain;
}

void
chain_release(MatchBuffer *buffer, Chain *chain)
{
	while (chain && --chain->holders == 0)
	{
		Chain *freed = chain;

		chain = chain->next;
		row_release(buffer->partitions, freed->row);
		pool_give(&buffer->chains, freed);
	}
}

/*
 * Walks both chains in the order of their rows, to find the first variable, in order of
 * declaration, that has a row in only one of them. The chain that has that row comes first if the
 * other has a later row of the variable. If not, the other's rows of it are a prefix, and the other
 * comes first.
 */
int
chain_compare(const Chain *a, const Chain *b)
{
	const Chain *sides[] = {a, b};
	int variable = INT_MAX;
	int holder = 0;
	bool goes_on = false;

	if (a == NULL || b == NULL)
		return (a != NULL) - (b != NULL);
	if (a->last != b->last)
		return a->last->position < b->last->position ? -1 : 1;
	while ((sides[0] || sides[1]) && !(variable == 0 && goes_on) &&
		   !(sides[0] == sides[1] && (variable == INT_MAX || goes_on)))
	{
		bool has_passed = false;

		CHECK_FOR_INTERRUPTS();

		/* Only an earlier variable can still come first, so stretches of others are passed over. */
		for (int side = 0; side < 2; side++)
			if (sides[side] && sides[side]->variable >= variable)
			{
				goes_on |= sides[side]->variable == variable && side != holder;
				sides[side] = sides[side]->stretch_end->next;
				has_passed = true;
			}
		if (has_passed)
			continue;

		int side =
			sides[0] == NULL || (sides[1] && sides[1]->row->position < sides[0]->row->position);
		const Chain *cell = sides[side];
		const Chain *other = sides[!side];

		if (other && other->row == cell->row && other->variable == cell->variable)
		{
			sides[side] = cell == other ? cell->stretch_end->next : cell->next;
			sides[!side] = cell == other ? sides[side] : other->next;
			continue;
		}
		variable = cell->variable;
		holder = side;
		goes_on = false;
	}
	return variable == INT_MAX ? 0 : goes_on == (holder == 0) ? -1 : 1;
}
