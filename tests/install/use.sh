#!/bin/bash
# usage: use.sh PREFIX [LAUNCHER...]
# Does the main job with nothing but what is installed there, so it also runs on a bare system.
set -euo pipefail
PATH=$1/bin:$PATH
shared=$1/share/shoal launcher=("${@:2}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
trap 'echo "FAILED at line $LINENO of $0"' ERR

[[ $(command -v shoal) == "$1/bin/shoal" && -s $shared/docs/install.md ]]
[[ -s $1/share/man/man1/shoal.1 && -s $1/share/bash-completion/completions/shoal ]]

"${launcher[@]}" shoal train forest "$shared/data/penguins.csv" --target species -o forest.h5
shoal predict forest.h5 "$shared/data/penguins.csv" -o verdicts.csv
[[ $(grep -c '^Gentoo,' verdicts.csv) == 124 ]] # as many as the table has
env -u SHOAL "$shared/examples/spam.sh" "$shared/data/penguins.csv" species
grep -q '<svg' spam-study/report.html

# This sbatch takes a job only if its script is the installed one.
mkdir mocks
cat >mocks/sbatch <<'END'
#!/bin/bash
for word; do [[ $word != "$SCRIPT" || ! -s $word ]] || exec echo 1; done
exit 1
END
chmod +x mocks/sbatch
SCRIPT=$(realpath "$shared/slurm/shoal.sbatch")
export SCRIPT PATH=$work/mocks:$PATH
"$shared/slurm/sweep.sh" depths 2,4 -- train tree table.h5 --depth '{}'
"$shared/slurm/pipeline.sh" study --train a.csv --test b.csv --target label
