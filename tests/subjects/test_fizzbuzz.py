def game(last):
    return ["fizz" * (n % 3 == 0) + "buzz" * (n % 5 == 0) or str(n) for n in range(1, last + 1)]


def test_the_three_filters_stop_once_each_is_good_enough(learner):
    reply = learner.does("train fizzbuzz")
    assert (reply["held_out"], reply["parameters"]) == (1, 3 * 17)
    assert reply["steps_made"] < 30
    assert reply["final_loss"] < 0.01
    assert learner.does("ask fizzbuzz 1..40")["answer"] == game(40)
    assert learner.does("ask fizzbuzz 15")["answer"] == "fizzbuzz"


def test_raw_numbers_give_wrong_answers_marked_wrong(learner):
    reply = learner.does("train fizzbuzz features=raw", "ask fizzbuzz 15")
    assert (reply["answer"], reply["right"]) == ("15", False)


def test_bits_learn_the_game(learner):
    assert learner.does("train fizzbuzz features=bits")["held_out"] >= 0.98
    said = learner.does("ask fizzbuzz 1..100")["answer"]
    assert sum(a == b for a, b in zip(said, game(100), strict=True)) >= 98
    assert "of the 512 units" in learner.does("why fizzbuzz 15")["words"]
    assert "1,023" in learner.types("ask fizzbuzz 1024")["text"]
