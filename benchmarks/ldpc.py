"""LDPC simulations beside AFF3CT: the headline workloads, then others that nothing was tuned on."""

import numpy as np

from benchmarks.side_by_side import FAST, RANDOM, ZERO, Workload, main

MATRIX = f"-C LDPC {FAST} --dec-h-path {{matrix}}"
ENCODED = f"{RANDOM} --enc-type LDPC_H"
LAYERED = "--dec-type BP_HORIZONTAL_LAYERED --dec-simd INTER"
FLOODING = "--dec-type BP_FLOODING --dec-simd INTER"
INT16 = "-p 16 --qnt-implem FAST"
FINE_INT16 = f"{INT16} --qnt-bits 10 --qnt-dec 4"
DVBS2 = f"-C LDPC {FAST} {RANDOM} -K {{k}} -N {{n}} --enc-type LDPC_DVBS2"
QC = f"-C LDPC {FAST} -K {{k}} -N {{n}} --dec-h-path {{folder}}/h.qc"


def write_qc(code, folder):
    lifting = code.lifting
    base = np.full((lifting.rows.blocks, lifting.columns.blocks), -1)
    base[lifting.block_rows, lifting.block_columns] = lifting.shifts
    sent = np.isin(np.arange(base.shape[1]) * lifting.z, code.transmitted).astype(int)
    lines = [[*base.shape[::-1], lifting.z], [], *base.tolist(), [], sent.tolist()]
    (folder / "h.qc").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


def min_sum(scale, precision="int8", iterations=20, **more):
    return {"algorithm": "min-sum", "scale": scale, "precision": precision, "iterations": iterations, **more}


def on_matrix(name, code, decoder, noise, flags, target=2):
    flags = f"{MATRIX} {flags} -i {decoder['iterations']}"
    return Workload(name, code, decoder, noise, f"{flags} {ZERO}", f"{flags} {ENCODED}", target)


MACKAY, WIMAX = "MACKAY_4000_8000.alist", "WIMAX_288_576.alist"
NMS = f"{LAYERED} --dec-implem NMS --dec-norm"
NR = f"{QC} {NMS} 0.75 {INT16} -i 20"

WORKLOADS = [
    on_matrix(
        "MacKay (8000,4000), flooding sum-product, 1.6 dB",
        MACKAY,
        {"schedule": "flooding", "iterations": 20},
        {"ebn0": 1.6},
        f"{FLOODING} --dec-implem SPA",
        target=5,
    ),
    on_matrix(
        "WiMAX (576,288), min-sum 0.875, int8, 2.5 dB",
        WIMAX,
        min_sum(0.875),
        {"ebn0": 2.5},
        f"{NMS} 0.875 {FINE_INT16}",
        target=3,
    ),
    Workload(
        "DVB-S2 (16200,14400), min-sum 0.75, int8, 3.8 dB",
        "dvbs2:n=16200,rate=8/9",
        min_sum(0.75),
        {"ebn0": 3.8},
        f"{DVBS2} {NMS} 0.75 {FINE_INT16} -i 20",
        target=4,
    ),
    Workload(
        "5G (25344,8448), min-sum 1 less 0.4, int8, 0.8 dB",
        "nr:k=8448,n=25344",
        min_sum(1, offset=0.4),
        {"ebn0": 0.8},
        f"{NR} {ZERO}",
        target=4,
        prepare=write_qc,
    ),
]

if __name__ == "__main__":
    main(WORKLOADS)
