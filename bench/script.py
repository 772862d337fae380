"""A peer as a user's own script: script.py ALGORITHM PEER OPTIONS TRAIN TEST RESULT.

It saves the result's arrays, and the seconds that it spent after training, which are only for judging.
"""

import ast
import pickle
import sys
import time
from pathlib import Path

import inputs
from peers import PEERS

algorithm, name, options, train, test, result = sys.argv[1:]
run = PEERS[algorithm][name](inputs.load(Path(train)), ast.literal_eval(options))
next(run)
trained = time.perf_counter()
arrays = run.send(inputs.load(Path(test)))
Path(result).write_bytes(pickle.dumps((arrays, time.perf_counter() - trained)))
