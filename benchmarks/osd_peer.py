"""The `ldpc` package's BP+OSD on saved frames. This runs as a script, in any Python that has that package."""

import json
import sys
import time

import numpy as np


def main(frames_file, settings):
    from ldpc import BpOsdDecoder

    with np.load(frames_file) as saved:
        h, llr, sent = saved["h"], saved["llr"].astype(float), saved["sent"]
    hard = (llr < 0).astype(np.uint8)
    syndromes, chances = (hard @ h.T % 2).astype(np.uint8), 1 / (1 + np.exp(np.abs(llr)))
    decoder = BpOsdDecoder(h, error_rate=0.1, max_iter=50, osd_method="OSD_CS", **json.loads(settings))
    started, flips = time.perf_counter(), []
    for syndrome, chance in zip(syndromes, chances, strict=True):
        decoder.update_channel_probs(chance)
        flips.append(decoder.decode(syndrome))
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, int((hard ^ np.array(flips) != sent).any(axis=1).sum())]))


if __name__ == "__main__":
    main(*sys.argv[1:])
