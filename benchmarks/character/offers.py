"""Makes an offer for each line of standard input, and prints its first candidate and its seconds as JSON.

It uses only `tutee.load()`, so that it also runs in a checkout of the first release.
"""

import json
import sys
import time

import tutee

if __name__ == "__main__":
    persona = tutee.load()
    persona.propose("Hello there.")
    print("{}", flush=True)  # to say that the model is loaded
    for line in sys.stdin:
        start = time.perf_counter()
        first = persona.propose(line.strip())[0].text
        print(json.dumps({"first": first, "seconds": time.perf_counter() - start}), flush=True)
