/*
 * The SQL functions that turn a text or a file into a model, or a model into a file or a drawing.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "base/text/utf8_name.h"
#include "engine/call/arguments.h"
#include "engine/call/prepared_arguments.h"
#include "engine/call/result.h"
#include "model/bpmn/bpmn_net.h"
#include "model/bpmn/bpmn_process.h"
#include "model/net/dsl_net.h"
#include "model/net/net_dot.h"
#include "model/net/net_json.h"
#include "model/net/pnml_net.h"
#include "model/net/tree_net.h"
#include "model/write/bpmn_writer.h"
#include "model/write/pnml_writer.h"

/* Reads the XML that is the first argument. `is_utf8` overrides the encoding that it declares. */
typedef Net *(*XmlToNet)(FunctionCallInfo fcinfo, Value xml, bool is_utf8);

static Datum
return_net(const Net *net)
{
	return result_pointer(net_to_json(net), net->budget);
}

static Net *
argument_model(FunctionCallInfo fcinfo)
{
	return net_from_json(DatumGetJsonbP(argument_required(fcinfo, 0, "model")), budget_create());
}

static Tree *
argument_tree(FunctionCallInfo fcinfo)
{
	return tree_parse(argument_text(fcinfo, 0, "tree"));
}

static Net *
read_pnml(FunctionCallInfo fcinfo, Value xml, bool is_utf8)
{
	return pnml_to_net(xml.data, xml.length, is_utf8, budget_create());
}

static Net *
read_bpmn(FunctionCallInfo fcinfo, Value xml, bool is_utf8)
{
	const char *wanted = argument_optional_text(fcinfo, 1);
	Budget *budget = budget_create();
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Net *net = bpmn_to_net(bpmn_process(bpmn_read(xml, is_utf8, budget), wanted, budget), budget);

	MemoryContextSwitchTo(caller);
	return net;
}

/* Text has been decoded already, whatever its first line declares. */
static Datum
model_from_text(FunctionCallInfo fcinfo, const char *name, XmlToNet read)
{
	Value xml = utf8_name_out(value_of_string(argument_text(fcinfo, 0, name)));

	return return_net(read(fcinfo, xml, GetDatabaseEncoding() != PG_SQL_ASCII));
}

static Datum
convert_tree(PG_FUNCTION_ARGS)
{
	return return_net(tree_to_net(argument_tree(fcinfo), budget_create()));
}

/* It stands between discover_tree and the functions that check each row against the model. */
static Datum
model_from_tree(PG_FUNCTION_ARGS)
{
	return prepared_result(fcinfo, convert_tree);
}

SQL_FUNCTION(eventmine_model_from_tree);
Datum
eventmine_model_from_tree(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_tree, fcinfo, 0, "tree");
}

static Datum
model_from_pnml_text(PG_FUNCTION_ARGS)
{
	return model_from_text(fcinfo, "pnml", read_pnml);
}

SQL_FUNCTION(eventmine_model_from_pnml_text);
Datum
eventmine_model_from_pnml_text(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_pnml_text, fcinfo, 0, "pnml");
}

static Datum
model_from_pnml_bytes(PG_FUNCTION_ARGS)
{
	return return_net(read_pnml(fcinfo, argument_file(fcinfo, 0, "pnml"), false));
}

SQL_FUNCTION(eventmine_model_from_pnml_bytes);
Datum
eventmine_model_from_pnml_bytes(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_pnml_bytes, fcinfo, 0, "pnml");
}

static Datum
model_from_bpmn_text(PG_FUNCTION_ARGS)
{
	return model_from_text(fcinfo, "bpmn", read_bpmn);
}

SQL_FUNCTION(eventmine_model_from_bpmn_text);
Datum
eventmine_model_from_bpmn_text(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_bpmn_text, fcinfo, 0, "bpmn");
}

static Datum
model_from_bpmn_bytes(PG_FUNCTION_ARGS)
{
	return return_net(read_bpmn(fcinfo, argument_file(fcinfo, 0, "bpmn"), false));
}

SQL_FUNCTION(eventmine_model_from_bpmn_bytes);
Datum
eventmine_model_from_bpmn_bytes(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_bpmn_bytes, fcinfo, 0, "bpmn");
}

static Datum
model_from_dsl(PG_FUNCTION_ARGS)
{
	return return_net(dsl_to_net(argument_text(fcinfo, 0, "dsl"),
								 argument_texts(fcinfo, 1, "phases"), budget_create()));
}

SQL_FUNCTION(eventmine_model_from_dsl);
Datum
eventmine_model_from_dsl(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(model_from_dsl, fcinfo, 0, "dsl");
}

static Datum
bpmn_from_tree(PG_FUNCTION_ARGS)
{
	Budget *budget = budget_create();
	Diagram diagram = diagram_of_tree(argument_tree(fcinfo), budget);

	return result_pointer(diagram_to_bpmn(&diagram, budget), budget);
}

SQL_FUNCTION(eventmine_bpmn_from_tree);
Datum
eventmine_bpmn_from_tree(PG_FUNCTION_ARGS)
{
	return argument_call_with_file(bpmn_from_tree, fcinfo, 0, "tree");
}

SQL_FUNCTION(eventmine_pnml_from_model);
Datum
eventmine_pnml_from_model(PG_FUNCTION_ARGS)
{
	Net *net = argument_model(fcinfo);

	return result_pointer(net_to_pnml(net), net->budget);
}

SQL_FUNCTION(eventmine_model_map);
Datum
eventmine_model_map(PG_FUNCTION_ARGS)
{
	const Net *net = argument_model(fcinfo);

	return result_pointer(cstring_to_text(net_to_dot(net)), net->budget);
}
