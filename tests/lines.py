"""Pieces for generated lines. None of them starts Keras or writes a file."""

WORDS = [
    *"ask why show set use runs compare mistakes reset learn help hint back skip review".split(),
    *"delete --yes last".split(),
    *"and xor xor-wired iris adder columns seq2seq fizzbuzz logistic playground demo".split(),
    *"data loss units exp sqrt sigmoid all xor-1 adder-shipped w1= b= theta= x1= --lr".split(),
    *"0 1 57 -3 0.5 1,5 1e999 nan 99999999999 1..40 + - * / ( ) = ? , . % ５ − ² ٣".split(),
    *['"', "\\", "[/]", "\x1b[2J", "\0", "\n", "a", "b)", "what is", "$", "`"],
]
