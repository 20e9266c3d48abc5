# shellcheck shell=bash
# Chooses the PostgreSQL installation to build against.

OLDEST_MAJOR=15

die() {
	echo "eventmine: $*" >&2
	exit 1
}

# Prints the major version of the installation that the given pg_config describes.
major_of() {
	"$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

# A pg_config may belong to the client library alone.
has_server_headers() {
	[[ -f $("$1" --includedir-server 2>/dev/null)/postgres.h ]]
}

# Prints the newest supported version of which Debian's server package is installed, if any.
newest_debian_major() {
	local server major newest=
	for server in /usr/lib/postgresql/*/bin/postgres; do
		major=${server//[^0-9]/}
		if [[ -x $server && $server != *.* ]] && ((major >= ${newest:-$OLDEST_MAJOR})); then
			newest=$major
		fi
	done
	echo "$newest"
}

# Prints the path of pg_config: PG_CONFIG, else a usable one on PATH, else that of Debian's
# newest server, whose headers may be missing. Prints nothing when there is no PostgreSQL.
find_pg_config() {
	local path major
	if [[ -n ${PG_CONFIG:-} && $PG_CONFIG != pg_config ]]; then
		path=$(command -v "$PG_CONFIG") || die "PG_CONFIG is $PG_CONFIG, which is not a program"
		major=$(major_of "$path")
		[[ $major =~ ^[0-9]+$ ]] || die "PG_CONFIG is $PG_CONFIG, which is not a pg_config"
		((major >= OLDEST_MAJOR)) || die "PostgreSQL $major is older than $OLDEST_MAJOR"
		[[ $path == /* ]] || path=$PWD/$path
		echo "$path"
	elif has_server_headers pg_config && (($(major_of pg_config) >= OLDEST_MAJOR)); then
		command -v pg_config
	else
		major=$(newest_debian_major)
		echo "${major:+/usr/lib/postgresql/$major/bin/pg_config}"
	fi
}
