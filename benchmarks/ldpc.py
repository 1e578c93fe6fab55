"""LDPC simulations beside AFF3CT: the headline workloads, then others that nothing was tuned on."""

import tanner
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
    tanner.export(code, folder / "h.qc")


def min_sum(scale, precision="int8", iterations=20, **more):
    return {"algorithm": "min-sum", "scale": scale, "precision": precision, "iterations": iterations, **more}


def on_matrix(name, code, decoder, noise, flags, target=2):
    """The all-zero word flatters a decoder only where posteriors can tie: in fixed point, or on erasures."""
    flags = f"{MATRIX} {flags} -i {decoder.get('iterations', 50)}"
    if "channel" in noise:
        flags = flags.replace(FAST, "--chn-implem FAST")  # its fast modem serves only AWGN
    on_random = f"{flags} {ENCODED}" if INT16 in flags or "BEC" in flags else None
    return Workload(name, code, decoder, noise, f"{flags} {ZERO}", on_random, target)


def on_circulants(name, code, decoder, ebn0, flags, target=2):
    flags = f"{QC} {ZERO} {flags} -i {decoder.get('iterations', 50)}"
    return Workload(name, code, decoder, {"ebn0": ebn0}, flags, target=target, prepare=write_qc)


def on_dvbs2(name, code, decoder, ebn0, flags, target=2):
    flags = f"{DVBS2} {flags} -i {decoder.get('iterations', 50)}"
    return Workload(name, code, decoder, {"ebn0": ebn0}, flags, target=target)


MACKAY, WIMAX, TEN_G = "MACKAY_4000_8000.alist", "WIMAX_288_576.alist", "10GBPS-ETHERNET_1723_2048.alist"
NR, WIFI, REGULAR = "nr:k=8448,n=25344", "wifi:n=1944,rate=3/4", "regular:dv=3,dc=6,n=1008"
SPA, NMS = f"{LAYERED} --dec-implem SPA", f"{LAYERED} --dec-implem NMS --dec-norm"
FLOODING_SPA, FLOODING_NMS = f"{FLOODING} --dec-implem SPA", f"{FLOODING} --dec-implem NMS --dec-norm"
EIGHTHS_6, EIGHTHS_7 = f"{NMS} 0.75 {FINE_INT16}", f"{NMS} 0.875 {FINE_INT16}"

# fmt: off
HEADLINE = [
    on_matrix("MacKay (8000,4000), flooding sum-product, 1.6 dB", MACKAY,
              {"schedule": "flooding", "iterations": 20}, {"ebn0": 1.6}, FLOODING_SPA, target=5),
    on_matrix("WiMAX (576,288), int8, scale 0.875, 2.5 dB", WIMAX,
              min_sum(0.875), {"ebn0": 2.5}, EIGHTHS_7, target=3),
    on_matrix("WiMAX (576,288), int8, our scale 0.8125, 2.5 dB", WIMAX,
              min_sum(0.8125), {"ebn0": 2.5}, EIGHTHS_7, target=3),
    on_dvbs2("DVB-S2 (16200,14400), int8, scale 0.75, 3.8 dB", "dvbs2:n=16200,rate=8/9",
             min_sum(0.75), 3.8, EIGHTHS_6, target=4),
    on_circulants("5G (25344,8448), int8, scale 1, offset 0.5, 0.8 dB", NR,
                  min_sum(1, offset=0.5), 0.8, f"{NMS} 0.75 {INT16}", target=4),
]
OTHERS = [
    on_matrix("(3,6) n=1008, default, 2 dB", REGULAR, {}, {"ebn0": 2}, SPA),
    on_matrix("(3,6) n=1008, default, 8 dB", REGULAR, {}, {"ebn0": 8}, SPA),
    on_matrix("(3,6) n=1008, default, BSC", REGULAR, {}, {"channel": "bsc", "p": 0.06},
              f"{SPA} --chn-type BSC --mdm-type OOK --sim-noise-type EP"),
    on_matrix("(3,6) n=1008, default, BEC", REGULAR, {}, {"channel": "bec", "p": 0.38},
              f"{LAYERED} --dec-implem MS --chn-type BEC --mdm-type OOK --sim-noise-type EP"),
    on_matrix("(3,6) n=1008, default, Rayleigh", REGULAR, {}, {"channel": "rayleigh", "ebn0": 4.2},
              f"{SPA} --chn-type RAYLEIGH"),
    on_matrix("(3,6) n=100,000, default, 1.4 dB", "regular:dv=3,dc=6,n=100000", {}, {"ebn0": 1.4}, SPA),
    on_matrix("CCSDS (128,64), default, 3 dB", "ccsds-tc:n=128", {}, {"ebn0": 3}, SPA),
    on_matrix("CCSDS (128,64), int8, 4 dB", "ccsds-tc:n=128", min_sum(0.75), {"ebn0": 4}, EIGHTHS_6),
    on_matrix("10GBASE-T, default, 3.6 dB", TEN_G, {}, {"ebn0": 3.6}, SPA),
    on_matrix("10GBASE-T, int8, 3.7 dB", TEN_G, min_sum(0.5), {"ebn0": 3.7}, f"{NMS} 0.5 {FINE_INT16}"),
    on_matrix("Wi-Fi (1944,1458), float32 min-sum, 2.8 dB", WIFI,
              min_sum(0.75, "float32"), {"ebn0": 2.8}, f"{NMS} 0.75"),
    on_matrix("Wi-Fi (1944,1458), flooding float32 min-sum, 2.8 dB", WIFI,
              min_sum(0.75, "float32", schedule="flooding"), {"ebn0": 2.8}, f"{FLOODING_NMS} 0.75"),
    on_matrix("Wi-Fi (1944,1458), flooding int8, 2.8 dB", WIFI,
              min_sum(0.75, schedule="flooding"), {"ebn0": 2.8}, f"{FLOODING_NMS} 0.75 {FINE_INT16}"),
    on_matrix("Wi-Fi (1944,1458), int8, 6 dB", WIFI, min_sum(0.75), {"ebn0": 6}, EIGHTHS_6),
    on_matrix("Wi-Fi (1944,1458), int8, 10 fixed iterations, 2.8 dB", WIFI,
              min_sum(0.75, iterations=10, early_stop=False), {"ebn0": 2.8}, f"{EIGHTHS_6} --dec-no-synd"),
    on_circulants("5G (25344,8448), default, 0.5 dB", NR, {}, 0.5, SPA),
    on_circulants("5G (5200,1040), default, 0.2 dB", "nr:k=1040,n=5200", {}, 0.2, SPA),
    on_dvbs2("DVB-S2 (64800,32400), default, 1.1 dB", "dvbs2:n=64800,rate=1/2", {}, 1.1, SPA),
    on_dvbs2("DVB-S2 (64800,32400), int8, 1.5 dB", "dvbs2:n=64800,rate=1/2", min_sum(0.875), 1.5, EIGHTHS_7),
]
# fmt: on

if __name__ == "__main__":
    main(HEADLINE + OTHERS)
