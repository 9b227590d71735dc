# Every bash of a build reads this first, through BASH_ENV. It keeps the stand-ins first on PATH, also after a script
# has sourced the toolkit's environment again. `binopt_links` has their paths, and `binopt_hooks` further functions to run.

# A stand-in appears only once the real program is on PATH, since scripts choose a program by whether it is there.
binopt_pin_path() {
    local link others
    for link in "${binopt_links[@]}"; do
        if [[ ! -e $link ]] && type -P "${link##*/}" >/dev/null; then
            command -p ln -s ../stand-in "$link" || true
        fi
        others=:$PATH:
        others=${others//":${link%/*}:"/:}
        export PATH=${link%/*}${others%:} || true
    done
    binopt_path=$PATH
}

binopt_before_command() {
    local binopt_hook IFS=" "
    # functrace would hand a script's own RETURN trap to every function that it calls.
    if [[ $BASH_COMMAND == trap\ *RETURN* ]]; then set +o functrace; fi
    if [[ ${PATH-} && $PATH != "$binopt_path" ]]; then binopt_pin_path; fi
    for binopt_hook in ${binopt_hooks-}; do "$binopt_hook"; done
}

binopt_path=
set -o functrace
trap '{ binopt_before_command "$_"; } 2>/dev/null' DEBUG # keeps $_ as it was, and stays out of `set -x`
