#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/datum/json_scalar.h"
#include "base/text/label.h"
#include "store/lineage/flow_map.h"
#include "store/xes/xes_time.h"

/* The text is in memory twice: in its buffer, which may be half empty, and as the result. */
#define TEXT_COPIES 3

typedef enum NodeKind
{
	NODE_STEP,
	NODE_SOURCE,
	NODE_FEEDING_DARK,
	NODE_UNREAD,
	NODE_KINDS
} NodeKind;

typedef struct NodeStyle
{
	const char *name;
	const char *fill;
	const char *ink;
} NodeStyle;

static const NodeStyle styles[NODE_KINDS] = {
	[NODE_STEP] = {"step", "#ffffff", "#222222"},
	[NODE_SOURCE] = {"source", "#dcebf7", "#222222"},
	[NODE_FEEDING_DARK] = {"feeding", "#666666", "#ffffff"},
	[NODE_UNREAD] = {"unread", "#1a1a1a", "#ffffff"}};

typedef struct MapWriter
{
	StringInfo out;
	Budget *budget;
	bool is_mermaid;
	Size charged;
	MemoryContext per_line;
} MapWriter;

static void
end_line(MapWriter *writer)
{
	CHECK_FOR_INTERRUPTS();
	budget_charge(writer->budget, (writer->out->len - writer->charged) * TEXT_COPIES);
	writer->charged = writer->out->len;
	MemoryContextReset(writer->per_line);
}

/* The note is ours, and needs no escape. */
static void
append_node(MapWriter *writer, NodeKind kind, uint32 number, const char *name, const char *note)
{
	StringInfo out = writer->out;
	const NodeStyle *style = &styles[kind];
	bool is_step = kind == NODE_STEP;

	appendStringInfo(out, "\n  %c%u", is_step ? 's' : 'd', number);
	if (writer->is_mermaid)
	{
		appendStringInfoString(out, is_step ? "(\"" : "[(\"");
		label_append_mermaid(out, value_of_string(*name ? name : " "));
		appendStringInfo(out, "%s%s\"%s:::%s", note ? "<br>" : "", note ? note : "",
						 is_step ? ")" : ")]", style->name);
	}
	else
	{
		appendStringInfoString(out, " [label=\"");
		label_append_dot(out, value_of_string(name));
		appendStringInfo(out, "%s%s\", %s, fillcolor=\"%s\", fontcolor=\"%s\"];", note ? "\\n" : "",
						 note ? note : "", is_step ? "style=\"rounded,filled\"" : "shape=cylinder",
						 style->fill, style->ink);
	}
	end_line(writer);
}

/* In UTC, so that no setting changes the map. */
static const char *
day_of(TimestampTz time)
{
	char spelt[XES_TIME_BYTES];

	xes_spell_time(time, spelt);
	return pnstrdup(spelt, strcspn(spelt, "T"));
}

static void
append_source(MapWriter *writer, const Flow *flow, uint32 number)
{
	const FlowSource *source = &flow->sources[number];
	const char *note = flow_dark_reason(flow, source);
	NodeKind kind = note == NULL                              ? NODE_SOURCE
					: flow_is_recent(flow, source->last_read) ? NODE_FEEDING_DARK
															  : NODE_UNREAD;

	if (kind == NODE_UNREAD && source->last_read != NEVER)
		note = psprintf("%s %s", note, day_of(source->last_read));
	if (source->volume)
	{
		char *size = TextDatumGetCString(
			DirectFunctionCall1(pg_size_pretty_numeric, numeric_of_text(source->volume)));

		note = note ? psprintf("%s, %s", size, note) : size;
	}
	append_node(writer, kind, number, source->name, note);
}

/* An edge is dashed unless it counts, and has no arrow if the use is of an unknown type. */
static void
append_edge(MapWriter *writer, const FlowUse *use, bool is_output, bool counts)
{
	const char *step = psprintf("s%u", use->step);
	const char *source = psprintf("d%u", use->source);
	const char *from = is_output ? step : source;
	const char *to = is_output ? source : step;
	bool has_arrow = is_output || use->is_input;

	if (writer->is_mermaid)
		appendStringInfo(writer->out, "\n  %s %s %s", from,
						 !has_arrow ? "---"
						 : counts   ? "-->"
									: "-.->",
						 to);
	else
		appendStringInfo(writer->out, "\n  %s -> %s%s;", from, to,
						 !has_arrow ? " [dir=none]"
						 : counts   ? ""
									: " [style=dashed]");
	end_line(writer);
}

void
flow_map_append(StringInfo out, const Flow *flow, bool is_mermaid)
{
	MapWriter writer = {.out = out,
						.budget = flow->budget,
						.is_mermaid = is_mermaid,
						.per_line = AllocSetContextCreate(
							flow->budget->context, "eventmine map line", ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller = MemoryContextSwitchTo(writer.per_line);

	appendStringInfoString(
		out, is_mermaid ? "flowchart LR"
						: "digraph lineage {\n"
						  "  graph [rankdir=LR, nodesep=0.25, ranksep=0.4, pad=0.2];\n"
						  "  node [fontname=Arial, fontsize=14, shape=box, style=filled, "
						  "color=\"#999999\", margin=\"0.15,0.08\"];\n"
						  "  edge [color=\"#555555\", arrowsize=0.8];");
	for (uint32 step = 0; step < flow->step_count; step++)
		append_node(&writer, NODE_STEP, step, flow->steps[step].name, NULL);
	for (uint32 source = 0; source < flow->source_count; source++)
		append_source(&writer, flow, source);
	for (const FlowUse *use = flow->uses; use < flow->uses + flow->use_count; use++)
	{
		if (use->is_output)
			append_edge(&writer, use, true, use->last_written != NEVER);
		if (use->is_input || use->is_unknown)
			append_edge(&writer, use, false, flow_is_recent(flow, use->last_read));
	}
	if (!is_mermaid)
		appendStringInfoString(out, "\n}");
	for (NodeKind kind = 0; is_mermaid && kind < NODE_KINDS; kind++)
		appendStringInfo(out, "\n  classDef %s fill:%s,color:%s,stroke:#999999", styles[kind].name,
						 styles[kind].fill, styles[kind].ink);
	MemoryContextSwitchTo(caller);
}
