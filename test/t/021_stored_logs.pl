# Stored logs beside other sessions, after a crash, in other encodings, and in the room that others left.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;

use EventmineTest;
use Test::More;

my $node = start_node('stored_logs');

$node->safe_psql(
	'postgres', q{
	CREATE TABLE file AS
	SELECT events, convert_to('<log>' || repeat('<trace>' || repeat(
		'<event><string key="concept:name" value="a"/><int key="n" value="1"/></event>',
		10) || '</trace>', events / 10) || '</log>', 'UTF8') AS data
	FROM unnest(ARRAY[2000, 30000]) events});

sub importing
{
	my ($log, $replace, $events) = @_;

	return "SELECT events FROM eventmine.import_xes('$log', replace => $replace,"
	  . " data => (SELECT data FROM file WHERE events = ${\ ($events // 2000)}));";
}

sub value_of { return $node->safe_psql('postgres', $_[0]); }

my $counts = 'SELECT log, count(*), count(DISTINCT id) FROM eventmine.log_events GROUP BY 1 ORDER BY 1';

like(beside($node, importing('a', 'false'), importing('b', 'true'), 0),
	qr/^2000$/m, 'imports of two logs do not wait for each other');
like(beside($node, importing('c', 'false'), importing('c', 'false'), 1),
	qr/already exists/, 'of two imports under one name, the later is refused');
like(beside($node, importing('c', 'true'), importing('c', 'true'), 1),
	qr/^2000$/m, 'of two replacements, the later replaces the earlier');
beside($node, importing('b', 'true'), "SELECT eventmine.drop_log('b');", 1);
beside($node, importing('d', 'false'), "SELECT eventmine.drop_log('d');", 1);
is(value_of($counts), "a|2000|2000\nc|2000|2000", 'a drop takes all that it waited for');

my $size = "SELECT pg_relation_size('eventmine._event')";
my ($before, @rest) = split /\n/,
  value_of("$size;" . ('VACUUM eventmine._event;' . importing('a', 'true')) x 6 . $size);

cmp_ok($rest[-1], '<=', $before, 'replacing a log again and again reuses its room');

my (undef, $messages) = run_sql($node,
	"SET eventmine.progress_interval = '1ms'; SET eventmine.max_memory = '1MB';"
	  . importing('a', 'true', 30000)
	  . "SELECT count(*) FROM eventmine.export_xes('a')");

like($messages, qr/NOTICE:  $_ the log: \d+ events/, "$_ reports, within 1MB")
  for 'importing', 'exporting';

$node->psql('postgres', "SET statement_timeout = '10ms';" . importing('c', 'true', 30000),
	stderr => \$messages);
like($messages, qr/statement timeout/, 'an import can be cancelled');

$node->stop('immediate');
$node->start;
is(value_of($counts), "a|30000|30000\nc|2000|2000", 'and the old log is there after a crash');

value_of(join '', map { "ALTER SEQUENCE eventmine._${_}_id_seq RESTART;" } 'case', 'event');
like(beside($node, importing('f', 'false'), importing('g', 'false'), 0),
	qr/^2000$/m, 'imports do not wait for each other when the sequences are behind');
is(value_of('SELECT count(DISTINCT case_id), count(DISTINCT id) FROM eventmine.log_events'),
	'3600|36000', 'and take no id twice');

value_of("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1';"
	  . "CREATE DATABASE bytes TEMPLATE template0 ENCODING 'SQL_ASCII'");

# What a script prints in one connection, which goes on after its errors.
sub printed
{
	my ($database, $script) = @_;
	my (undef, @printed) = $node->psql($database, $script, on_error_stop => 0);

	return join "\n", @printed;
}

my $named = q{SELECT eventmine.import_xes('l', '<log><event>}
  . q{<string key="concept:name" value="%s"/></event></log>', replace => true)};

my $in_latin = printed(
	'latin', join ';',
	'CREATE EXTENSION eventmine',
	sprintf($named, 'caf&#233;'),
	"SELECT 'same' FROM eventmine.log_events WHERE activity = 'caf' || chr(233)",
	"SELECT eventmine.export_xes('l')",
	sprintf($named, '&#26908;'),
	q{SELECT eventmine.import_xes('n', '<log><\303\251/><event/></log>')},
	"SET client_encoding = 'LATIN1'; SELECT eventmine.export_xes('n')");

like($in_latin, qr/^same$/m, 'a LATIN1 database gets its own encoding');
like($in_latin, qr/value="caf&#233;"/, 'and exports ASCII');
like(
	$in_latin,
	qr/no equivalent in encoding "LATIN1".*line 1 of the XES file/s,
	'a character that it lacks is an error with its line');
like($in_latin, qr/XML name in the attributes of log "n" is not ASCII/, 'a name is never mangled');

my $long = q{'x' || repeat(E'\303\251', 150)};
my $source = 'SELECT 1 AS case_id, 1 AS ts, %s AS activity';
my $typed = q{eventmine.import_xes('l', convert_to('<log><event><%s key="time:timestamp" value="' }
  . qq{|| $long || '"/></event></log>', 'SQL_ASCII'))};

my @calls = (
	[ sprintf("eventmine.process_map(\$\$$source\$\$)", $long), qr/x(\303\251){99}\.\.\./ ],
	[ sprintf($typed, 'int'),    qr/not a valid int: "x(\303\251){49}\.\.\."/ ],
	[ sprintf($typed, 'string'), qr/The first is "x(\303\251){29}\.\.\."/ ],
	[
		sprintf("eventmine.store_log('b', \$\$$source\$\$); SELECT eventmine.export_xes('b')",
			q{E'caf\351'}),
		qr/byte 0xe9 in event \d+ of log "b" is not UTF-8/
	]);
my $in_bytes = printed('bytes',
	"CREATE EXTENSION eventmine; SET client_encoding = 'UTF8';" . join '', map { "SELECT $_->[0];" } @calls);

like($in_bytes, $_->[1], 'a SQL_ASCII database cuts no character, and names a bad one') for @calls;

# An event is held as nodes, as XML, as jsonb and as a row, and a quote takes six bytes in XML.
sub importing_list_of
{
	return qq{SELECT eventmine.import_xes('large', replace => true, data => convert_to(format(
		'<log><event><list key="l"><string value=''%s''/></list></event></log>',
		repeat('$_[0]', 500000)), 'UTF8'));};
}

sub messages_in_8mb
{
	return ($node->psql('postgres', "SET eventmine.max_memory = '8MB'; $_[0]"))[2];
}

my $exporting = "SELECT count(*) FROM eventmine.export_xes('large');";
my $too_large = qr/needs more memory than eventmine.max_memory/;

is(messages_in_8mb(importing_list_of('x') . $exporting), '', '500kB of XML fits in 8MB');
like(messages_in_8mb(importing_list_of('"')), $too_large, '3MB of XML does not, to import');
like(printed('postgres', importing_list_of('"') . "SET eventmine.max_memory = '8MB'; $exporting"),
	qr/^\(0,1\).*$too_large/s, 'or to export');
like(
	messages_in_8mb(
		q{SELECT eventmine.store_log('array', activity => NULL, ts => NULL,
			source => 'SELECT 1 AS case_id, array_fill(7, ARRAY[40000]) AS numbers')}),
	$too_large,
	'nor does an array of 40,000 numbers, to store');

done_testing();
