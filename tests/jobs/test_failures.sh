#!/bin/bash
# A failure ends all ranks with one message that names the cause, and leaves the files as they were.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

ok on 1 train forest penguins.csv --target species --trees 3 -o forest.h5
ok on 1 import penguins.csv --target species -o penguins.h5
echo earlier >verdicts.csv
cut -d, -f1-5,7- penguins.csv >unweighed.csv
sed '$s/,[0-9]*,\([a-z]*,[0-9]*\)$/,heavy,\1/' penguins.csv >last_row.csv
head -c 3000 forest.h5 >cut.h5
: >empty.csv
mkdir folder
ln -s penguins.csv link.csv
train=(train forest penguins.csv --target species --trees 3)

refused 1 'absent.csv.*No such file' on 3 train forest absent.csv --target species -o forest.h5
refused 1 'absent.h5.*No such file' on 3 predict absent.h5 penguins.csv -o verdicts.csv
refused 1 'absent.csv.*No such file' on 1 "${train[@]}" --validate absent.csv -o forest.h5
refused 1 'absent.csv.*No such file' on 1 train kmeans penguins.csv --init absent.csv -o forest.h5
refused 1 'absent.h5.*No such file' on 1 show absent.h5
refused 1 'empty.csv' on 1 import empty.csv -o penguins.h5
refused 1 'folder' on 1 import folder -o penguins.h5
refused 1 'cut.h5' on 3 predict cut.h5 penguins.csv -o verdicts.csv
refused 1 'penguins.h5.*model' on 1 evaluate penguins.h5 penguins.csv
refused 1 'penguins.csv' on 1 evaluate penguins.csv forest.h5

refused 1 "no column 'specis'.*'species'" on 3 train forest penguins.csv --target specis -o forest.h5
refused 1 "no column 'wings'" on 1 "${train[@]}" --drop wings -o forest.h5
refused 1 "no column 'body_mass_g'" on 3 predict forest.h5 unweighed.csv -o verdicts.csv
refused 1 'body_mass_g.*heavy|heavy.*body_mass_g' on 3 predict forest.h5 last_row.csv -o verdicts.csv
refused 1 'exceeds the 344 rows' on 3 train kmeans penguins.csv --clusters 345 -o forest.h5

refused 1 'absent/forest.h5.*No such file' on 3 "${train[@]}" -o absent/forest.h5
refused 2 'standard output' on 1 predict forest.h5 penguins.csv -o -
refused 1 'folder: it is a folder' on 1 "${train[@]}" -o folder
refused 2 'would replace the input' on 3 "${train[@]}" -o link.csv
refused 2 'would replace the input' on 1 predict forest.h5 penguins.csv -o ./forest.h5
refused 2 'would replace the input' on 1 import penguins.h5:/X -o penguins.h5
refused 2 'would replace the input' on 1 "${train[@]}" --validate penguins.h5 -o penguins.h5
refused 2 'would replace the input' on 1 train kmeans penguins.csv --init penguins.h5 -o penguins.h5
if (($(id -u) != 0)); then
    chmod a-w forest.h5
    refused 1 'forest.h5: Permission denied' on 1 "${train[@]}" -o forest.h5
fi
SHOAL_ISA=avx3 refused 2 "SHOAL_ISA is 'avx3'" on 3 info
