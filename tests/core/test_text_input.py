import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor.core import formatting, text_input


@pytest.mark.parametrize("text", ["0.5", ".5", "1/2", "50%", "0,5", "０．５", "½", "+0.50", "5e-1"])
def test_every_way_to_write_a_half(text):
    assert text_input.number(text) == 0.5


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1/0", "1..2", "1,2,3", "0x10", "abc"])
def test_what_is_no_finite_number(text):
    assert text_input.number(text) is None


def test_a_comma_before_three_digits_has_two_readings():
    assert text_input.readings("5,526") == [5526, 5.526]


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_survives_a_unicode_minus_and_spaces(value):
    assert text_input.number(f"  {value!r} ".replace("-", "−")) == value


@given(st.text())
def test_any_text_reads_as_finite_numbers_or_none(text):
    assert all(map(math.isfinite, text_input.readings(text)))


@given(
    st.dictionaries(
        st.sampled_from(["lr", "seed", "w1"]), st.sampled_from(["-0.5", "8x8", "1, 2"])
    ),
    st.sampled_from(["{}={}", "{} = {}", "--{} {}", "--{}={}", '{}="{}"', "{}={},"]),
)
def test_assignments_mean_the_same_however_they_are_spelled(values, form):
    text = " ".join(["xor", *(form.format(name.upper(), value) for name, value in values.items())])
    assert text_input.assignments(text) == ("xor", values)


def test_a_percentage_never_hides_an_exception():
    assert [formatting.percent(s) for s in (0.99999, 1, 0.00001, 0)] == [
        "99.9%",
        "100%",
        "0.1%",
        "0%",
    ]
