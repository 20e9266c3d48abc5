# shellcheck shell=bash
# Builds eventmine, and a private PostgreSQL installation that holds it, outside the checkout.

# copy_sources CHECKOUT FOLDER. A copy has no stale objects and no space in its path, which PGXS
# cannot take, and the server's user can read it.
copy_sources() {
	mkdir "$2"
	(cd "$1" && tar -cf - --exclude='*.[od]' --exclude='*.bc' \
		Makefile ./*.control ./*.xesext sql src test expected demo) | tar -xf - --no-same-owner -C "$2"
	chmod -R u+w,a+rX "$2"
}

# Where ccache is installed, every build of every checkout shares its objects. ccache finds an
# object by the compiler, the flags and the text of the source and its headers, the server's too.
use_compiler_cache() {
	local cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}/eventmine
	if [[ -z ${CCACHE_DIR:-} ]]; then
		mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || return 0
		export CCACHE_DIR=$cache CCACHE_MAXSIZE=1G
	fi
	PATH=/usr/lib/ccache:/usr/lib64/ccache:$PATH
	# Each build is in a new copy of the sources, which nothing edits while it is compiled.
	export CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
}

# strict_warnings PG_CONFIG: prints the flags that the source must compile with. As system headers,
# PostgreSQL's own are not held to them. A function that fmgr calls need not look at its arguments,
# nor a callback at all of its own.
strict_warnings() {
	echo "-Werror -Wall -Wextra -Wshadow -Wno-unused-parameter -isystem $("$1" --includedir-server)"
}

# make_extension FOLDER PG_CONFIG ARGUMENT...: runs make in a copy of the sources.
make_extension() (
	use_compiler_cache
	make -s -C "$1" -j "$(nproc)" PG_CONFIG="$2" ${CC:+"CC=$CC"} "${@:3}"
)

# conda-forge's server does not look for its files beside itself. Its paths are padded so that
# they can be rewritten, as conda does on installing.
rewrite_padded_paths() {
	local server=$1 stage=$2
	STAGE=$stage PATHS=$(printf '%s\n' "${@:3}") perl -0777 -pi -e '
		my $room = length $ENV{STAGE};
		for my $path (split /\n/, $ENV{PATHS}) {
			s/(?<=\0)\Q$path\E\0{$room}(?=\0)/$ENV{STAGE}$path/g;
		}' "$server"
}

# stage_installation PG_CONFIG STAGE: mirrors the installation under STAGE with symbolic links.
stage_installation() {
	local pg_config=$1 stage=$2 bindir sharedir pkglibdir folder program
	bindir=$("$pg_config" --bindir)
	sharedir=$("$pg_config" --sharedir)
	pkglibdir=$("$pg_config" --pkglibdir)
	for folder in "$bindir" "$sharedir" "$pkglibdir"; do
		mkdir -p "$stage$folder"
		cp -Rsf "$folder/." "$stage$folder"
	done

	# These find the rest of the installation from their own real path.
	for program in postgres initdb pg_ctl pg_config; do
		rm -f "$stage$bindir/$program"
		cp "$bindir/$program" "$stage$bindir/"
	done
	if [[ $("$stage$bindir/pg_config" --sharedir) == "$sharedir" ]]; then
		rewrite_padded_paths "$stage$bindir/postgres" "$stage" "$sharedir" "$pkglibdir"
	fi

	# Installing must not write through a link to an eventmine that the system already has.
	find "$stage$sharedir" "$stage$pkglibdir" -type l \
		\( -name 'eventmine[.-]*' -o -name pipeline.xesext \) -delete
}
