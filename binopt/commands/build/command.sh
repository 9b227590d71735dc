#!/usr/bin/env bash
# Stands before cp, rm and the like on a build's PATH, as OUTPUT/guard/bin/NAME.
# It runs the real program, unless that would change a file outside the output and temporary directories.
# As binopt_place and binopt_file, it prints the path that a script is to use for an installation, or after a `>`.
source "${0%/bin/*}/environment.sh"
trap - DEBUG
name=${0##*/} arguments=("$@") operands=() written=()

block() {
    [[ $name == binopt_file ]] && name=">" && printf /dev/null
    echo "$name ${arguments[*]}" >>"$binopt_output/guard/blocked"
    echo "binopt: error: not run, because it would change $1: $name ${arguments[*]}" >&2
    exit 1
}

previous= destination= in_place= directories=
for at in "${!arguments[@]}"; do
    word=${arguments[at]}
    case $name:$previous:$word in
    cmake:*:-DCMAKE_INSTALL_PREFIX*=/* | cmake:*:--*prefix=/*) arguments[at]=${word%%=*}=$(binopt_place "${word#*=}") ;;
    cmake:--prefix:/*) arguments[at]=$(binopt_place "$word") ;;
    touch:-r:*) ;;
    cp:-t:* | mv:-t:* | ln:-t:* | install:-t:*) destination=$word ;;
    *:--target-directory=*) destination=${word#*=} ;;
    sed:*:-i* | sed:*:-[Enr]i* | sed:*:--in-place*) in_place=yes ;;
    install:*:-d) directories=yes ;;
    *) [[ $word == -* ]] || operands+=("$word") ;;
    esac
    case $word in
    -r | --prefix) previous=$word ;;
    --install-prefix) previous=--prefix ;;
    -t | -[!-]t | -[!-]?t | --target-directory) previous=-t ;;
    *) previous= ;;
    esac
done

case $name in
binopt_place) binopt_place "$*"; exit ;;
binopt_file) written=("$*") ;;
sudo | apt | apt-get | dnf | yum) block "the system" ;;
cp | ln | install | rsync)
    if [[ $directories ]]; then written=("${operands[@]}")
    elif [[ $destination ]]; then written=("$destination")
    elif ((${#operands[@]} > 1)); then written=("${operands[${#operands[@]} - 1]}"); fi ;;
mv | tee | touch) written=("${operands[@]}" ${destination:+"$destination"}) ;;
mkdir) for word in "${operands[@]}"; do [[ -d $word ]] || written+=("$word"); done ;;
rm | chmod | chown | sed)
    [[ $name == sed && ! $in_place ]] || for word in "${operands[@]}"; do [[ -e $word ]] && written+=("$word"); done ;;
esac

if ((${#written[@]})); then
    for at in "${!written[@]}"; do # these change a link, and not what it leads to
        word=${written[at]:-.}
        [[ -L $word && $name == @(rm|mv|ln) ]] && word=$(dirname -- "$word")/.no-such-file
        written[at]=$word
    done
    while IFS= read -r -d '' path; do
        [[ $path/ == "$binopt_output"/* ]] && continue
        while read -r verdict place; do # the first line that fits decides
            [[ $path/ == "$place"/* ]] && break
            [[ $verdict == keep && $name == @(rm|mv) && $place == "$path"/* ]] && break
        done <"$binopt_output/guard/places"
        [[ $verdict == free ]] || block "$path"
    done < <(realpath -mz -- "${written[@]}")
fi

[[ $name == binopt_file ]] && printf %s "$*" && exit
while IFS= read -r -u 9 program; do
    [[ $program -ef $0 ]] || exec "$program" "${arguments[@]}" 9<&-
done 9< <(type -aP "$name")
echo "$name: command not found" >&2
exit 127
