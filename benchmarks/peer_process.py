"""Runs Sionna or `ldpc` for the other benchmarks, in an environment that need not have tanner.

Each line of input is a request in JSON. Each answer is a line with the seconds and the frame errors.
"""

import functools
import json
import sys
import time

import numpy as np
import scipy.sparse

_SIONNA_BATCH = 50


@functools.cache
def _sionna_chain(k, n, bits_per_symbol, iterations):
    import torch
    from sionna import phy

    torch.set_num_threads(1)
    phy.config.seed = 1
    encoder = phy.fec.ldpc.LDPC5GEncoder(k, n, num_bits_per_symbol=bits_per_symbol)
    decoder = phy.fec.ldpc.LDPC5GDecoder(encoder, num_iter=iterations)
    source, channel = phy.mapping.BinarySource(), phy.channel.AWGN()
    mapper = phy.mapping.Mapper("qam", bits_per_symbol)
    demapper = phy.mapping.Demapper("app", "qam", bits_per_symbol)

    @torch.no_grad()
    def errors(frames, ebn0):
        noise = phy.utils.ebnodb2no(ebn0, bits_per_symbol, k / n)
        message = source([frames, k])
        decided = decoder(demapper(channel(mapper(encoder(message)), noise), noise))
        return int((decided != message).any(dim=1).sum())

    errors(2, 0.0)
    return errors


def sionna(frames, ebn0, **link):
    """A whole simulation of a 5G code with QAM."""
    errors, started = _sionna_chain(**link), time.perf_counter()
    found = sum(errors(min(_SIONNA_BATCH, frames - done), ebn0) for done in range(0, frames, _SIONNA_BATCH))
    return time.perf_counter() - started, found


def ldpc(folder, p, **settings):
    """Decoding alone, of the hard bits in a folder."""
    from ldpc import BpDecoder

    h, saved = scipy.sparse.load_npz(f"{folder}/h.npz"), dict(np.load(f"{folder}/frames.npz"))
    h = scipy.sparse.csr_matrix(h, dtype=np.uint8)
    decoder = BpDecoder(h, error_rate=p, input_vector_type="received_vector", **settings)
    started = time.perf_counter()
    decided = np.array([decoder.decode(word) for word in saved["received"]])
    seconds = time.perf_counter() - started
    return seconds, int((decided[:, saved["positions"]] != saved["message"]).any(axis=1).sum())


def osd(folder, **settings):
    """The `ldpc` package's BP+OSD, on the LLRs in a folder."""
    from ldpc import BpOsdDecoder

    with np.load(f"{folder}/frames.npz") as saved:
        h, llr, sent = saved["h"], saved["llr"].astype(float), saved["sent"]
    hard = (llr < 0).astype(np.uint8)
    syndromes, chances = (hard @ h.T % 2).astype(np.uint8), 1 / (1 + np.exp(np.abs(llr)))
    decoder = BpOsdDecoder(h, error_rate=0.1, max_iter=50, osd_method="OSD_CS", **settings)
    started, flips = time.perf_counter(), []
    for syndrome, chance in zip(syndromes, chances, strict=True):
        decoder.update_channel_probs(chance)
        flips.append(decoder.decode(syndrome))
    seconds = time.perf_counter() - started
    return seconds, int((hard ^ np.array(flips) != sent).any(axis=1).sum())


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = {"sionna": sionna, "ldpc": ldpc, "osd": osd}[request.pop("peer")](**request)
        except ModuleNotFoundError:
            answer = None
        print(json.dumps(answer), flush=True)
