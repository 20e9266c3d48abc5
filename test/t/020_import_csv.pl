# A long import reports its progress, can be cancelled, holds little, and survives a crash.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use IPC::Run;
use Test::More;

my $rows = 100000;
my $node = start_node('import_csv', 'wal_level = replica');
my $import = "SELECT eventmine.import_csv('t', data) FROM file;";

$node->safe_psql(
	'postgres', qq{
	CREATE TABLE file (data bytea);
	ALTER TABLE file ALTER data SET STORAGE EXTERNAL;
	INSERT INTO file SELECT convert_to(E'n,cost,note\\n' || string_agg(
		format(E'%s,%s.25,%s\\n', n, n, repeat('x', n % 7 * 9)), '' ORDER BY n), 'UTF8')
	FROM generate_series(1, $rows) n});

# The cancel is sent once rows have reached the new table, which the WAL shows. Ten copies of the
# file give it time to arrive.
my $long_import =
  "SELECT eventmine.import_csv('t', string_agg(data, '')) FROM file, generate_series(1, 10)";
my $start = $node->safe_psql('postgres', 'SELECT pg_current_wal_insert_lsn()');
my ($output, $errors) = ('', '');
my $victim = IPC::Run::start(
	[
		'psql', '-XAtq', '-d', $node->connstr('postgres'),
		'-c', 'SELECT pg_sleep(0.3)', '-c', $long_import
	],
	'>', \$output, '2>', \$errors);

$node->safe_psql(
	'postgres', qq{DO \$\$ BEGIN
	WHILE pg_current_wal_insert_lsn() - '$start' < 1000000 LOOP PERFORM pg_sleep(0.001); END LOOP;
	PERFORM pg_cancel_backend(pid) FROM pg_stat_activity
	WHERE query LIKE 'SELECT eventmine.import_csv%';
	END \$\$});
$victim->finish;
like($errors, qr/canceling statement due to user request/, 'it is cancelled while it writes');
unlike($errors, qr/imported/, 'before the end');
is($node->safe_psql('postgres', "SELECT to_regclass('t')"), '', 'and leaves no table');

my ($count, $messages) = run_sql($node,
	"SET eventmine.max_memory = '1MB'; SET eventmine.progress_interval = '1ms'; $import");

is($count, $rows, 'a file of 4MB needs only the least max_memory');
like($messages, qr/NOTICE:  working out the types: \d+ rows/, 'the first pass reports');
like($messages, qr/NOTICE:  filling the table: \d+ rows/, 'the second pass reports');

$node->stop('immediate');
$node->start;
is( $node->safe_psql(
		'postgres', 'SELECT count(*) FROM (SELECT n, row_number() OVER (ORDER BY ctid) FROM t) q
		WHERE n = row_number'),
	$rows,
	'after a crash, every row is there, in the order of the file');

done_testing();
