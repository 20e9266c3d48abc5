# Different processes verify different METIS groups, as the server's log shows.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $events = 20000;
my $node = start_node('groups', "log_min_messages = debug1\nlog_line_prefix = '[%p] '");

$node->safe_psql('postgres', 'CREATE TABLE log AS ' . log_query($events));

sub check_groups
{
	my ($name, $source, $processes, $before) = @_;
	my $workers = $processes - 1;
	my $offset = -s $node->logfile;
	my $rules = $node->safe_psql('postgres',
		"SET max_parallel_workers_per_gather = $workers; $before " . rules_query($source));
	my $log = slurp_file($node->logfile, $offset);
	my (%pids, @verified);

	# The leader repeats its workers' messages, so take only what each process says of itself.
	while ($log =~ /^\[(\d+)\] DEBUG:  process \1 verified group (\d+) of (\d+), with (\d+) rules/mg)
	{
		$pids{$1} = 1;
		push @verified, "$2|$3|$4";
	}
	is($rules, known_rules($events), "$name: the rules");
	is(scalar keys %pids, $processes, "$name: the processes that verified");
	is( join("\n", sort @verified),
		$node->safe_psql(
			'postgres', "SELECT group_no, $processes, cardinality(rules)
			FROM eventmine.correlation_plan('log', $processes) ORDER BY 1"),
		"$name: each group of the plan was verified once");
}

check_groups('no workers', 'log', 1, '');
check_groups('a table, one worker', 'log', 2, '');
check_groups('a table, three workers', 'log', 4, '');
check_groups('a sorted query', 'SELECT * FROM log ORDER BY key5', 4, '');
check_groups('a temporary table', 'mine', 2, 'CREATE TEMP TABLE mine AS TABLE log;');

done_testing();
