# A server that grants fewer workers than a call asks for, or none, gives the same answer.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use Test::More;

my $events = 20000;
my $node = start_node('few_workers', 'max_logical_replication_workers = 0');

$node->safe_psql('postgres', 'CREATE TABLE log AS ' . log_query($events));

for my $free (0, 1)
{
	$node->append_conf('postgresql.conf', "max_worker_processes = $free");
	for my $source ('log', 'SELECT * FROM log ORDER BY key5')
	{
		# A worker's slot is not free the moment that it ends.
		$node->restart;

		my ($rules, $messages) =
		  run_sql($node, 'SET client_min_messages = debug1;' . rules_query($source));
		my @groups = $messages =~ /verified group/g;

		is($rules, known_rules($events), "$free free, $source: the rules");
		is(scalar @groups, $free + 1, "$free free, $source: a group for each process");
	}
}

done_testing();
