# Redirects installations. Every bash of a build reads this first, as a part of OUTPUT/guard/environment.sh.
binopt_output=${BASH_SOURCE[0]%/guard/*}

# Print the directory to install into: the one given if it is inside the output directory, else OUTPUT/installed.
binopt_place() {
    case $(realpath -m -- "${1:-/}") in
    "$binopt_output"/*) printf %s "$1" ;;
    *) printf %s "$binopt_output/installed" ;;
    esac
}

# CANN's installers write where these two variables point. A script may change them, as sourcing set_env.sh does.
binopt_pin_installation() {
    case ${ASCEND_CUSTOM_OPP_PATH-} in
    "$binopt_output"/* | [!/]*) ;;
    *) export ASCEND_CUSTOM_OPP_PATH=$binopt_output/installed ;;
    esac
    case ${ASCEND_OPP_PATH-} in
    "$binopt_output"/* | [!/]*) ;;
    *) export ASCEND_OPP_PATH=$binopt_output/guard/toolkit/opp ;;
    esac
}

# An installer is a bash script too, so this reaches it whichever program calls it.
if [[ " $*" == *" --install-path="* ]]; then
    binopt_arguments=()
    for binopt_each; do
        [[ $binopt_each == --install-path=* ]] && binopt_each=--install-path=$(binopt_place "${binopt_each#*=}")
        binopt_arguments+=("$binopt_each")
    done
    set -- "${binopt_arguments[@]}"
fi

binopt_hooks+=" binopt_pin_installation"
