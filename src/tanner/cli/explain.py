"""`tanner explain`."""

from typing import Annotated, Any

from typer import Option

import tanner
from tanner.cli import options
from tanner.cli.output import announcing_compilation, print_facts, print_json
from tanner.cli.stream_options import FlipSign, InputFormat
from tanner.inputs import InputError, whole_number
lazy from tanner.formats.bits import read_bits
lazy from tanner.formats.llr import read_llr
lazy from tanner.geometry.averages import average_error
lazy from tanner.plots import explaining, style
lazy from tanner.simd import Array

Llr = Annotated[str | None, Option(metavar="FILE", help="The received LLRs, or - for standard input.")]
Sent = Annotated[
    str | None, Option(metavar="FILE", help="With --llr: the k message bits or the n bits sent.")
]
Frame = Annotated[
    int | None, Option(metavar="I", help="Which frame of the simulation or of the file, counted from 0.")
]
Average = Annotated[
    int | None, Option(metavar="N", help="Average the second-order error and the loop weight over N frames.")
]
Form = Annotated[
    str | None, Option(metavar="NAME", help="With --average: cumulant, ratio, local or covariance.")
]
Coupling = Annotated[float | None, Option(help="With --average: make the checks soft, with this strength.")]
Decibels = Annotated[str | None, Option(metavar="DB", help="The simulation's Eb/N0.")]


def explain(
    code: options.Code,
    llr: Llr = None,
    sent: Sent = None,
    frame: Frame = None,
    input_format: InputFormat = None,
    flip_sign: FlipSign = False,
    ebn0: Decibels = None,
    esn0: options.EsN0 = None,
    sigma: options.Sigma = None,
    p: options.P = None,
    channel: options.Channel = "awgn",
    modulation: options.Modulation = "bpsk",
    demapper: options.Demapper = "exact",
    seed: options.Seed = 0,
    algorithm: options.AnyAlgorithm = None,
    schedule: options.Schedule = None,
    iterations: options.Iterations = None,
    scale: options.Scale = 1.0,
    offset: options.Offset = 0.0,
    precision: options.Precision = "float32",
    early_stop: options.EarlyStop = True,
    osd: options.Osd = None,
    average: Average = None,
    form: Form = None,
    coupling: Coupling = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Say why a frame failed: one from a file, or one of a simulation."""
    noise = options.noise(ebn0=ebn0, esn0=esn0, sigma=sigma, p=p)
    link: dict[str, Any] = {"channel": channel, "modulation": modulation, "demapper": demapper, "seed": seed}
    if llr is None:
        _refuse("needs --llr", sent=sent, format=input_format, flip_sign=flip_sign or None)
        if not any(noise.values()) or (frame is None and average is None):
            raise InputError(
                "give --llr FILE, or a simulation's noise and frame, as in --ebn0 2 --frame 81234"
            )
    else:
        _refuse("describes simulated frames, so it does not go with --llr", **noise, average=average)
    if average is None:
        _refuse("needs --average", form=form, coupling=coupling)
    else:
        _refuse(
            "does not go with --average", frame=frame, plot=plot, algorithm=algorithm, iterations=iterations
        )
    if plot:
        style.writable(plot)
    with announcing_compilation():
        subject = tanner.code(code)
        if average is not None:
            _print_average(subject, average, as_json, form=form, coupling=coupling, **noise, **link)
            return
        arithmetic = {"scale": scale, "offset": offset, "precision": precision, "osd": osd}
        decoder = options.decoder(
            subject, algorithm, schedule=schedule, iterations=iterations, early_stop=early_stop, **arithmetic
        )
        if llr is None:
            made = tanner.frame(subject, frame or 0, **noise, **link)  # type: ignore[arg-type]
            why = tanner.explain(decoder, made.llr, made.message)
        else:
            why = tanner.explain(decoder, *_read(subject, llr, sent, frame, input_format, flip_sign))
        if as_json:
            print_json(why.to_dict())
        else:
            print(why)
        if plot:
            style.write(plot, explaining.explanation, why)


def _refuse(reason: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def _read(
    code: tanner.Code, llr: str, sent: str | None, frame: int | None, form: str | None, flip_sign: bool
) -> tuple[Array, Array | None]:
    received = read_llr(llr, code.n, format=form, flip_sign=flip_sign)
    if frame is None and len(received) > 1:
        raise InputError(f"{llr} holds {len(received):,} frames: choose one with --frame, counted from 0")
    index = whole_number("--frame", frame or 0, 0, len(received) - 1)
    return received[index], None if sent is None else _read_sent(code, sent, len(received))[index]


def _read_sent(code: tanner.Code, path: str, frames: int) -> Array:
    """The number of frames tells messages from codewords."""
    problems = []
    for length in code.k, code.n:
        try:
            bits = read_bits(path, length)
        except InputError as error:
            problems.append(str(error))
            continue
        if len(bits) == frames:
            return bits
        problems.append(f"{path} holds {bits.size:,} bits")
    raise InputError(
        f"{problems[0]} (--sent needs {code.k} message bits or {code.n} bits sent for each of the"
        f" {frames:,} frames of LLRs)"
    )


def _print_average(code: tanner.Code, frames: int, as_json: bool, **settings: Any) -> None:
    found = average_error(code, frames, **settings)
    if as_json:
        print_json(found.to_dict())
        return
    facts = {"frames": f"{found.frames:,}, of which {found.fixed_points:,} are averaged"}
    averages = {
        f"second-order error ({found.form})": found.second_order,
        "loop weight": found.loop_weight,
        "error against exact MAP": found.exact,
    }
    for name, each in averages.items():
        if each:
            facts[name] = f"{each.mean:.4g} ± {each.standard_error:.2g}, median {each.median:.4g}"
    if found.left_out:
        facts["left out"] = "; ".join(f"{count:,} where {reason}" for reason, count in found.left_out.items())
    print_facts(facts)
