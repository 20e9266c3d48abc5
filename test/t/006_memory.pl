# Small groups take little memory, and calls give theirs back.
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
	SELECT n / 4 AS g, n AS a, nullif(n - 1, n / 4 * 4 - 1) AS b FROM generate_series(0, 399999) n;
	ANALYZE small');

# An open cursor keeps the states of all the groups.
my %ratios = ('distinct_ratio(a)' => 1, 'shared_ratio(a, b)' => 0.75, 'pi_ratio(a, b)' => 0.25);

for my $aggregate (sort keys %ratios)
{
	my $query = "SELECT eventmine.$aggregate AS ratio FROM small GROUP BY g";
	my $output = $node->safe_psql(
		'postgres', "SET work_mem = '2GB'; SET enable_sort = off;
		SET max_parallel_workers_per_gather = 0;
		BEGIN; DECLARE groups CURSOR FOR $query; $held MOVE 99999 IN groups; $held CLOSE groups;
		SELECT ratio, count(*) FROM ($query) q GROUP BY 1");
	my ($before, $during, $answer) = split /\n/, $output, 3;

	is($answer, "$ratios{$aggregate}|100000", "$aggregate of 100,000 groups");
	cmp_ok(($during - $before) / 100000, '<', 2048, "$aggregate: bytes for each group");
}

my $calls = 300;
my $rule = "'message4 = doc.reply4 OR key2 AND key4'";
my $serial = 'SET max_parallel_workers_per_gather = 0;';

# Measures after a few calls have filled the caches. Blocks come in steps, so allow a few.
sub check_growth
{
	my ($name, $before, $statement) = @_;
	my $measure = "SELECT 'held', sum(total_bytes) FROM pg_backend_memory_contexts;";
	my ($output, $errors) = ('', '');

	$node->psql(
		'postgres',
		join("\n", $before, ("$statement; $measure") x 10, ("$statement;") x $calls, $measure),
		stdout => \$output,
		stderr => \$errors,
		on_error_stop => 0);

	my ($start, $end) = ($output =~ /^held\|(\d+)$/mg)[ 9, 10 ];

	defined $end or die "$name: $errors";
	cmp_ok($end - $start, '<', 64 * 1024, "$name: growth over $calls calls");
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

done_testing();
