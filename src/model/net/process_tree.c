#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "base/text/names.h"
#include "base/text/quoted.h"
#include "base/text/text_place.h"
#include "model/net/net.h"
#include "model/net/process_tree.h"

#define TAU_IN_UTF8 "\xcf\x84"

static const char *const operators[] = {[TREE_SEQUENCE] = "->",
										[TREE_CHOICE] = "X",
										[TREE_PARALLEL] = "+",
										[TREE_LOOP] = "*",
										[TREE_ANY] = "O"};

typedef struct TreeParser
{
	const char *start;
	const char *cursor;
	int nodes;
} TreeParser;

Tree *
tree_create(TreeKind kind)
{
	Tree *tree = palloc0(sizeof(Tree));

	tree->kind = kind;
	return tree;
}

Tree *
tree_activity(const char *activity)
{
	Tree *tree = tree_create(TREE_ACTIVITY);

	tree->activity = activity;
	return tree;
}

Tree *
tree_combine(TreeKind kind, const List *children)
{
	Tree *tree = tree_create(kind);
	bool may_be_skipped = false;
	ListCell *cell;

	Assert(kind < TREE_ACTIVITY);
	if (kind == TREE_LOOP)
	{
		tree->children = list_copy(children);
		return list_length(children) == 1 ? linitial(children) : tree;
	}
	foreach(cell, children)
	{
		Tree *child = lfirst(cell);
		const List *parts = child->kind == kind ? child->children : list_make1(child);
		ListCell *part;

		foreach(part, parts)
			if (((Tree *) lfirst(part))->kind == TREE_SILENT)
				may_be_skipped = kind == TREE_CHOICE;
			else
				tree->children = lappend(tree->children, lfirst(part));
	}
	if (may_be_skipped || tree->children == NIL)
		tree->children = lcons(tree_create(TREE_SILENT), tree->children);
	return list_length(tree->children) == 1 ? linitial(tree->children) : tree;
}

static void
refuse(const TreeParser *parser, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("the tree needs %s at %s", expected, text_place(parser->start, parser->cursor)),
			errdetail_text_place(parser->cursor),
			errhint("A tree looks like ->( 'a', X( 'b', tau ), +( 'c', 'd' ), *( 'e', 'f' ) ). "
					"Write a quote within a name twice."));
}

static bool
skip(TreeParser *parser, const char *token)
{
	parser->cursor = name_skip_spaces(parser->cursor);
	if (pg_strncasecmp(parser->cursor, token, strlen(token)) != 0)
		return false;
	parser->cursor += strlen(token);
	return true;
}

static Tree *
parse_activity(TreeParser *parser)
{
	const char *end = parser->cursor;

	while ((end = strchr(end, '\'')) && end[1] == '\'')
		end += 2;
	if (end == NULL)
	{
		parser->cursor--;
		refuse(parser, "a quote to close the name that begins");
	}

	char *name = quoted_text(parser->cursor - 1, end + 1);

	parser->cursor = end + 1;
	return tree_activity(name);
}

static Tree *parse_node(TreeParser *parser, int depth);

static Tree *
parse_children(TreeParser *parser, TreeKind kind, int depth)
{
	Tree *tree = tree_create(kind);

	if (depth == MAX_TREE_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the tree is nested more than %d deep at %s", MAX_TREE_DEPTH,
					   text_place(parser->start, parser->cursor)),
				errhint("An operator may have any number of children."));
	do
		tree->children = lappend(tree->children, parse_node(parser, depth + 1));
	while (skip(parser, ","));
	if (kind == TREE_LOOP && list_length(tree->children) < 2 && *parser->cursor == ')')
		refuse(parser, "a second child for the loop, such as tau,");
	if (!skip(parser, ")"))
		refuse(parser, "a comma or a closing bracket");
	return tree;
}

static Tree *
parse_node(TreeParser *parser, int depth)
{
	check_stack_depth();
	net_check_limit(++parser->nodes, MAX_NET_NODES, "tree", "nodes");
	if (skip(parser, "'"))
		return parse_activity(parser);
	if (skip(parser, "tau") || skip(parser, TAU_IN_UTF8))
		return tree_create(TREE_SILENT);
	if (skip(parser, "null"))
		return tree_activity(NULL);

	const char *start = parser->cursor;

	for (TreeKind kind = 0; kind < lengthof(operators); kind++, parser->cursor = start)
		if (skip(parser, operators[kind]) && skip(parser, "("))
			return parse_children(parser, kind, depth);
	refuse(parser, "an activity in single quotes, tau or an operator");
	return NULL;
}

Tree *
tree_parse(const char *written)
{
	TreeParser parser = {.start = written, .cursor = text_skip_mark(written)};
	Tree *tree = parse_node(&parser, 0);

	parser.cursor = name_skip_spaces(parser.cursor);
	if (*parser.cursor != '\0')
		refuse(&parser, "to end");
	return tree;
}

static void
append_tree(StringInfo out, const Tree *tree)
{
	ListCell *child;

	check_stack_depth();
	if (tree->kind == TREE_SILENT)
		appendStringInfoString(out, "tau");
	else if (tree->kind == TREE_ACTIVITY && tree->activity == NULL)
		appendStringInfoString(out, "NULL");
	else if (tree->kind == TREE_ACTIVITY)
		quoted_append(out, tree->activity, '\'');
	else
	{
		appendStringInfoString(out, operators[tree->kind]);
		foreach(child, tree->children)
		{
			appendStringInfoString(out, foreach_current_index(child) == 0 ? "( " : ", ");
			append_tree(out, lfirst(child));
		}
		appendStringInfoString(out, " )");
	}
}

char *
tree_text(const Tree *tree)
{
	StringInfoData out;

	initStringInfo(&out);
	append_tree(&out, tree);
	return out.data;
}
