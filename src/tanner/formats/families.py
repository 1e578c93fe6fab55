"""The families of codes that specs can name. Listing them imports nothing heavy."""

from typing import NamedTuple


class Family(NamedTuple):
    builder: str
    """`module:function`, imported when first needed. Its annotations say how each value is read."""
    example: str
    summary: str


_STANDARDS = "tanner.codes.standards"
CONSTRUCTIONS = "tanner.formats.constructions"

FAMILIES = {
    "nr": Family(
        f"{_STANDARDS}.nr:nr",
        "k=8448,n=16896",
        "5G NR LDPC. k up to 8448; n or rate; also bg, rv, qm, z, ncb",
    ),
    "wifi": Family(
        f"{_STANDARDS}.wifi:wifi",
        "n=648,rate=5/6",
        "Wi-Fi LDPC. n 648, 1296 or 1944; rate 1/2, 2/3, 3/4 or 5/6",
    ),
    "dvbs2": Family(
        f"{_STANDARDS}.dvbs2:dvbs2",
        "n=16200,rate=8/9",
        "DVB-S2 LDPC. n 16200 or 64800; rate 1/4 to 9/10; also qm",
    ),
    "ar4ja": Family(
        f"{_STANDARDS}.ccsds_ldpc:ar4ja",
        "k=1024,rate=1/2",
        "CCSDS telemetry LDPC. k 1024, 4096 or 16384; rate 1/2, 2/3 or 4/5",
    ),
    "ccsds-tc": Family(f"{_STANDARDS}.ccsds_ldpc:ccsds_tc", "n=128", "CCSDS telecommand LDPC"),
    "lte": Family(f"{_STANDARDS}.lte:lte", "k=6144", "LTE turbo. k 40 to 6144; also n, rv"),
    "umts": Family(f"{_STANDARDS}.umts:umts", "k=5114", "UMTS turbo. k 40 to 5114"),
    "ccsds-turbo": Family(
        f"{_STANDARDS}.ccsds_turbo:ccsds_turbo", "k=1784,rate=1/3", "CCSDS turbo. k 1784, 3568, 7136 or 8920"
    ),
    "regular": Family("tanner.codes.random_graphs:regular", "dv=3,dc=6,n=8000,seed=1", "Random regular LDPC"),
    "irregular": Family(
        f"{CONSTRUCTIONS}:irregular",
        "lambda=2:0.3+3:0.7,rho=6,n=8000,seed=1",
        "Random LDPC from edge fractions, or from file=FILE as `tanner design` saves it",
    ),
    "peg": Family(
        f"{CONSTRUCTIONS}:peg",
        "dv=3,dc=6,n=1008,seed=1",
        "LDPC by progressive edge growth. For dv and dc: lambda and rho, or file",
    ),
    "protograph": Family(
        f"{CONSTRUCTIONS}:protograph",
        "base=00102/11013/12021,punctured=4,z=512,seed=1",
        "A protograph lifted without 4-cycles. z or n; also circulant, girth",
    ),
    "coupled": Family(
        f"{CONSTRUCTIONS}:coupled",
        "dv=3,dc=6,L=16,z=256,seed=1",
        "A spatially coupled chain at positions -L to L. z or n; also w, circulant, girth",
    ),
    "turbo": Family(
        "tanner.formats.turbo:turbo", "k=1024,feedback=13,forward=15,seed=1", "Turbo, with octal polynomials"
    ),
}
