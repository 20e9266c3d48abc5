# Small groups take little memory, calls give theirs back, and no role gets past the ceiling.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use Test::More;

my $node = start_node('memory');
my $held = 'SELECT sum(total_bytes) FROM pg_backend_memory_contexts;';

$node->safe_psql(
	'postgres', 'CREATE TABLE log AS SELECT *, to_jsonb(l) AS doc FROM (' . log_query(200) . ') l;
	CREATE TABLE small AS
	SELECT n / 4 AS g, n AS a, nullif(n - 1, n / 4 * 4 - 1) AS b FROM generate_series(0, 39999) n;
	ANALYZE small');

# An open cursor keeps the states of all the groups.
my %ratios = ('distinct_ratio(a)' => 1, 'shared_ratio(a, b)' => 0.75, 'pi_ratio(a, b)' => 0.25);

for my $aggregate (sort keys %ratios)
{
	my $query = "SELECT eventmine.$aggregate AS ratio FROM small GROUP BY g";
	my $output = $node->safe_psql(
		'postgres', "SET work_mem = '2GB'; SET enable_sort = off;
		SET max_parallel_workers_per_gather = 0;
		BEGIN; DECLARE groups CURSOR FOR $query; $held MOVE 9999 IN groups; $held CLOSE groups;
		SELECT ratio, count(*) FROM ($query) q GROUP BY 1");
	my ($before, $during, $answer) = split /\n/, $output, 3;

	is($answer, "$ratios{$aggregate}|10000", "$aggregate of 10,000 groups");
	cmp_ok(($during - $before) / 10000, '<', 2048, "$aggregate: bytes for each group");
}

my $calls = 40;
my $rule = "'message4 = doc.reply4 OR key2 AND key4'";
my $serial = 'SET max_parallel_workers_per_gather = 0;';

# Measures after a few calls have filled the caches.
sub check_growth
{
	my ($name, $before, $statement) = @_;
	my $measure = "SELECT 'held', sum(used_bytes) FROM pg_backend_memory_contexts;";
	my ($output, $errors) = ('', '');

	$node->psql(
		'postgres',
		join("\n", $before, ("$statement; $measure") x 5, ("$statement;") x $calls, $measure),
		stdout => \$output,
		stderr => \$errors,
		on_error_stop => 0);

	my ($start, $end) = ($output =~ /^held\|(\d+)$/mg)[ 4, 5 ];

	defined $end or die "$name: $errors";
	cmp_ok(($end - $start) / $calls, '<', 200, "$name: bytes kept for each call");
	return $errors;
}

for my $call (
	"attribute_profile('log')",
	"correlation_rules('log')",
	"correlation_plan('log', 3)",
	"c2mb('log', '{key2,doc.key4}', NULL)",
	"process_instances('log', $rule, 'message2', order_by => '{key5,key8}')",
	"rule_stats('log', $rule)",
	"correlate('log', $rule, NULL)",
	'pi_ratio(message2, reply2) FROM log')
{
	is(check_growth($call, "$serial BEGIN;", "SELECT count(*) FROM (SELECT eventmine.$call) q"),
		'', "$call: no error");
}
is( check_growth(
		'with a worker',
		'SET max_parallel_workers_per_gather = 1; BEGIN;',
		"SELECT count(*) FROM eventmine.correlation_rules('log')"),
	'',
	'with a worker: no error');
like(
	check_growth(
		'failing', $serial,
		"SELECT eventmine.correlation_rules('SELECT *, 1 / (length(key2) - 5) FROM log')"),
	qr/division by zero/,
	'failing: the error');

my $tiny = "SELECT count(*) FROM eventmine.attribute_profile('SELECT 1 AS a');";
my $large = 'SELECT eventmine.distinct_ratio(repeat(a::text, 80)) FROM small;';
my $above = qr/ERROR:  eventmine.max_memory \(\w+\) is above eventmine.memory_ceiling \(2MB\)/;
my $capped = qr/ERROR:  [^\n]*more memory than eventmine.max_memory \(2MB\)\nDETAIL: [^\n]*memory_ceiling/;
my $denied = qr/ERROR:  permission denied to set parameter "eventmine.memory_ceiling"/;
my $workers = 'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;'
  . ' SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;';

sub as_clerk
{
	my ($script, $options) = @_;

	local $ENV{PGOPTIONS} = $options // '';
	return ($node->psql('postgres', $script, extra_params => [ '-U', 'clerk' ]))[2];
}

$node->safe_psql(
	'postgres', "CREATE ROLE clerk LOGIN; GRANT SELECT ON small, log TO clerk;
	CREATE FUNCTION ratio_in_a_function() RETURNS float8 PARALLEL SAFE LANGUAGE plpgsql
		AS \$\$ BEGIN RETURN (SELECT eventmine.distinct_ratio(a) FROM small); END \$\$");
is(as_clerk("SET eventmine.max_memory = '16GB'; $tiny"), '', 'max_memory may reach the ceiling');
like(as_clerk("SET eventmine.max_memory = '17GB'; $tiny"), qr/memory_ceiling \(16GB\)/, 'and no more');

$node->safe_psql('postgres', "ALTER ROLE clerk SET eventmine.memory_ceiling = '2MB'");
is(as_clerk($tiny), '', 'a max_memory that was not set may be above the ceiling');
is(as_clerk("SET eventmine.max_memory = '3MB'; RESET eventmine.max_memory; $tiny"), '', 'or was reset');
like(as_clerk($large), $capped, 'the ceiling then bounds an aggregate');
like(as_clerk("$workers $large"), $capped, 'and its workers');
like(as_clerk("SELECT eventmine.rule_stats('SELECT generate_series(1, 400000) AS a', 'a')"), $capped, 'and a call');
like(as_clerk("SET eventmine.max_memory = '2GB'; $_"), $above, "set to its default: $_") for $tiny, $large;
like(as_clerk($tiny, '-c eventmine.max_memory=3MB'), $above, 'set by the connection');
like(
	as_clerk(
		q{SELECT eventmine.rule_stats(
			$$SELECT generate_series(1, 400000) AS a
			WHERE set_config('eventmine.max_memory', '1GB', false) <> ''$$, 'a')}),
	qr/$capped|$above/,
	'set by the source');
like(as_clerk("$tiny SET eventmine.memory_ceiling = '1GB'"), $denied, 'a role cannot raise the ceiling');
like(as_clerk("SET eventmine.memory_ceiling = '1GB'; $large"), $capped, 'nor before the library is loaded');
like(as_clerk($large, '-c eventmine.memory_ceiling=1GB'), $denied, 'nor by the connection');
like(
	as_clerk("$workers SELECT ratio_in_a_function() FROM log WHERE key2 IS NOT NULL LIMIT 1"),
	qr/ERROR:  eventmine.memory_ceiling cannot take effect/,
	'nor by loading the library in a worker');
$node->safe_psql('postgres', "ALTER ROLE clerk SET eventmine.max_memory = '3MB'");
like(as_clerk($tiny), $above, 'set for the role');

done_testing();
