"""Belief propagation as the textbooks write it: float64, one check at a time."""

import itertools

import numpy as np

HAMMING = np.array([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
HAMMING_WORD = [1, 0, 0, 0, 1, 1, 0]


def box_plus(a, b):
    least = np.sign(a) * np.sign(b) * np.minimum(abs(a), abs(b))
    return least + np.log1p(np.exp(-abs(a + b))) - np.log1p(np.exp(-abs(a - b)))


def sum_product(others):
    """With tanner's documented cap on the LLRs that enter a check."""
    answer, cap = np.full(len(others), 1e3), 62 * np.log(2)
    for column in np.clip(others, -cap, cap).T:
        answer = box_plus(answer, column)
    return answer


def min_sum(scale=1, offset=0):
    def rule(others):
        return np.sign(others).prod(axis=1) * np.maximum(scale * abs(others).min(axis=1) - offset, 0)

    return rule


def decode(h, llr, rule, schedule, iterations):
    """The posterior LLRs of frames of shape (frames, n)."""
    checks = [np.flatnonzero(row) for row in np.asarray(h)]
    posterior = np.array(llr, float)
    messages = [np.zeros((len(llr), len(check))) for check in checks]
    for _ in range(iterations):
        read = posterior if schedule == "layered" else posterior.copy()
        for check, old in zip(checks, messages, strict=True):
            inputs = read[:, check] - old
            for j in range(len(check)):
                new = rule(np.delete(inputs, j, axis=1))
                posterior[:, check[j]] += new - old[:, j]
                old[:, j] = new
    return posterior


def decode_int8(h, steps, scale, iterations):
    """Layered min-sum on saturating bytes, with halves rounded to odd."""
    checks = [np.flatnonzero(row) for row in h]
    posterior, messages = steps.copy(), [np.zeros((len(steps), len(check)), int) for check in checks]
    for check, old in list(zip(checks, messages, strict=True)) * iterations:
        inputs = np.clip(posterior[:, check] - old, -128, 127)
        for j in range(len(check)):
            exact = min_sum(scale)(np.clip(np.delete(inputs, j, axis=1), -60, 60))
            rounded = np.where(exact % 1 == 0.5, 2 * (exact // 2) + 1, np.rint(exact))
            posterior[:, check[j]] = np.clip(inputs[:, j] + rounded, -128, 127)
        old[:] = posterior[:, check] - inputs
    return posterior


def codewords(h):
    words = np.array(list(itertools.product((0, 1), repeat=np.shape(h)[1])))
    return words[~(words @ np.transpose(h) % 2).any(axis=1)]


def enumerated(h, llr, combine=np.logaddexp):
    """Exact posterior LLRs; with `np.maximum`, their max-log form."""
    words = codewords(h)
    weights = -np.asarray(llr, float) @ words.T
    sides = [[combine.reduce(weights[:, bits == value], axis=1) for bits in words.T] for value in (0, 1)]
    return np.subtract(*sides).T


def noisy_frames(code, frames, sigma, seed=0):
    """Random messages, and their LLRs after BPSK over AWGN."""
    rng = np.random.default_rng(seed)
    messages = rng.integers(0, 2, (frames, code.k))
    received = 1 - 2.0 * code.encode(messages) + sigma * rng.standard_normal((frames, code.n))
    return messages, (2 * received / sigma**2).astype(np.float32)
