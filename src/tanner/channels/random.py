"""Random numbers that depend only on a key and a frame's index, never on threads or on the CPU's width.

Messages come from the counter-based Philox4x32-10 (Salmon et al. 2011). For noise, one Philox block per frame
seeds 16 lanes of xoshiro128++ (Blackman and Vigna 2021), which costs a third as much per word.
"""

import numpy as np

from tanner.simd import Array, Vec, Word, cast, fill, fma, inlined, iota, kernel, sqrt, store_part, view

LANES = 16
"""The values drawn at once, on every CPU."""
MESSAGE, NOISE = range(2)

Four = tuple[Vec, Vec, Vec, Vec]
_LOW = 0xFFFFFFFF
_PAIRS = LANES // 2


@inlined
def philox(c0: Vec, c1: Vec, c2: Vec, c3: Vec, key: Word) -> Four:
    """Four uint32 vectors from four counter words. Those sit in uint64 lanes, whose top half is ignored."""
    k0, k1 = np.int64(key), np.int64(key) >> 32
    for _ in range(10):
        p0, p1 = (c0 & _LOW) * 0xD2511F53, (c2 & _LOW) * 0xCD9E8D57
        c0, c1, c2, c3 = p1 >> 32 ^ c1 ^ k0, p1, p0 >> 32 ^ c3 ^ k1, p0
        k0, k1 = k0 + 0x9E3779B9, k1 + 0xBB67AE85
    return cast(c0, np.uint32), cast(c1, np.uint32), cast(c2, np.uint32), cast(c3, np.uint32)


@inlined
def uniform_words(key: Word, frame: int, stream: int, block: int) -> Four:
    counter = iota(np.uint64, LANES) + LANES * block
    return philox(counter, fill(counter, stream), fill(counter, frame), fill(counter, frame >> 32), key)


@inlined
def noise_state(key: Word, frame: int) -> Four:
    return uniform_words(key, frame, NOISE, 0)


@inlined
def next_word(state: Four) -> tuple[Four, Vec]:
    """One step of xoshiro128++: the next state, and a uniform uint32 in each lane."""
    a, b, c, d = state
    c, d, total = c ^ a, d ^ b, a + d
    return (a ^ d, b ^ c, c ^ b << 9, d << 11 | d >> 21), (total << 7 | total >> 25) + a


@inlined
def squared_radius(a: Vec, b: Vec) -> Vec:
    """-2 log u for a uniform u of 40 bits: all of `a` and the low 8 of `b`. Its root reaches 7.5."""
    fraction = fma(cast(view(b & 255, np.int32), np.float32), 1 / 256, 1 / 512)
    u = view(cast(a, np.float32) + fraction, np.int32)
    exponent = u - 0x3F3504F3 >> 23  # u = 2**exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2)
    f = view(u - (exponent << 23), np.float32) - 1.0
    p = fma(fma(fma(fma(f, 0.197907016, -0.322524965), f, 0.345564127), f, -0.398266971), f, 0.499378145)
    p = fma(fma(fma(p, f, -0.666692138), f, 1.00000751), f, -1.99999988)
    return fma(p, f, cast(32 - exponent, np.float32) * 1.38629436)


@inlined
def box_muller(a: Vec, b: Vec) -> tuple[Vec, Vec]:
    """Two standard normals from two words. The top 24 bits of `b` make the angle."""
    radius = sqrt(squared_radius(a, b))
    x = fma(cast(view(b, np.int32) >> 9, np.float32), 2.0**-23, 2.0**-24)  # the angle / pi, within ±1/2
    s = x * x
    sin = fma(fma(fma(fma(s, 0.0776559114, -0.598290384), s, 2.55007744), s, -5.1677103), s, 3.14159274) * x
    cos = fma(fma(fma(fma(s, 0.219682425, -1.33187294), s, 4.05841064), s, -4.934793), s, 0.99999994)
    return radius * cos ^ view(b >> 8 << 31, np.float32), radius * sin


@inlined
def next_normals(state: Four) -> tuple[Four, tuple[Vec, Vec]]:
    state, a = next_word(state)
    state, b = next_word(state)
    return state, box_muller(a, b)


@inlined
def next_power(state: Four) -> tuple[Four, Vec]:
    """The square of a Rayleigh gain: exponential, with mean 1."""
    state, a = next_word(state)
    state, b = next_word(state)
    return state, squared_radius(a, b) * 0.5


@kernel
def random_messages(key: Word, first_group: int, words: Array) -> None:
    """Fill `words[g, i]` so that its bit j is message bit i of frame 64 * (first_group + g) + j."""
    groups, k = words.shape
    for group in range(groups):
        for start in range(0, k, 4 * _PAIRS):
            parts = uniform_words(key, first_group + group, MESSAGE, start // (4 * _PAIRS))
            for j in range(4):
                at = start + j * _PAIRS
                store_part(words, group * k + at, view(parts[j], np.uint64), k - at)
