"""One use of the Python API, as a process to time: `api_calls.py STORE run|tables|search QUERY`."""

import sys

import recorpus

store, call, query = sys.argv[1:]
with recorpus.Corpus(store) as corpus:
    if call == "run":
        print(corpus.run(progress=lambda _: None).outcome)
    elif call == "tables":
        version = corpus.open()
        for batches in (version.documents(), version.chunks()):
            print(sum(batch.num_rows for batch in batches))
    else:
        print(sum(len(corpus.search(query)) for _ in range(20)))
