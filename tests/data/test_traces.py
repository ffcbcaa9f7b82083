"""Recordings are read as they were saved, or refused with the place of the fault."""

import struct

import numpy as np
import pyabf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from recordings import RATE, wave
from support import REAL_DATA

from tlrun.data import trace_files, trace_text
from tlrun.data.traces import TraceError

VALUES = wave(0)
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def opened(tmp_path):
    def read(text, channel=None, decimal=None):
        (tmp_path / "trace.csv").write_bytes(text.encode())
        return trace_files.read(tmp_path / "trace.csv", channel, decimal)

    return read


def everything(trace):
    return trace.read(0, len(trace)).tolist()


def lines(form, header="", values=VALUES):
    return header + "".join(form.format(at=at, t=at / RATE, ms=at * 10, v=v) + "\n" for at, v in enumerate(values))


@in_one_folder
@given(
    values=st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 2)), min_size=3, max_size=30),
    delimiter=st.sampled_from([",", ", ", ";", "\t", " ", "|"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    above=st.sampled_from(["", "\ufeff", "Run of 5 May\n\n", "# gain 20\n"]),
    quote=st.sampled_from(["", '"']),
    named=st.booleans(),
    comma=st.booleans(),
)
def test_a_table_gives_its_values_and_rate_however_it_is_saved(
    opened, values, delimiter, ending, above, quote, named, comma
):
    rows = [("Time(s)", "pA")] * named + [(f"{at / 250:.3f}", f"{value:.2f}") for at, value in enumerate(values)]
    text = ending.join(delimiter.join(quote + cell + quote for cell in row) for row in rows)
    trace = opened(above + (text.replace(".", ",") if comma and delimiter in ";\t" else text))

    assert (everything(trace), trace.rate, trace.sweeps) == (values, 250, [len(values)])


def test_a_comment_with_a_word_for_each_column_is_no_header(opened):
    assert opened("# gain 20\n0.000 1\n0.004 5\n0.008 2").rate == 250


@in_one_folder
@given(st.text('0123456789.,;-e\n\n\n\t "#timna\0', max_size=60))
def test_any_text_is_read_or_refused(opened, text):
    try:
        trace = opened(text)
    except TraceError as error:
        assert str(error)
    else:
        assert len(everything(trace)) == len(trace) > 0


@pytest.mark.parametrize(
    ("form", "header", "rate"),
    [
        ("{v}", "", None),
        ("{v:+e} ", "current\n", None),
        ("{v},", "", None),
        ("{at},{v}", ",0\n", None),
        ("{ms},{v}", "time,v\n", None),
        ("{ms},{v}", "time_ms,v\n", 100),
        ("{ms}\t{v}", "Time\tCurrent\nms\tpA\n", 100),
        ("{v},{t}", "v,t\n", 100),
        ("{t},{v}", "volts,current\n", None),
        ("{v}", "Time series 4\n", None),
        ("{at},{t},{v},rest", ",time,v,state\n", 100),
        ("{t:.18e} {v:.18e}", "# time value\n", 100),
        ("2024-05-01T10:00:{t:05.2f},{v}", "time,v\n", None),
    ],
)
def test_the_signal_is_told_from_times_counters_and_text(opened, form, header, rate):
    trace = opened(lines(form, header))

    assert (everything(trace), trace.rate) == (VALUES.tolist(), rate)


def test_what_is_ambiguous_asks_for_a_setting(opened):
    two, commas = lines("{t},0,{v}", "time,Fp1,Cz\n"), lines("{v}").replace(".", ",")
    for text, remedy in [(two, r"dataset.channel to one of: 0 \(Fp1\), 1 \(Cz\)"), (commas, "dataset.decimal=comma")]:
        with pytest.raises(TraceError, match=remedy):
            opened(text)
    with pytest.raises(TraceError, match="decimals or thousands"):
        opened("0.1\t999\n0.2\t1,001\n0.3\t998\n")

    for trace in (opened(two, "cz"), opened(two, "1"), opened(commas, decimal="comma")):
        assert everything(trace) == VALUES.tolist()


@pytest.mark.parametrize("line", ["oops", "#DIV/0!", "1.5 2.5", "1,5"])
def test_a_line_that_is_no_number_is_named(opened, monkeypatch, line):
    monkeypatch.setattr(trace_text, "_LINES_AT_ONCE", 64)
    with pytest.raises(TraceError, match="line 403 "):
        opened(lines("{v}", "pA\n\n") + f"{line}\n1\n")


def test_a_fault_at_the_top_does_not_pass_for_a_header(opened):
    for text in ("NA\n1\n2\n", "time,v\n0.0,\n0.1,1\n0.2,2\n"):
        np.testing.assert_array_equal(everything(opened(text)), [np.nan, 1, 2])
    with pytest.raises(TraceError, match="no column of values"):
        opened(lines("{t},", "time,v\n"))


def test_a_sweep_ends_where_time_jumps_or_starts_again(opened, monkeypatch):
    monkeypatch.setattr(trace_text, "_LINES_AT_ONCE", 64)
    times = np.concatenate([np.arange(128), np.arange(100), np.arange(150, 200)]) / 173.61
    trace = opened("time,v\n" + "".join(f"{time:.4f},1\n" for time in times))

    assert trace.sweeps == [128, 100, 50]
    assert trace.rate == pytest.approx(173.61, abs=0.02)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("time_first", [True, False])
def test_time_is_the_longer_axis_of_an_array(tmp_path, order, time_first):
    channels = np.stack([np.zeros(400), VALUES.round()]).astype(">i2")
    np.save(tmp_path / "a.npy", np.array(channels.T if time_first else channels, order=order))

    assert everything(trace_files.read(tmp_path / "a.npy", "1", None)) == VALUES.round().tolist()


@pytest.mark.parametrize("name", ["a.npy", "a.abf"])
@pytest.mark.parametrize("kept", [0, 20, 7000])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, kept):
    np.save(tmp_path / "a.npy", np.zeros(4000))
    pyabf.abfWriter.writeABF1(np.zeros((1, 4000)), tmp_path / "a.abf", 1000)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:kept])

    with pytest.raises(TraceError, match=r"whole \.npy|ABF|cut short"):
        trace_files.read(tmp_path / name, None, None)


def test_abf_1_may_have_sweeps_of_unequal_length(tmp_path):
    pyabf.abfWriter.writeABF1(np.zeros((2, 2000)), file := tmp_path / "a.abf", 1000)
    content = bytearray(file.read_bytes())
    struct.pack_into("<h", content, 8, 1)
    struct.pack_into("<2i", content, 92, len(content) // 512, 2)
    file.write_bytes(content + struct.pack("<4i", 0, 1500, 9000, 2500))

    assert trace_files.read(file, None, None).sweeps == [1500, 2500]


@pytest.mark.parametrize("path", sorted(REAL_DATA.glob("abf/*.abf")), ids=lambda path: path.name)
def test_real_axon_files_give_the_sweeps_that_pyabf_loads(path):
    trace, whole = trace_files.read(path, None, None), pyabf.ABF(path)

    assert (trace.rate, len(trace.sweeps)) == (whole.dataRate, whole.sweepCount)
    for sweep in whole.sweepList:
        whole.setSweep(sweep)
        np.testing.assert_array_equal(trace.read(*trace.edges[sweep : sweep + 2]), whole.sweepY)
