# Stands before opc and asc_opc on a build's PATH. The lines above set `binopt_python` and `binopt_relay`, and give
# BASH_ENV back its value. All names have a prefix, since the build may have exported any other.
# The compiler runs without the stand-ins, so that it finds its own toolkit and never waits for itself.
binopt_name=${0##*/} binopt_bin=${0%/*}
binopt_others=:$PATH:
while [[ $binopt_others == *":$binopt_bin:"* ]]; do binopt_others=${binopt_others/":$binopt_bin:"/:}; done
binopt_others=${binopt_others#:}
PATH=${binopt_others%:}

binopt_compiler=
while IFS= read -r binopt_program; do
    if [[ ! $binopt_compiler && ! $binopt_program -ef $0 ]]; then binopt_compiler=$binopt_program; fi
done < <(type -aP "$binopt_name")
if [[ ! $binopt_compiler ]]; then
    echo "$binopt_name: command not found" >&2
    exit 127
fi

# The build's LD_LIBRARY_PATH may keep binopt's Python from starting.
if [[ -r $binopt_relay ]] && "$binopt_python" -IS -c "" 2>/dev/null; then
    exec "$binopt_python" -IS "$binopt_relay" "${binopt_bin%/*}" "$binopt_compiler" "$@"
fi
exec "$binopt_compiler" "$@"
